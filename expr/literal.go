package expr

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// Literal returns the constant in the first row of a vector, which it copies.
func Literal(one *column.Vector) *Expr {
	return literal(one.Type, func(v *column.Vector) { v.AppendFrom(one, 0) })
}

func literal(t column.Type, fill func(*column.Vector)) *Expr {
	value := column.NewVector(t)
	fill(value)
	return &Expr{kind: literalNode, typ: t, value: value}
}

func intLiteral(t column.Type, n int64) *Expr {
	return literal(t, func(v *column.Vector) { v.AppendInt(n) })
}

// Null returns a NULL of type t. A bare NULL has the type column.Of(column.Null).
func Null(t column.Type) *Expr { return literal(t, (*column.Vector).AppendNull) }

// Bool returns TRUE or FALSE.
func Bool(b bool) *Expr { return intLiteral(boolType, bit(b)) }

// Int returns an INT, or a BIGINT if n needs one.
func Int(n int64) *Expr {
	if n < math.MinInt32 || n > math.MaxInt32 {
		return intLiteral(bigintType, n)
	}
	return intLiteral(intType, n)
}

// Text returns a STRING.
func Text(s string) *Expr {
	return literal(stringType, func(v *column.Vector) { v.AppendBytes([]byte(s)) })
}

// Symbol returns a keyword argument, such as a time unit or a trim mode. It has no value.
func Symbol(s string) *Expr {
	e := Null(column.Of(column.Null))
	e.kind, e.name = symbolNode, strings.ToUpper(s)
	return e
}

// IntervalDay returns an interval of milliseconds.
func IntervalDay(ms int64) *Expr { return intLiteral(intervalType, ms) }

// IntervalMonth returns an interval of months.
func IntervalMonth(n int64) *Expr { return intLiteral(column.Of(column.IntervalMonth), n) }

// Number returns a numeric literal: a DOUBLE if it has an exponent, a DECIMAL of
// the digits written if it has a point or exceeds BIGINT, and otherwise as Int does.
func Number(text string) (*Expr, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Int(n), nil
	}
	if strings.ContainsAny(text, "eE") {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, fmt.Errorf("%s is not a DOUBLE; write a number such as 1.5e3, of at most 1.79e308", text)
		}
		return literal(doubleType, func(v *column.Vector) { v.AppendFloat(f) }), nil
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "+-0"), ".")
	if digits := len(whole) + len(fraction); digits <= column.MaxDecimalPrecision {
		t := column.DecimalOf(min(max(digits, len(fraction)+1), column.MaxDecimalPrecision), len(fraction))
		if d, _, err := scalar.ParseDecimal([]byte(text), t.Precision, t.Scale); err == nil {
			return literal(t, func(v *column.Vector) { v.AppendDecimal(d) }), nil
		}
	}
	return nil, fmt.Errorf("%s is not a number of at most 38 digits; shorten it, or add e0 to make it a DOUBLE", text)
}

// TypedLiteral returns DATE 'text', TIME 'text' or TIMESTAMP 'text'. A timestamp
// has as much precision as the text has fraction digits.
func TypedLiteral(kind column.Kind, text string) (*Expr, error) {
	t := column.Of(kind)
	if _, fraction, ok := strings.Cut(text, "."); ok && kind == column.Timestamp {
		t.Precision = min(len(fraction)-len(strings.TrimLeft(fraction, "0123456789")), 9)
	}
	if _, _, hasOffset, ok := scalar.ParseTimestamp([]byte(text)); ok && hasOffset {
		return nil, fmt.Errorf("a %s has no zone; write CAST(%s AS TIMESTAMP_LTZ(3)) for an instant", kind, Text(text))
	}
	return Binder{}.Cast(Text(text), t)
}
