package expr

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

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
