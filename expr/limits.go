package expr

import (
	"errors"

	"aggsvc/column"
)

const (
	maxValueBytes  = 1 << 20
	maxVectorBytes = 1 << 30 // half of what a vector's offsets can reach
)

var (
	errValueTooLarge = errors.New("the result would pass the limit of 1 MiB; build a shorter value")
	errBatchTooLarge = errors.New("the results of one batch would pass the limit of 1 GiB; build shorter values")
)

func (c *Call) checkSize(row int) error {
	if footprint(c.Out) > maxVectorBytes {
		return errBatchTooLarge
	}
	if c.Out.Type.Kind.IsNested() {
		return nil
	}
	return c.checkRoom(row, len(c.Out.Bytes(row)))
}

// checkRoom refuses a string of over 1 MiB, unless an argument already held as much text.
func (c *Call) checkRoom(row, size int) error {
	if size <= maxValueBytes {
		return nil
	}
	for _, arg := range c.Args {
		if textBytes(arg, row, row+1) >= size {
			return nil
		}
	}
	return errValueTooLarge
}

// textBytes counts the string bytes in the rows from first up to end, and in their parts.
func textBytes(v *column.Vector, first, end int) (size int) {
	if len(v.Offsets) > 0 {
		first, end = int(v.Offsets[first]), int(v.Offsets[end])
		if len(v.Children) == 0 {
			return end - first
		}
	}
	for _, child := range v.Children {
		size += textBytes(child, first, end)
	}
	return size
}

// footprint counts a vector's string bytes and slots.
func footprint(v *column.Vector) int {
	size := len(v.Data) + len(v.Nulls)
	for _, child := range v.Children {
		size += footprint(child)
	}
	return size
}
