package topology

import (
	"aggsvc/aggregate"
	"aggsvc/column"
	"aggsvc/internal/keytable"
	"aggsvc/internal/room"
)

// accumulators hold the state of each of an operator's calls, for the same groups.
type accumulators []aggregate.Accumulator

func newAccumulators(calls []Call) accumulators {
	all := make(accumulators, len(calls))
	for i, call := range calls {
		all[i] = call.Function.New()
	}
	return all
}

func (all accumulators) grow(groups int) {
	for _, a := range all {
		a.Grow(groups)
	}
}

func (all accumulators) reset() {
	for _, a := range all {
		a.Reset()
	}
}

func (all accumulators) clear(group int32) {
	for _, a := range all {
		a.Clear(group)
	}
}

func (all accumulators) size() (bytes int) {
	for _, a := range all {
		bytes += a.Size()
	}
	return bytes
}

// encode fills the block's last columns with the groups' states.
func (all accumulators) encode(b *block, groups []int32) {
	states := b.columns[len(b.columns)-len(all):]
	for i, a := range all {
		states[i] = appendStates(states[i], a, groups)
	}
}

// appendStates appends a cell for each group; an empty one for a negative group.
func appendStates(dst []byte, a aggregate.Accumulator, groups []int32) []byte {
	for _, group := range groups {
		var start int
		if dst, start = beginCell(room.For(dst, usualCellBytes)); group >= 0 {
			dst = endCell(a.Encode(dst, group), start)
		}
	}
	return dst
}

func appendKeys(dst []byte, keys *keytable.Table, ids []int32) []byte {
	for _, id := range ids {
		dst = column.AppendCell(room.For(dst, usualCellBytes), keys.Key(id))
	}
	return dst
}

// encodeGroups makes b hold the groups: their keys, some columns for the caller to fill, and their states.
func encodeGroups(b *block, keys *keytable.Table, all accumulators, groups []int32, further int) {
	b.reset(1 + further + len(all))
	b.rows = len(groups)
	b.columns[0] = appendKeys(b.columns[0], keys, groups)
	all.encode(b, groups)
}
