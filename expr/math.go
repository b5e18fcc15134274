package expr

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

var mathematics = []Function{
	{"ABS", "ABS(x)", "`x` without its sign.", arity(1, 1, bindAbs)},
	{"SIGN", "SIGN(x)", "-1, 0 or 1, in the type of `x`.", arity(1, 1, bindSign)},
	{"FLOOR", "FLOOR(x)\nFLOOR(time TO unit)", "Rounds down. A week starts on Sunday.", Overloads(arity(1, 1, toWhole(-1)), arity(2, 2, toUnit(false)))},
	{"CEIL", "CEIL(x)\nCEIL(time TO unit)", "Rounds up.", Overloads(arity(1, 1, toWhole(1)), arity(2, 2, toUnit(true)))},
	{"CEILING", "CEILING(x)", "`CEIL(x)`.", sameAs("CEIL")},
	{"ROUND", "ROUND(x [, digits])", "Rounds half away from zero. `digits` may be negative.", arity(1, 2, toDigits(roundDigits))},
	{"TRUNCATE", "TRUNCATE(x [, digits])", "Rounds towards zero.", arity(1, 2, toDigits(truncateDigits))},
	{"POWER", "POWER(x, y)", "`x` to the power `y`.", ofDoubles(math.Pow)},
	{"POW", "POW(x, y)", "`POWER(x, y)`.", sameAs("POWER")},
	{"SQRT", "SQRT(x)", "The square root.", ofDouble(math.Sqrt)},
	{"EXP", "EXP(x)", "e to the power `x`.", ofDouble(math.Exp)},
	{"LN", "LN(x)", "The natural logarithm.", ofDouble(math.Log)},
	{"LOG", "LOG([base,] x)", "The logarithm, natural unless a base is given.",
		Overloads(ofDouble(math.Log), ofDoubles(func(base, x float64) float64 { return math.Log(x) / math.Log(base) }))},
	{"LOG2", "LOG2(x)", "The logarithm to base 2.", ofDouble(math.Log2)},
	{"LOG10", "LOG10(x)", "The logarithm to base 10.", ofDouble(log10)},
	{"SIN", "SIN(x)", "The sine.", ofDouble(math.Sin)},
	{"COS", "COS(x)", "The cosine.", ofDouble(math.Cos)},
	{"TAN", "TAN(x)", "The tangent.", ofDouble(math.Tan)},
	{"COT", "COT(x)", "The cotangent.", ofDouble(func(x float64) float64 { return 1 / math.Tan(x) })},
	{"ASIN", "ASIN(x)", "The arc sine.", ofDouble(math.Asin)},
	{"ACOS", "ACOS(x)", "The arc cosine.", ofDouble(math.Acos)},
	{"ATAN", "ATAN(x)", "The arc tangent.", ofDouble(math.Atan)},
	{"ATAN2", "ATAN2(y, x)", "The angle of the point (x, y).", ofDoubles(math.Atan2)},
	{"SINH", "SINH(x)", "The hyperbolic sine.", ofDouble(math.Sinh)},
	{"COSH", "COSH(x)", "The hyperbolic cosine.", ofDouble(math.Cosh)},
	{"TANH", "TANH(x)", "The hyperbolic tangent.", ofDouble(math.Tanh)},
	{"DEGREES", "DEGREES(x)", "Radians as degrees.", ofDouble(func(x float64) float64 { return x * (180 / math.Pi) })},
	{"RADIANS", "RADIANS(x)", "Degrees as radians.", ofDouble(func(x float64) float64 { return x * (math.Pi / 180) })},
	{"PI", "PI()", "π.", Takes().Returns(doubleType, func(c *Call, _ int) error { return c.putFloat(math.Pi) })},
	{"E", "E()", "Euler's number.", Takes().Returns(doubleType, func(c *Call, _ int) error { return c.putFloat(math.E) })},
	{"RAND", "RAND()", "A random DOUBLE from 0 up to 1. A replay gives another.",
		volatile(Takes().Returns(doubleType, func(c *Call, _ int) error { return c.putFloat(rand.Float64()) }))},
	{"RAND_INTEGER", "RAND_INTEGER(n)", "A random INT from 0 to `n - 1`; NULL unless `n` is positive.", volatile(Takes(intType).Returns(intType, randomInteger))},
	{"BIN", "BIN(n)", "An integer in base 2.", Takes(bigintType).Returns(stringType, inBase(2))},
	{"HEX", "HEX(n)\nHEX(s)", "An integer, or the bytes of a string, in upper-case hexadecimal.",
		Overloads(Takes(bigintType).Returns(stringType, inBase(16)), Takes(stringType).Returns(stringType, hexOfText))},
}

