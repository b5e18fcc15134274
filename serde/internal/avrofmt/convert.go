package avrofmt

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"aggsvc/column"
	"aggsvc/internal/scalar"
	"aggsvc/serde/internal/cell"
)

// conversion returns a value in goavro's native form, and whether the schema can hold it.
type conversion func(s *Schema, v *column.Vector, row int) (any, bool)

// scalarConverter returns nil when the schema cannot hold the type.
func scalarConverter(s *Schema, path string, t column.Type) converter {
	convert := conversionOf(s, t.Kind)
	if convert == nil {
		return nil
	}
	return func(v *column.Vector, row int) (any, error) {
		native, ok := convert(s, v, row)
		if !ok {
			return nil, fmt.Errorf("column %s: %s does not fit the schema's %s; widen the field's type",
				path, cell.Quote(cell.AppendText(nil, v, row)), s)
		}
		return native, nil
	}
}

func conversionOf(s *Schema, from column.Kind) conversion {
	switch to := s.kind(); {
	case from.IsNested():
	case s.base == stringType || from == column.Null:
		return toString
	case s.base == enumType && from == column.String:
		return toSymbol
	case from == column.Bytes && baseKinds[s.base] == column.Bytes:
		return toBytes
	case to == column.Boolean && from == to:
		return func(_ *Schema, v *column.Vector, row int) (any, bool) { return v.IsTrue(row), true }
	case to.IsInteger() && (from.IsInteger() || from == column.IntervalMonth), to == column.Date && from == to:
		return toInteger
	case to == column.Time && from == to:
		return func(s *Schema, v *column.Vector, row int) (any, bool) { return v.Ints[row] * s.perSecond / 1e3, true }
	case from.IsTimestamp() && (to.IsTimestamp() || to == column.BigInt):
		return toTimestamp
	case to.IsFloat() && (from.IsNumeric() || from == column.IntervalDay):
		return toFloat
	case to == column.Decimal && (from == to || from.IsInteger()):
		return toDecimal
	}
	return nil
}

func textOf(v *column.Vector, row int) string {
	return strings.ToValidUTF8(string(cell.AppendText(nil, v, row)), "\ufffd")
}

func toString(_ *Schema, v *column.Vector, row int) (any, bool) { return textOf(v, row), true }

func toSymbol(s *Schema, v *column.Vector, row int) (any, bool) {
	text := string(v.Bytes(row))
	return text, s.hasSymbol(text)
}

func (s *Schema) hasSymbol(text string) bool {
	return slices.ContainsFunc(s.symbols, func(symbol []byte) bool { return string(symbol) == text })
}

func toBytes(s *Schema, v *column.Vector, row int) (any, bool) {
	return v.Bytes(row), s.holdsBytes(v.Bytes(row))
}

func (s *Schema) holdsBytes(raw []byte) bool { return s.base != fixedType || len(raw) == s.size }

func toInteger(s *Schema, v *column.Vector, row int) (any, bool) {
	return v.Ints[row], s.holdsInteger(v.Ints[row])
}

func (s *Schema) holdsInteger(n int64) bool { return s.base == longType || n == int64(int32(n)) }

// toTimestamp writes the schema's unit, or for a plain long the column's own.
func toTimestamp(s *Schema, v *column.Vector, row int) (any, bool) {
	seconds, nanos := scalar.SplitTicks(v.Ints[row], v.Type.Precision)
	switch {
	case s.logicalName != "":
		return scalar.Ticks(s.meaning, seconds, nanos)
	case v.Type.Precision == 0:
		return seconds, true
	}
	return v.Ints[row], true
}

func toFloat(s *Schema, v *column.Vector, row int) (any, bool) {
	var f float64
	switch v.Type.Kind {
	case column.Float, column.Double:
		f = v.Floats[row]
	case column.Decimal:
		f = scalar.DecimalToFloat(v.Decimals[row], v.Type.Scale)
	case column.IntervalDay:
		f = float64(v.Ints[row]) / 1e3
	default:
		f = float64(v.Ints[row])
	}
	if s.base == doubleType {
		return f, true
	}
	return float32(f), math.IsInf(float64(float32(f)), 0) == math.IsInf(f, 0)
}

// toDecimal writes big-endian two's complement, in the fewest bytes or a fixed's size.
func toDecimal(s *Schema, v *column.Vector, row int) (any, bool) {
	var d column.Int128
	if v.Type.Kind == column.Decimal {
		d = v.Decimals[row]
	} else {
		d = column.Int128Of(v.Ints[row])
	}
	d, ok := scalar.Rescale(d, v.Type.Scale, s.meaning.Scale)
	sign := byte(d.Hi >> 63)
	raw := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(slices.Repeat([]byte{sign}, s.size), uint64(d.Hi)), d.Lo)
	for len(raw) > max(s.size, 1) && raw[0] == sign && (raw[1]^sign) < 0x80 {
		raw = raw[1:]
	}
	fits := scalar.Fits(d, min(s.meaning.Precision, column.MaxDecimalPrecision))
	return raw, ok && fits && s.holdsBytes(raw)
}
