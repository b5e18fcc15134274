package expr

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

var arithmetic = []entry{
	{"+", "number + number\ntime + interval\ninterval + interval", "The sum. A month later stops at the end of a shorter month.",
		arity(2, 2, Overloads(numeric('+'), timePlusInterval(1), bindIntervalPlusTime, intervalSum('+')))},
	{"-", "number - number\n-number\ntime - interval\ntime - time\ninterval - interval\n-interval",
		"The difference. Between two times it is an interval of whole milliseconds.",
		Overloads(arity(1, 1, bindNegation), arity(2, 2, Overloads(numeric('-'), timePlusInterval(-1), bindTimeDifference, intervalSum('-'))))},
	{"*", "number * number\nnumber * interval\ninterval * number", "The product.", arity(2, 2, Overloads(numeric('*'), scaledInterval('*')))},
	{"/", "number / number\ninterval / number", "The quotient. Integers truncate towards zero.", arity(2, 2, Overloads(numeric('/'), scaledInterval('/')))},
	{"MOD", "MOD(a, b)\na % b", "The remainder, with the sign of `a`.", arity(2, 2, numeric('%'))},
}

var errDivisionByZero = errors.New("division by zero; write the divisor as NULLIF(divisor, 0) to get NULL")

func overflowOf(t column.Type) error {
	if isInterval(t.Kind) {
		return errors.New("the interval is too long; check the unit of the input")
	}
	return fmt.Errorf("the result does not fit %s; CAST an operand to a wider type", t)
}

func numeric(op byte) BindFunc {
	return func(_ Binder, args []*Expr) (Binding, error) {
		a, b := args[0].typ, args[1].typ
		common, ok := widen(a, b)
		switch {
		case !ok:
		case common.Kind == column.Null:
			return rewriteTo(Null(common), nil)
		case common.Kind.IsInteger():
			result := common
			if op == '%' && b.Kind != column.Null {
				result = b
			}
			return Binding{Type: result, Params: repeated(common, 2), Kernel: integerKernel(op, result)}, nil
		case common.Kind.IsFloat():
			return Binding{Type: common, Params: repeated(common, 2), Kernel: floatKernel(op)}, nil
		case common.Kind == column.Decimal:
			if a.Kind == column.Null || b.Kind == column.Null {
				a, b = common, common
			}
			a, b = asDecimal(a), asDecimal(b)
			result := decimalResult(op, a, b)
			return Binding{Type: result, Kernel: decimalKernel(op, a.Scale, b.Scale, result)}, nil
		}
		return Binding{}, ErrArguments
	}
}

// decimalResult follows Flink: past 38 digits the scale gives way, but not below 6.
func decimalResult(op byte, a, b column.Type) column.Type {
	whole, scale := max(wholeDigits(a), wholeDigits(b))+1, max(a.Scale, b.Scale)
	switch op {
	case '*':
		whole, scale = wholeDigits(a)+wholeDigits(b)+1, a.Scale+b.Scale
	case '/':
		whole, scale = wholeDigits(a)+b.Scale, max(6, a.Scale+b.Precision+1)
	case '%':
		if scale == 0 {
			return b
		}
		whole = min(wholeDigits(a), wholeDigits(b))
	}
	if whole+scale > column.MaxDecimalPrecision {
		return column.DecimalOf(column.MaxDecimalPrecision, max(column.MaxDecimalPrecision-whole, min(scale, 6)))
	}
	return column.DecimalOf(whole+scale, scale)
}

func checkedAdd(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (a^sum)&(b^sum) >= 0
}

func checkedSubtract(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (a^b)&(a^difference) >= 0
}

func checkedMultiply(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return int64(lo), int64(hi)-a>>63&b-b>>63&a == int64(lo)>>63
}

func integerKernel(op byte, result column.Type) func() Kernel {
	least, most := result.Kind.IntegerRange()
	overflow := overflowOf(result)
	return stateless(func(c *Call) {
		out, nulls := c.startInts()
		a, b := c.Args[0].Ints[:len(out)], c.Args[1].Ints[:len(out)]
		var ok bool
		switch op {
		case '+':
			for row := range out {
				if out[row], ok = checkedAdd(a[row], b[row]); !ok {
					c.rejectInt(row, overflow)
				}
			}
		case '-':
			for row := range out {
				if out[row], ok = checkedSubtract(a[row], b[row]); !ok {
					c.rejectInt(row, overflow)
				}
			}
		case '*':
			for row := range out {
				if out[row], ok = checkedMultiply(a[row], b[row]); !ok {
					c.rejectInt(row, overflow)
				}
			}
		default:
			divideIntegers(c, op == '%', overflow)
		}
		for row, n := range out {
			if nulls[row] || n < least || n > most {
				c.rejectInt(row, overflow)
			}
		}
	})
}

