package column

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Kind is a SQL type without its parameters.
type Kind uint8

// The kinds, with the storage and unit of each.
const (
	Null          Kind = iota // Ints; the type of a bare NULL
	Boolean                   // Ints; 0 or 1
	TinyInt                   // Ints
	SmallInt                  // Ints
	Int                       // Ints
	BigInt                    // Ints
	Date                      // Ints; days since 1970-01-01
	Time                      // Ints; milliseconds since midnight
	Timestamp                 // Ints; ticks since 1970-01-01 on a clock with no zone
	TimestampLTZ              // Ints; ticks since the Unix epoch
	IntervalDay               // Ints; milliseconds
	IntervalMonth             // Ints; months
	Float                     // Floats, each a float32 value
	Double                    // Floats
	Decimal                   // Decimals, unscaled
	String                    // Offsets and Data; UTF-8
	Bytes                     // Offsets and Data
	Row                       // Children, one for each field, as long as the parent
	Array                     // Offsets into Children[0]
	Map                       // Offsets into Children[0] (keys) and Children[1] (values)
)

var kindNames = [...]string{
	"NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "DATE", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ",
	"INTERVAL DAY TO SECOND", "INTERVAL YEAR TO MONTH", "FLOAT", "DOUBLE", "DECIMAL", "STRING", "BYTES", "ROW", "ARRAY", "MAP",
}

func (k Kind) String() string { return kindNames[k] }

// InInts reports whether values of the kind are stored in Vector.Ints.
func (k Kind) InInts() bool { return k < Float }

// IsInteger reports whether the kind is TINYINT, SMALLINT, INT or BIGINT.
func (k Kind) IsInteger() bool { return k >= TinyInt && k <= BigInt }

// IsFloat reports whether the kind is FLOAT or DOUBLE.
func (k Kind) IsFloat() bool { return k == Float || k == Double }

// IsNumeric reports whether the kind is an integer, a float or DECIMAL.
func (k Kind) IsNumeric() bool { return k.IsInteger() || k.IsFloat() || k == Decimal }

// IsTimestamp reports whether the kind is TIMESTAMP or TIMESTAMP_LTZ.
func (k Kind) IsTimestamp() bool { return k == Timestamp || k == TimestampLTZ }

// IsNested reports whether the kind is ROW, ARRAY or MAP.
func (k Kind) IsNested() bool { return k >= Row }

// IntegerRange returns the least and greatest value of an integer or interval kind.
func (k Kind) IntegerRange() (least, most int64) {
	switch k {
	case TinyInt:
		return math.MinInt8, math.MaxInt8
	case SmallInt:
		return math.MinInt16, math.MaxInt16
	case Int, IntervalMonth:
		return math.MinInt32, math.MaxInt32
	case IntervalDay:
		return -math.MaxInt64, math.MaxInt64 // so that each has an opposite
	}
	return math.MinInt64, math.MaxInt64
}

// MaxDecimalPrecision is the most digits that a DECIMAL holds.
const MaxDecimalPrecision = 38

// Type is a SQL type. Every type admits NULL.
type Type struct {
	Kind      Kind
	Precision int     // digits of a DECIMAL; fraction digits of a timestamp
	Scale     int     // fraction digits of a DECIMAL
	Fields    []Field // of a ROW; an ARRAY's element; a MAP's key and value
}

// Field is a named type: a column, or part of a ROW.
type Field struct {
	Name string
	Type Type
}

// Of returns the type of a kind that has no parameters.
func Of(kind Kind) Type { return Type{Kind: kind} }

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// TimestampOf returns TIMESTAMP(precision).
func TimestampOf(precision int) Type { return Type{Kind: Timestamp, Precision: precision} }

// TimestampLTZOf returns TIMESTAMP_LTZ(precision).
func TimestampLTZOf(precision int) Type { return Type{Kind: TimestampLTZ, Precision: precision} }

// RowOf returns ROW<fields>.
func RowOf(fields ...Field) Type { return Type{Kind: Row, Fields: fields} }

// ArrayOf returns ARRAY<element>.
func ArrayOf(element Type) Type { return Type{Kind: Array, Fields: []Field{{"element", element}}} }

// MapOf returns MAP<key, value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Field{{"key", key}, {"value", value}}}
}

// TicksPerMilli gives a timestamp's unit: milliseconds up to precision 3,
// microseconds up to 6, and nanoseconds (years 1678 to 2261) above that.
func (t Type) TicksPerMilli() int64 {
	switch {
	case t.Precision <= 3:
		return 1
	case t.Precision <= 6:
		return 1_000
	}
	return 1_000_000
}

// Equal reports whether two types are the same, field names included.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// String returns the type as it is written in SQL.
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case Timestamp, TimestampLTZ:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Precision)
	case Row, Array, Map:
		parts := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			parts[i] = field.Type.String()
			if t.Kind == Row {
				parts[i] = field.Name + " " + parts[i]
			}
		}
		return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(parts, ", "))
	}
	return t.Kind.String()
}

// Types returns the type of each field.
func Types(fields []Field) []Type {
	types := make([]Type, len(fields))
	for i, field := range fields {
		types[i] = field.Type
	}
	return types
}
