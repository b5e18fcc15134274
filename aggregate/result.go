package aggregate

import (
	"errors"
	"fmt"

	"aggsvc/column"
)

// ErrOverflow says that a group's result does not fit its type.
var ErrOverflow = errors.New("overflow")

// appendNull gives a NULL result, with the error that caused it, if any.
func appendNull(out *column.Vector, err error) error {
	out.AppendNull()
	return err
}

func overflow(name string, out *column.Vector) error {
	wider := "DOUBLE"
	if out.Type.Kind.IsInteger() {
		wider = "DECIMAL(38, 0) or DOUBLE"
	}
	return appendNull(out, fmt.Errorf("%w: the result of %s does not fit %s; cast its argument to %s", ErrOverflow, name, out.Type, wider))
}

// appendInteger gives an integer result, if it fits the type of out.
func appendInteger(name string, n int64, fits bool, out *column.Vector) error {
	if least, most := out.Type.Kind.IntegerRange(); !fits || n < least || n > most {
		return overflow(name, out)
	}
	out.AppendInt(n)
	return nil
}

func appendDecimal(name string, d column.Int128, fits bool, out *column.Vector) error {
	if !fits {
		return overflow(name, out)
	}
	out.AppendDecimal(d)
	return nil
}

func appendFloat(f float64, out *column.Vector) error {
	if out.Type.Kind == column.Float {
		f = float64(float32(f))
	}
	out.AppendFloat(f)
	return nil
}

// readRow adds one encoded row to vectors, and reports whether it was whole.
func readRow(encoded []byte, vectors ...*column.Vector) bool {
	r := column.NewReader(encoded)
	column.ReadRow(&r, vectors)
	return r.Err() == nil && r.Len() == 0
}

// abandon drops the half-built row of out, and gives NULL in its place.
func abandon(out *column.Vector, rows int, err error) error {
	out.Truncate(rows)
	return appendNull(out, err)
}

// appendElement adds an encoded row to the ARRAY<ROW> that is being built in out.
func appendElement(encoded []byte, out *column.Vector) bool {
	element := out.Children[0]
	whole := readRow(encoded, element.Children...)
	element.EndNested()
	return whole
}

func anyNull(args []*column.Vector, row int) bool {
	for _, arg := range args {
		if arg.Nulls[row] {
			return true
		}
	}
	return false
}

// appendValue gives an encoded value as the result.
func appendValue(encoded []byte, out *column.Vector) error {
	if rows := out.Len(); !readRow(encoded, out) {
		return abandon(out, rows, column.ErrCorrupt)
	}
	return nil
}

// Limits on one group's list or array, which keep a vector's offsets from overflowing.
const (
	maxResultElements = 1 << 24
	maxResultBytes    = 1 << 28
)

var errResultTooLarge = fmt.Errorf("%w: one group's result would pass %d values or %d MiB; group by more columns, or use a shorter window",
	ErrOverflow, maxResultElements, maxResultBytes>>20)
