package expr

import (
	"errors"
	"slices"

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

// Kernel computes a call for a whole batch. The slot of a NULL must be zero or empty.
type Kernel func(c *Call)

// RowFunc appends one value or NULL to c.Out, or returns why the row fails.
type RowFunc func(c *Call, row int) error

// PerRow makes a Kernel that gives NULL where an argument is NULL and calls compute for the other rows.
func PerRow(compute RowFunc) Kernel {
	return func(c *Call) {
		c.nulls = c.anyNull(c.nulls)
		c.eachRow(compute)
	}
}

// perRowWithNulls is PerRow for a function that looks at NULL arguments itself.
func perRowWithNulls(compute RowFunc) Kernel {
	return func(c *Call) {
		c.nulls = resized(c.nulls, c.Rows)
		c.eachRow(compute)
	}
}

func (c *Call) eachRow(compute RowFunc) {
	out := c.Out
	varies := out.Type.Kind >= column.String
	for row, null := range c.nulls {
		if null {
			out.AppendNull()
			continue
		}
		err := compute(c, row)
		if varies && err == nil {
			err = c.checkSize(row)
		}
		if err != nil {
			out.Truncate(row)
			out.AppendNull()
			c.Fail(row, err)
		}
	}
}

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

func stateless(kernel Kernel) func() Kernel { return func() Kernel { return kernel } }

// resized returns s with length n and whatever its memory held.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// anyNull marks, in the memory of nulls, the rows that have a NULL argument.
func (c *Call) anyNull(nulls []bool) []bool {
	nulls = resized(nulls, c.Rows)
	clear(nulls)
	for i, arg := range c.Args {
		e := c.expr.args[i]
		if e.kind == symbolNode || c.Rows > 0 && e.kind == literalNode && !arg.Nulls[c.Rows-1] {
			continue
		}
		for row, null := range arg.Nulls[:len(nulls)] {
			if null {
				nulls[row] = true
			}
		}
	}
	return nulls
}

// startInts sizes Out, NULL where an argument is, for a kernel that then writes every slot.
func (c *Call) startInts() (out []int64, nulls []bool) {
	c.Out.Ints, c.Out.Nulls = resized(c.Out.Ints, c.Rows), c.anyNull(c.Out.Nulls)
	return c.Out.Ints, c.Out.Nulls
}

// rejectInt clears a slot of startInts, and fails its row unless that was NULL anyway.
func (c *Call) rejectInt(row int, cause error) {
	if c.Out.Ints[row] = 0; !c.Out.Nulls[row] {
		c.Out.Nulls[row] = true
		c.Fail(row, cause)
	}
}

// relabel is the kernel of a call that changes only its argument's type.
func relabel(c *Call) {
	c.view = *c.Args[0]
	c.view.Type, c.result = c.expr.typ, &c.view
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// The readers and writers below keep a RowFunc to a line or two.

func (c *Call) text(arg, row int) []byte   { return c.Args[arg].Bytes(row) }
func (c *Call) integer(arg, row int) int64 { return c.Args[arg].Ints[row] }

func (c *Call) integerOr(arg, row int, absent int64) int64 {
	if arg >= len(c.Args) {
		return absent
	}
	return c.integer(arg, row)
}

func (c *Call) textOr(arg, row int, absent []byte) []byte {
	if arg >= len(c.Args) {
		return absent
	}
	return c.text(arg, row)
}

func (c *Call) putNull() error {
	c.Out.AppendNull()
	return nil
}

func (c *Call) putBool(b bool) error { return c.putInt(bit(b)) }

func (c *Call) putInt(n int64) error {
	c.Out.AppendInt(n)
	return nil
}

func (c *Call) putFloat(f float64) error {
	c.Out.AppendFloat(f)
	return nil
}

func (c *Call) putText(text []byte) error {
	c.Out.AppendBytes(text)
	return nil
}

// putData ends a string that was appended to c.Out.Data.
func (c *Call) putData(data []byte) error {
	c.Out.Data = data
	c.Out.EndBytes()
	return nil
}

func (c *Call) putFrom(v *column.Vector, row int) error {
	c.Out.AppendFrom(v, row)
	return nil
}

func (c *Call) putNested() error {
	c.Out.EndNested()
	return nil
}
