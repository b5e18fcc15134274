package expr

import (
	"errors"
	"fmt"
	"time"

	"aggsvc/column"
)

// Cast converts e to a type. A value that does not parse or fit fails its
// row, or is an error now if it is a constant.
func (b Binder) Cast(e *Expr, to column.Type) (*Expr, error) { return b.cast("CAST", e, to) }

// TryCast is Cast that gives NULL in place of a failure of its own.
func (b Binder) TryCast(e *Expr, to column.Type) (*Expr, error) { return b.cast("TRY_CAST", e, to) }

func (b Binder) cast(name string, e *Expr, to column.Type) (*Expr, error) {
	from := e.typ
	if from.Equal(to) {
		return e, nil
	}
	convert := converterOf(from, to, b.zone())
	if convert == nil {
		return nil, fmt.Errorf("cannot cast %s from %s to %s; %s", shorten(e.String(), 200), from, to, castRemedy(from.Kind, to.Kind))
	}
	kernel := PerRow(func(c *Call, row int) error {
		err := convert(c.Out, c.Args[0], row)
		if err != nil && name == "TRY_CAST" {
			c.Out.Truncate(row)
			return c.putNull()
		}
		return err
	})
	if sameStorage(from, to) {
		kernel = relabel
	}
	return b.apply(name, []*Expr{e}, Binding{Type: to, Kernel: stateless(kernel), Zoned: castIsZoned(from, to)})
}

func castRemedy(from, to column.Kind) string {
	switch {
	case from.IsNumeric() && isTemporal(to):
		return "use TO_TIMESTAMP_LTZ(n, 3) for epoch milliseconds, or TO_TIMESTAMP_LTZ(n, 0) for seconds"
	case isTemporal(from) && to.IsNumeric():
		return "use EXTRACT(EPOCH FROM t) for epoch seconds"
	}
	return "build the value from its parts, or cast to STRING"
}

func castIsZoned(from, to column.Type) bool {
	return from.Kind != column.Null && (holdsInstant(from) || holdsInstant(to)) && (from.Kind != to.Kind || from.Kind.IsNested())
}

// sameStorage reports whether every value of from is already stored as to stores it.
func sameStorage(from, to column.Type) bool {
	switch {
	case from.Kind.IsInteger() && to.Kind.IsInteger(), from.Kind.IsFloat() && to.Kind.IsFloat():
		return from.Kind <= to.Kind
	case from.Kind == column.Decimal && to.Kind == column.Decimal:
		return from.Scale == to.Scale && from.Precision <= to.Precision
	case from.Kind.IsTimestamp() && from.Kind == to.Kind:
		return from.TicksPerMilli() == to.TicksPerMilli() && from.Precision <= to.Precision
	}
	return false
}

// converter appends a row of in, which is not NULL, to out.
type converter func(out, in *column.Vector, row int) error

// converterOf returns nil when SQL has no such cast.
func converterOf(from, to column.Type, zone *time.Location) converter {
	countable := from.Kind.IsNumeric() || from.Kind == column.Boolean || from.Kind == column.String
	switch {
	case from.Kind == column.Null, from.Equal(to), from.Kind == column.String && to.Kind == column.Bytes:
		return func(out, in *column.Vector, row int) error {
			out.AppendFrom(in, row)
			return nil
		}
	case to.Kind == column.String:
		return func(out, in *column.Vector, row int) error {
			out.Data = appendText(out.Data, in, row, zone)
			out.EndBytes()
			return nil
		}
	case to.Kind == column.Boolean && countable:
		return converterTo(booleanReader(from), (*column.Vector).AppendBool, "the value is not true, false, t, f, yes, no, y, n, 1 or 0")
	case to.Kind.IsInteger() && (countable || isInterval(from.Kind)), isInterval(to.Kind) && from.Kind.IsInteger():
		least, most := to.Kind.IntegerRange()
		return converterTo(integerReader(from, least, most), (*column.Vector).AppendInt,
			fmt.Sprintf("the value is not a number from %d to %d", least, most))
	case to.Kind.IsFloat() && countable:
		return converterTo(floatReader(from, to.Kind), (*column.Vector).AppendFloat, "the value is not a number")
	case to.Kind == column.Decimal && countable:
		return converterTo(decimalReader(from, to), (*column.Vector).AppendDecimal,
			fmt.Sprintf("the value is not a number with at most %d digits before the point", wholeDigits(to)))
	case isTemporal(to.Kind):
		return converterTo(temporalReader(from, to, zone), (*column.Vector).AppendInt, "the value is not "+temporalForm(to))
	case from.Kind.IsNested() && from.Kind == to.Kind && len(from.Fields) == len(to.Fields):
		return nestedConverter(from, to, zone)
	}
	return nil
}

// reader reads a row as another type, and reports whether it could.
type reader[T any] func(in *column.Vector, row int) (T, bool)

func converterTo[T any](read reader[T], put func(*column.Vector, T), complaint string) converter {
	if read == nil {
		return nil
	}
	cause := errors.New(complaint + "; correct it, or use TRY_CAST to get NULL")
	return func(out, in *column.Vector, row int) error {
		value, ok := read(in, row)
		if !ok {
			return cause
		}
		put(out, value)
		return nil
	}
}

func nestedConverter(from, to column.Type, zone *time.Location) converter {
	parts := make([]converter, len(from.Fields))
	for i := range parts {
		if parts[i] = converterOf(from.Fields[i].Type, to.Fields[i].Type, zone); parts[i] == nil {
			return nil
		}
	}
	return func(out, in *column.Vector, row int) error {
		for element, end := elements(in, row); element < end; element++ {
			for i, convert := range parts {
				if in.Children[i].Nulls[element] {
					out.Children[i].AppendNull()
				} else if err := convert(out.Children[i], in.Children[i], element); err != nil {
					return err
				}
			}
		}
		out.EndNested()
		return nil
	}
}