func ofDouble(f func(float64) float64) BindFunc {
	return Takes(doubleType).Returns(doubleType, func(c *Call, row int) error { return c.putFloat(f(c.Args[0].Floats[row])) })
}

func ofDoubles(f func(a, b float64) float64) BindFunc {
	return Takes(doubleType, doubleType).Returns(doubleType, func(c *Call, row int) error {
		return c.putFloat(f(c.Args[0].Floats[row], c.Args[1].Floats[row]))
	})
}

// log10 is exact at powers of ten, as Java's is and math.Log10 is not: FLOOR(LOG10(1000)) must be 3.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); math.Abs(whole) < 308 && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func bindAbs(_ Binder, args []*Expr) (Binding, error) {
	return sameTypeMath(args[0].typ, math.Abs, scalar.Abs)
}

func bindSign(_ Binder, args []*Expr) (Binding, error) {
	t := args[0].typ
	return sameTypeMath(t, func(f float64) float64 {
		if f == 0 || math.IsNaN(f) {
			return f
		}
		return math.Copysign(1, f)
	}, func(d column.Int128) column.Int128 {
		sign, _ := scalar.Rescale(column.Int128Of(int64(d.Compare(column.Int128{}))), 0, t.Scale)
		return sign
	})
}

func randomInteger(c *Call, row int) error {
	if c.integer(0, row) <= 0 {
		return c.putNull()
	}
	return c.putInt(rand.Int64N(c.integer(0, row)))
}

func inBase(base int) RowFunc {
	return func(c *Call, row int) error {
		return c.putData(append(c.Out.Data, strings.ToUpper(strconv.FormatUint(uint64(c.integer(0, row)), base))...))
	}
}

func hexOfText(c *Call, row int) error {
	return c.putData(append(c.Out.Data, strings.ToUpper(hex.EncodeToString(c.text(0, row)))...))
}

// sameTypeMath binds a function of one number or interval whose result has the same type.
func sameTypeMath(t column.Type, ofFloat func(float64) float64, ofExact func(column.Int128) column.Int128) (Binding, error) {
	switch {
	case t.Kind.IsFloat():
		return Binding{Type: t, Kernel: stateless(PerRow(func(c *Call, row int) error {
			return c.putFloat(ofFloat(c.Args[0].Floats[row]))
		}))}, nil
	case t.Kind.IsNumeric(), isInterval(t.Kind), t.Kind == column.Null:
		return exactMath(t, func(c *Call, row int) (column.Int128, bool) { return ofExact(exactValue(c.Args[0], row)), true }), nil
	}
	return Binding{}, ErrArguments
}

// exactMath binds a function whose unscaled result must fit an integer, interval or DECIMAL type.
func exactMath(t column.Type, compute func(c *Call, row int) (column.Int128, bool)) Binding {
	least, most := t.Kind.IntegerRange()
	overflow := overflowOf(t)
	return Binding{Type: t, Kernel: stateless(PerRow(func(c *Call, row int) error {
		d, ok := compute(c, row)
		if t.Kind == column.Decimal && ok && scalar.Fits(d, t.Precision) {
			c.Out.AppendDecimal(d)
			return nil
		}
		if n, fits := d.Int64(); t.Kind != column.Decimal && ok && fits && n >= least && n <= most {
			return c.putInt(n)
		}
		return overflow
	}))}
}
