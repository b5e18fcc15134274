package expr

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"aggsvc/column"
	"aggsvc/internal/scalar"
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

var booleanWords = [...]string{"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"}

func booleanReader(from column.Type) reader[bool] {
	if from.Kind == column.String {
		return func(in *column.Vector, row int) (bool, bool) {
			at := slices.IndexFunc(booleanWords[:], func(word string) bool { return bytes.EqualFold(in.Bytes(row), []byte(word)) })
			return at%2 == 1, at >= 0
		}
	}
	read := floatReader(from, column.Double)
	return func(in *column.Vector, row int) (bool, bool) {
		f, _ := read(in, row)
		return f != 0, true
	}
}

func integerReader(from column.Type, least, most int64) reader[int64] {
	switch from.Kind {
	case column.String:
		return func(in *column.Vector, row int) (int64, bool) {
			n, ok := parseInteger(bytes.TrimSpace(in.Bytes(row)))
			return n, ok && n >= least && n <= most
		}
	case column.Float, column.Double:
		return func(in *column.Vector, row int) (int64, bool) {
			f := math.Trunc(in.Floats[row])
			return int64(f), f >= float64(least) && f < -float64(least)
		}
	case column.Decimal:
		return func(in *column.Vector, row int) (int64, bool) {
			whole, _ := scalar.Truncate(in.Decimals[row], from.Scale)
			n, ok := whole.Int64()
			return n, ok && n >= least && n <= most
		}
	}
	return func(in *column.Vector, row int) (int64, bool) {
		n := in.Ints[row]
		return n, n >= least && n <= most
	}
}

// parseInteger drops a fraction and refuses an exponent, as Flink does.
func parseInteger(text []byte) (int64, bool) {
	point := slices.Index(text, '.')
	if point < 0 {
		point = len(text)
	} else if slices.ContainsFunc(text[point+1:], func(c byte) bool { return c-'0' > 9 }) {
		return 0, false
	}
	whole := string(text[:point])
	if whole == "" || whole == "-" || whole == "+" {
		return 0, len(text) > point+1
	}
	n, err := strconv.ParseInt(whole, 10, 64)
	return n, err == nil
}

func floatReader(from column.Type, to column.Kind) reader[float64] {
	switch {
	case from.Kind == column.String:
		return func(in *column.Vector, row int) (float64, bool) {
			return parseFloat(bytes.TrimSpace(in.Bytes(row)), to)
		}
	case from.Kind.IsFloat():
		return func(in *column.Vector, row int) (float64, bool) { return narrowed(in.Floats[row], to), true }
	case from.Kind == column.Decimal:
		return func(in *column.Vector, row int) (float64, bool) {
			return narrowed(scalar.DecimalToFloat(in.Decimals[row], from.Scale), to), true
		}
	}
	return func(in *column.Vector, row int) (float64, bool) { return narrowed(float64(in.Ints[row]), to), true }
}

func narrowed(f float64, kind column.Kind) float64 {
	if kind == column.Float {
		return float64(float32(f))
	}
	return f
}

// parseFloat reads what Java does: no "inf" or underscores, but perhaps a type letter at the end.
func parseFloat(text []byte, kind column.Kind) (float64, bool) {
	if !bytes.HasSuffix(text, []byte("NaN")) && !bytes.HasSuffix(text, []byte("Infinity")) {
		if n := len(text) - 1; n > 0 && (text[n]|0x20 == 'd' || text[n]|0x20 == 'f') {
			text = text[:n]
		}
		if slices.ContainsFunc(text, func(c byte) bool { return c > '9' && c|0x20 != 'e' }) {
			return 0, false
		}
	}
	f, err := strconv.ParseFloat(string(text), 32<<bit(kind == column.Double))
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func decimalReader(from, to column.Type) reader[column.Int128] {
	switch from.Kind {
	case column.String:
		return func(in *column.Vector, row int) (column.Int128, bool) {
			d, _, err := scalar.ParseDecimal(bytes.TrimSpace(in.Bytes(row)), to.Precision, to.Scale)
			return d, err == nil
		}
	case column.Float, column.Double:
		return func(in *column.Vector, row int) (column.Int128, bool) {
			return scalar.DecimalFromFloat(in.Floats[row], to.Precision, to.Scale)
		}
	}
	return func(in *column.Vector, row int) (column.Int128, bool) {
		d, ok := scalar.Rescale(exactValue(in, row), from.Scale, to.Scale)
		return d, ok && scalar.Fits(d, to.Precision)
	}
}

// exactValue returns an integer, or the unscaled value of a DECIMAL.
func exactValue(v *column.Vector, row int) column.Int128 {
	if v.Type.Kind == column.Decimal {
		return v.Decimals[row]
	}
	return column.Int128Of(v.Ints[row])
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

func appendValidUTF8(dst, text []byte) []byte {
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	return append(dst, text...)
}
