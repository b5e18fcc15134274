package expr

import (
	"aggsvc/column"
	"aggsvc/internal/scalar"
)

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

// exactValue returns an integer, or the unscaled value of a DECIMAL.
func exactValue(v *column.Vector, row int) column.Int128 {
	if v.Type.Kind == column.Decimal {
		return v.Decimals[row]
	}
	return column.Int128Of(v.Ints[row])
}