func divideIntegers(c *Call, remainder bool, overflow error) {
	out := c.Out.Ints
	for row := range out {
		switch a, b := c.integer(0, row), c.integer(1, row); {
		case b == 0:
			c.rejectInt(row, errDivisionByZero)
		case remainder:
			out[row] = a % b
		case a == math.MinInt64 && b == -1:
			c.rejectInt(row, overflow)
		default:
			out[row] = a / b
		}
	}
}

func floatKernel(op byte) func() Kernel {
	return stateless(func(c *Call) {
		out, nulls := resized(c.Out.Floats, c.Rows), c.anyNull(c.Out.Nulls)
		a, b := c.Args[0].Floats[:len(out)], c.Args[1].Floats[:len(out)]
		switch op {
		case '+':
			for row := range out {
				out[row] = a[row] + b[row]
			}
		case '-':
			for row := range out {
				out[row] = a[row] - b[row]
			}
		case '*':
			for row := range out {
				out[row] = a[row] * b[row]
			}
		case '/':
			for row := range out {
				out[row] = a[row] / b[row]
			}
		default:
			for row := range out {
				out[row] = math.Mod(a[row], b[row])
			}
		}
		kind := c.Out.Type.Kind
		for row, null := range nulls {
			if out[row] = narrowed(out[row], kind); null {
				out[row] = 0
			}
		}
		c.Out.Floats, c.Out.Nulls = out, nulls
	})
}

func decimalKernel(op byte, aScale, bScale int, result column.Type) func() Kernel {
	compute := scalar.Add
	switch op {
	case '-':
		compute = func(a column.Int128, aScale int, b column.Int128, bScale, scale int) (column.Int128, bool) {
			return scalar.Add(a, aScale, b.Neg(), bScale, scale)
		}
	case '*':
		compute = scalar.Multiply
	case '/':
		compute = scalar.Divide
	case '%':
		compute = func(a column.Int128, aScale int, b column.Int128, bScale, _ int) (column.Int128, bool) {
			return scalar.Remainder(a, aScale, b, bScale)
		}
	}
	overflow := overflowOf(result)
	return stateless(PerRow(func(c *Call, row int) error {
		b := exactValue(c.Args[1], row)
		d, ok := compute(exactValue(c.Args[0], row), aScale, b, bScale, result.Scale)
		switch {
		case ok && scalar.Fits(d, result.Precision):
			c.Out.AppendDecimal(d)
			return nil
		case b == column.Int128{} && (op == '/' || op == '%'):
			return errDivisionByZero
		}
		return overflow
	}))
}

func bindNegation(_ Binder, args []*Expr) (Binding, error) {
	return sameTypeMath(args[0].typ, func(f float64) float64 { return -f }, column.Int128.Neg)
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

func bindIntervalPlusTime(b Binder, args []*Expr) (Binding, error) {
	if !isInterval(args[0].typ.Kind) || !isTemporal(args[1].typ.Kind) {
		return Binding{}, ErrArguments
	}
	return rewriteTo(b.Call("+", args[1], args[0]))
}

func intervalSum(op byte) BindFunc {
	return func(_ Binder, args []*Expr) (Binding, error) {
		common, ok := widen(args[0].typ, args[1].typ)
		if !ok || !isInterval(common.Kind) {
			return Binding{}, ErrArguments
		}
		return Binding{Type: common, Params: repeated(common, 2), Kernel: integerKernel(op, common)}, nil
	}
}

// scaledInterval multiplies or divides an interval by a number, truncating to its unit.
func scaledInterval(op byte) BindFunc {
	return func(_ Binder, args []*Expr) (Binding, error) {
		at := int(bit(op == '*' && isInterval(args[1].typ.Kind)))
		interval, factor := args[at].typ, args[1-at].typ
		if !isInterval(interval.Kind) || !passesAs(factor, doubleType) {
			return Binding{}, ErrArguments
		}
		if factor.Kind.InInts() {
			return Binding{Type: interval, Kernel: integerKernel(op, interval)}, nil
		}
		binding := exactMath(interval, func(c *Call, row int) (column.Int128, bool) {
			length, by := float64(c.integer(at, row)), c.Args[1-at].Floats[row]
			if op == '/' {
				return scalar.DecimalFromFloat(math.Trunc(length/by), column.MaxDecimalPrecision, 0)
			}
			return scalar.DecimalFromFloat(math.Trunc(length*by), column.MaxDecimalPrecision, 0)
		})
		binding.Params = repeated(doubleType, 2)
		binding.Params[at] = interval
		return binding, nil
	}
}
