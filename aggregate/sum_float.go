package aggregate

import (
	"encoding/binary"
	"math"

	"aggsvc/column"
)

// floatSum is SUM and AVG of FLOAT and DOUBLE. Its state is
//
//	uvarint count | float64 sum | float64 rounding error of the sum
type floatSum struct {
	perGroup[floatTotal]
	average bool
}

// floatTotal keeps what each addition rounds away, so that the order of additions hardly ever shows in the result.
type floatTotal struct {
	count     uint64
	sum, lost float64
}

func (t *floatTotal) add(f float64) {
	sum := t.sum + f
	taken := sum - t.sum
	t.sum, t.lost = sum, t.lost+((t.sum-(sum-taken))+(f-taken))
}

func (t *floatTotal) value() float64 {
	if math.IsNaN(t.lost) { // the sum is not finite
		return t.sum
	}
	return t.sum + t.lost
}

func (s *floatSum) Add(groups []int32, args []*column.Vector) {
	totals, nulls := s.states, args[0].Nulls[:len(groups)]
	for i, f := range args[0].Floats[:len(groups)] {
		if group := groups[i]; group >= 0 && !nulls[i] {
			totals[group].count++
			totals[group].add(f)
		}
	}
}

func (s *floatSum) Encode(dst []byte, group int32) []byte {
	t := s.states[group]
	if t.count == 0 {
		return dst
	}
	return column.AppendFloat64(column.AppendFloat64(binary.AppendUvarint(dst, t.count), t.sum), t.lost)
}

func (s *floatSum) Merge(group int32, state *column.Reader) {
	t := &s.states[group]
	t.count += state.Uvarint()
	t.add(state.Float64())
	t.lost += state.Float64()
}

func (s *floatSum) Result(group int32, out *column.Vector) error {
	t := s.states[group]
	if t.count == 0 {
		return appendNull(out, nil)
	}
	if s.average {
		return appendFloat(t.value()/float64(t.count), out)
	}
	return appendFloat(t.value(), out)
}
