package expr

import (
	"math"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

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
