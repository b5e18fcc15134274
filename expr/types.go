package expr

import (
	"fmt"
	"slices"

	"aggsvc/column"
)

var (
	boolType     = column.Of(column.Boolean)
	intType      = column.Of(column.Int)
	bigintType   = column.Of(column.BigInt)
	doubleType   = column.Of(column.Double)
	stringType   = column.Of(column.String)
	bytesType    = column.Of(column.Bytes)
	dateType     = column.Of(column.Date)
	timeType     = column.Of(column.Time)
	intervalType = column.Of(column.IntervalDay)
	instantType  = column.TimestampLTZOf(3)
)

// CommonType returns the type to which all of the types widen, as for the branches of a CASE or UNION.
func CommonType(types ...column.Type) (column.Type, error) {
	common := column.Of(column.Null)
	for _, t := range types {
		wider, ok := widen(common, t)
		if !ok {
			return column.Type{}, fmt.Errorf("%s and %s have no common type; CAST one to the other", common, t)
		}
		common = wider
	}
	return common, nil
}

func widen(a, b column.Type) (column.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == column.Null:
		return b, true
	case a.Kind.IsFloat() && b.Kind == column.Decimal:
		return doubleType, true
	case a.Kind.IsNumeric() && b.Kind == column.Decimal:
		whole := max(wholeDigits(a), wholeDigits(b))
		scale := min(max(a.Scale, b.Scale), column.MaxDecimalPrecision-whole)
		return column.DecimalOf(whole+scale, scale), true
	case a.Kind.IsNumeric() && b.Kind.IsNumeric():
		return b, true
	case hasDate(a.Kind) && b.Kind.IsTimestamp():
		return column.Type{Kind: b.Kind, Precision: max(a.Precision, b.Precision)}, true
	case a.Kind != b.Kind || len(a.Fields) != len(b.Fields):
		return a, false
	}
	a.Fields = slices.Clone(a.Fields)
	for i := range a.Fields {
		var ok bool
		if a.Fields[i].Type, ok = widen(a.Fields[i].Type, b.Fields[i].Type); !ok {
			return a, false
		}
	}
	return a, true
}

// asDecimal returns the DECIMAL that holds every value of an integer or DECIMAL type.
func asDecimal(t column.Type) column.Type {
	if t.Kind.IsInteger() {
		return column.DecimalOf([...]int{3, 5, 10, 19}[t.Kind-column.TinyInt], 0)
	}
	return t
}

func wholeDigits(t column.Type) int { return asDecimal(t).Precision - t.Scale }

func hasDate(kind column.Kind) bool    { return kind == column.Date || kind.IsTimestamp() }
func isTemporal(kind column.Kind) bool { return kind == column.Time || hasDate(kind) }
func isInterval(kind column.Kind) bool {
	return kind == column.IntervalDay || kind == column.IntervalMonth
}

// holdsInstant reports whether t is or contains a TIMESTAMP_LTZ.
func holdsInstant(t column.Type) bool {
	return t.Kind == column.TimestampLTZ ||
		slices.ContainsFunc(t.Fields, func(f column.Field) bool { return holdsInstant(f.Type) })
}

// passesAs reports whether an argument of type from is cast unasked to a parameter of type to.
func passesAs(from, to column.Type) bool {
	common, ok := widen(from, to)
	return ok && common.Kind == to.Kind
}

func typesOf(args []*Expr) []column.Type {
	types := make([]column.Type, len(args))
	for i, arg := range args {
		types[i] = arg.typ
	}
	return types
}

func repeated(t column.Type, n int) []column.Type { return slices.Repeat([]column.Type{t}, n) }
