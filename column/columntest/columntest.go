// Package columntest lets tests write SQL values as plain Go values: nil for NULL, int or
// int64, float64, *big.Int for an unscaled DECIMAL, string, and []any for the fields of
// a ROW, the elements of an ARRAY, or the keys and values of a MAP in turn.
package columntest

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"

	"aggsvc/column"
)

// Vector returns a vector of the values.
func Vector(t column.Type, values ...any) *column.Vector {
	v := column.NewVector(t)
	for _, value := range values {
		Append(v, value)
	}
	return v
}

// Append adds one value to a vector.
func Append(v *column.Vector, value any) {
	switch value := value.(type) {
	case nil:
		v.AppendNull()
	case int:
		v.AppendInt(int64(value))
	case int64:
		v.AppendInt(value)
	case float64:
		v.AppendFloat(value)
	case *big.Int:
		low := new(big.Int).And(value, new(big.Int).SetUint64(math.MaxUint64))
		v.AppendDecimal(column.Int128{Lo: low.Uint64(), Hi: new(big.Int).Rsh(value, 64).Int64()})
	case string:
		v.AppendBytes([]byte(value))
	case []any:
		for i, part := range value {
			Append(v.Children[i%len(v.Children)], part)
		}
		v.EndNested()
	default:
		panic(fmt.Sprintf("columntest: a %T is no SQL value", value))
	}
}

// Compare orders two values of one Go type other than int. NULL is lowest, -0 is below 0, and NaN is highest.
func Compare(a, b any) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		b := b.(float64)
		return cmp.Or(cmp.Compare(-b, -a), cmp.Compare(math.Copysign(1, a), math.Copysign(1, b)))
	case *big.Int:
		return a.Cmp(b.(*big.Int))
	case string:
		return cmp.Compare(a, b.(string))
	}
	return slices.CompareFunc(a.([]any), b.([]any), Compare)
}
