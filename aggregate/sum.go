package aggregate

import (
	"encoding/binary"
	"math/big"
	"math/bits"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// counter is COUNT. Its state is
//
//	varint count
type counter struct{ perGroup[int64] }

func (c *counter) Add(groups []int32, args []*column.Vector) {
	counts := c.states
	for i, group := range groups {
		if group >= 0 && !anyNull(args, i) {
			counts[group]++
		}
	}
}

func (c *counter) Encode(dst []byte, group int32) []byte {
	if c.states[group] == 0 {
		return dst
	}
	return binary.AppendVarint(dst, c.states[group])
}

func (c *counter) Merge(group int32, state *column.Reader)    { c.states[group] += state.Varint() }
func (c *counter) Subtract(group int32, state *column.Reader) { c.states[group] -= state.Varint() }

func (c *counter) Result(group int32, out *column.Vector) error {
	out.AppendInt(c.states[group])
	return nil
}

// total is a sum of integers or unscaled decimals. No count of them can overflow it.
//
//	varint count | wide sum
type total struct {
	count int64
	sum   [3]uint64
}

func (t *total) add(n column.Int128) {
	var carry uint64
	t.sum[0], carry = bits.Add64(t.sum[0], n.Lo, 0)
	t.sum[1], carry = bits.Add64(t.sum[1], uint64(n.Hi), carry)
	t.sum[2] += uint64(n.Hi>>63) + carry
	t.count++
}

func (t *total) encode(dst []byte) []byte {
	return appendWide(binary.AppendVarint(dst, t.count), t.sum[:])
}

// merge adds an encoded total, times a sign of 1 or -1.
func (t *total) merge(state *column.Reader, sign int64) {
	t.count += sign * state.Varint()
	var term [3]uint64
	mergeWide(t.sum[:], term[:], state, sign)
}

// narrow returns the sum, and whether it fits 128 bits.
func (t *total) narrow() (column.Int128, bool) {
	return column.Int128{Lo: t.sum[0], Hi: int64(t.sum[1])}, t.sum[2] == signOf(t.sum[1])
}

// exactSum is SUM and AVG of integers and decimals.
type exactSum struct {
	perGroup[total]
	finish func(t *total, out *column.Vector) error
}

func (s *exactSum) Add(groups []int32, args []*column.Vector) {
	totals, nulls := s.states, args[0].Nulls[:len(groups)]
	if args[0].Type.Kind == column.Decimal {
		for i, n := range args[0].Decimals[:len(groups)] {
			if group := groups[i]; group >= 0 && !nulls[i] {
				totals[group].add(n)
			}
		}
		return
	}
	for i, n := range args[0].Ints[:len(groups)] {
		if group := groups[i]; group >= 0 && !nulls[i] {
			totals[group].add(column.Int128Of(n))
		}
	}
}

func (s *exactSum) Encode(dst []byte, group int32) []byte {
	if s.states[group] == (total{}) {
		return dst
	}
	return s.states[group].encode(dst)
}

func (s *exactSum) Merge(group int32, state *column.Reader)    { s.states[group].merge(state, 1) }
func (s *exactSum) Subtract(group int32, state *column.Reader) { s.states[group].merge(state, -1) }

func (s *exactSum) Result(group int32, out *column.Vector) error {
	if s.states[group].count <= 0 {
		return appendNull(out, nil)
	}
	return s.finish(&s.states[group], out)
}

func integerSum(t *total, out *column.Vector) error {
	sum, fits128 := t.narrow()
	n, fits64 := sum.Int64()
	return appendInteger("SUM", n, fits128 && fits64, out)
}

func decimalSum(t *total, out *column.Vector) error {
	sum, fits := t.narrow()
	return appendDecimal("SUM", sum, fits && scalar.Fits(sum, column.MaxDecimalPrecision), out)
}

// integerAverage truncates towards zero.
func integerAverage(t *total, out *column.Vector) error {
	sum, fits := t.narrow()
	size := scalar.Abs(sum)
	if !fits || uint64(size.Hi) >= uint64(t.count) {
		return overflow("AVG", out)
	}
	quotient, _ := bits.Div64(uint64(size.Hi), size.Lo, uint64(t.count))
	mean := column.Int128{Lo: quotient}
	if sum.Hi < 0 {
		mean = mean.Neg()
	}
	n, fits := mean.Int64()
	return appendInteger("AVG", n, fits, out)
}

func decimalAverage(scale int) func(*total, *column.Vector) error {
	return func(t *total, out *column.Vector) error {
		mean, fits := t.narrow()
		if fits && scalar.Fits(mean, column.MaxDecimalPrecision) {
			mean, fits = scalar.Divide(mean, scale, column.Int128Of(t.count), 0, out.Type.Scale)
		} else {
			mean, fits = scalar.DivideBig(bigOfWide(t.sum[:]), big.NewInt(t.count), out.Type.Scale-scale)
		}
		return appendDecimal("AVG", mean, fits, out)
	}
}
