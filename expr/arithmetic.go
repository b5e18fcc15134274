package expr

import (
	"errors"
	"fmt"
	"math"

	"aggsvc/column"
)

var arithmetic = []Function{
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

func bindNegation(_ Binder, args []*Expr) (Binding, error) {
	return sameTypeMath(args[0].typ, func(f float64) float64 { return -f }, column.Int128.Neg)
}
