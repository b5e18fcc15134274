package aggregate

import (
	"bytes"
	"math"

	"aggsvc/column"
)

// extreme is an accumulator of MIN or MAX: the first value, not NULL, in an order.
type extreme interface {
	order() column.Order
}

// newExtreme returns the accumulator of MIN or, under a descending order, MAX.
func newExtreme(arg column.Type, order column.Order) Accumulator {
	if arg.Kind.InInts() || arg.Kind.IsNumeric() {
		e := &numberExtreme{}
		if order.Descending {
			e.flip = -1
		}
		return e
	}
	return rankedExtreme{&ranking{limit: 1, orders: []column.Order{order}, skipNulls: true, finish: onlyValue}}
}

// rankedExtreme is MIN and MAX of values that have no fixed size.
type rankedExtreme struct{ *ranking }

func (e rankedExtreme) order() column.Order { return e.orders[0] }

// numberExtreme is MIN and MAX of values that map, in order, to integers. Its state is
//
//	wide integer (of a float: see orderedBits)
type numberExtreme struct {
	perGroup[least]
	flip int64 // all ones for MAX, which is the MIN of complements
}

type least struct {
	value column.Int128
	seen  bool
}

func (l *least) offer(n column.Int128) {
	if !l.seen || n.Hi < l.value.Hi || n.Hi == l.value.Hi && n.Lo < l.value.Lo {
		*l = least{n, true}
	}
}

func complement(n column.Int128, flip int64) column.Int128 {
	return column.Int128{Lo: n.Lo ^ uint64(flip), Hi: n.Hi ^ flip}
}

// orderedBits turns the bits of a float into an integer of the same order, and back. NaN is above infinity.
func orderedBits(bits int64) int64 { return bits ^ bits>>63&math.MaxInt64 }

func (e *numberExtreme) order() column.Order { return column.Order{Descending: e.flip != 0} }

func (e *numberExtreme) Add(groups []int32, args []*column.Vector) {
	states, flip, nulls := e.states, e.flip, args[0].Nulls[:len(groups)]
	switch arg := args[0]; {
	case arg.Type.Kind.InInts():
		for i, n := range arg.Ints[:len(groups)] {
			if group := groups[i]; group >= 0 && !nulls[i] {
				states[group].offer(column.Int128Of(n ^ flip))
			}
		}
	case arg.Type.Kind.IsFloat():
		for i, f := range arg.Floats[:len(groups)] {
			if group := groups[i]; group >= 0 && !nulls[i] {
				states[group].offer(column.Int128Of(orderedBits(int64(column.FloatBits(f))) ^ flip))
			}
		}
	default:
		for i, d := range arg.Decimals[:len(groups)] {
			if group := groups[i]; group >= 0 && !nulls[i] {
				states[group].offer(complement(d, flip))
			}
		}
	}
}

func (e *numberExtreme) Encode(dst []byte, group int32) []byte {
	if !e.states[group].seen {
		return dst
	}
	n := complement(e.states[group].value, e.flip)
	return appendWide(dst, []uint64{n.Lo, uint64(n.Hi)})
}

func (e *numberExtreme) Merge(group int32, state *column.Reader) {
	var words [2]uint64
	readWide(state, words[:])
	e.states[group].offer(complement(column.Int128{Lo: words[0], Hi: int64(words[1])}, e.flip))
}

func (e *numberExtreme) Result(group int32, out *column.Vector) error {
	switch n := complement(e.states[group].value, e.flip); {
	case !e.states[group].seen:
		out.AppendNull()
	case out.Type.Kind.InInts():
		out.AppendInt(int64(n.Lo))
	case out.Type.Kind.IsFloat():
		out.AppendFloat(math.Float64frombits(uint64(orderedBits(int64(n.Lo)))))
	default:
		out.AppendDecimal(n)
	}
	return nil
}

// retractableExtreme is MIN and MAX over a multiset of the values.
type retractableExtreme struct {
	multiset
	by column.Order
	// bounds holds 1 + the id of an element that no present one comes before. While that
	// element is itself present it is the result, and the group need not be scanned.
	bounds           perGroup[int32]
	decoded          *column.Vector
	sortKey, heldKey []byte
}

func newRetractableExtreme(arg column.Type, order column.Order) *retractableExtreme {
	e := &retractableExtreme{by: order, decoded: column.NewVector(arg)}
	e.skipNulls, e.onPresent = true, e.offer
	return e
}

func (e *retractableExtreme) order() column.Order { return e.by }

func (e *retractableExtreme) offer(group, id int32) {
	bound := &e.bounds.states[group]
	if *bound != 0 {
		e.sortKey, e.heldKey = e.sortKeyOf(e.sortKey, id), e.sortKeyOf(e.heldKey, *bound-1)
		if bytes.Compare(e.sortKey, e.heldKey) >= 0 {
			return
		}
	}
	*bound = id + 1
}

func (e *retractableExtreme) sortKeyOf(buffer []byte, id int32) []byte {
	e.decoded.Reset()
	readRow(e.keys.Key(id), e.decoded)
	return e.decoded.AppendSortKey(buffer[:0], 0, e.by)
}

func (e *retractableExtreme) Result(group int32, out *column.Vector) error {
	if e.present(group) == 0 {
		return appendNull(out, nil)
	}
	bound := &e.bounds.states[group]
	if e.elements[*bound-1].count <= 0 {
		*bound = 0
		for _, id := range e.presentIDs(group) {
			e.offer(group, id)
		}
	}
	return appendValue(e.keys.Key(*bound-1), out)
}

func (e *retractableExtreme) Grow(groups int) {
	e.multiset.Grow(groups)
	e.bounds.Grow(groups)
}

func (e *retractableExtreme) Clear(group int32) {
	e.multiset.Clear(group)
	e.bounds.Clear(group)
}

func (e *retractableExtreme) Reset() {
	e.multiset.Reset()
	e.bounds.Reset()
}

func (e *retractableExtreme) Size() int { return e.multiset.Size() + e.bounds.Size() }
