package expr

import (
	"math"
	"math/bits"

	"aggsvc/column"
)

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
