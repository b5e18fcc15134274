package expr

import (
	"math"
	"strconv"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// toWhole binds FLOOR, for a direction of -1, or CEIL.
func toWhole(direction int) BindFunc {
	return func(_ Binder, args []*Expr) (Binding, error) {
		t, round := args[0].typ, math.Floor
		if direction > 0 {
			round = math.Ceil
		}
		scale := t.Scale
		t.Scale = 0
		return sameTypeMath(t, round, func(d column.Int128) column.Int128 {
			whole, exact := scalar.Truncate(d, scale)
			if !exact && d.Compare(column.Int128{}) == direction {
				return whole.Add(column.Int128Of(int64(direction)))
			}
			return whole
		})
	}
}

// dropFunc removes the last digits of an unscaled value.
type dropFunc func(d column.Int128, digits int) column.Int128

func roundDigits(d column.Int128, digits int) column.Int128 {
	d, _ = scalar.Rescale(d, digits, 0)
	return d
}

func truncateDigits(d column.Int128, digits int) column.Int128 {
	d, _ = scalar.Truncate(d, digits)
	return d
}

// toDigits binds ROUND or TRUNCATE. A constant number of digits sets a DECIMAL's scale.
func toDigits(drop dropFunc) BindFunc {
	return func(_ Binder, args []*Expr) (Binding, error) {
		t, result, places, constant := args[0].typ, args[0].typ, int64(0), true
		if len(args) == 2 {
			places, constant = args[1].constantInt()
		}
		if !passesAs(t, doubleType) || len(args) == 2 && !passesAs(args[1].typ, bigintType) {
			return Binding{}, ErrArguments
		}
		placesOf := func(c *Call, row int) int { return int(min(max(c.integerOr(1, row, 0), -400), 400)) }
		if t.Kind.IsFloat() {
			return Binding{Type: t, Kernel: stateless(PerRow(func(c *Call, row int) error {
				return c.putFloat(narrowed(dropFloatDigits(c.Args[0].Floats[row], placesOf(c, row), drop), t.Kind))
			}))}, nil
		}
		if t.Kind == column.Decimal && constant && places < int64(t.Scale) {
			scale := int(max(places, 0))
			result = column.DecimalOf(min(wholeDigits(t)+1+scale, column.MaxDecimalPrecision), scale)
		}
		return exactMath(result, func(c *Call, row int) (column.Int128, bool) {
			kept := min(placesOf(c, row), t.Scale)
			return scalar.Rescale(drop(exactValue(c.Args[0], row), t.Scale-kept), kept, result.Scale)
		}), nil
	}
}

// dropFloatDigits works on the shortest decimal form of f, so 1.005 rounds to 1.01 as it does in Flink.
func dropFloatDigits(f float64, places int, drop dropFunc) float64 {
	if f == 0 || math.IsNaN(f) || math.IsInf(f, 0) {
		return f
	}
	scale := 20 - int(math.Log10(math.Abs(f))) // keeps all 17 digits
	if places >= scale {
		return f
	}
	d, _ := scalar.DecimalFromFloat(f, column.MaxDecimalPrecision, scale)
	var buffer [48]byte
	text := append(scalar.AppendDecimal(buffer[:0], drop(d, scale-places), 0), 'e')
	f, _ = strconv.ParseFloat(string(strconv.AppendInt(text, int64(-places), 10)), 64)
	return f
}
