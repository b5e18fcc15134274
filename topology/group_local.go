package topology

import (
	"encoding/binary"
	"slices"

	"aggsvc/aggregate"
)

// A GroupAggregate's blocks have the columns
//
//	key | varint wall clock at the key's last row, or nothing without a TTL | a state for each call
//
// and, when its input has retractions, a last state that counts the key's rows.
const groupClockColumn = 1

// storedCalls returns the calls that a GroupAggregate keeps state for.
func (op *GroupAggregate) storedCalls() []Call {
	if !op.Retracted {
		return op.Calls
	}
	builtins := aggregate.Builtins()
	count, err := builtins[slices.IndexFunc(builtins, func(d aggregate.Definition) bool { return d.Name == "COUNT" })].Bind(nil)
	if err != nil {
		panic(err)
	}
	return append(slices.Clone(op.Calls), Call{Function: count})
}

// localGroups aggregates a mini-batch by key. Retractions are aggregated apart, and subtracted at the end.
type localGroups struct {
	partials
	retractions accumulators
	retracted   []int32
	merger      merger
	expires     bool
	clock       []byte
}

func newLocalGroups(x *exchange, op *GroupAggregate) *localGroups {
	calls := op.storedCalls()
	_, _, shortest := op.ttls()
	l := &localGroups{
		partials: partials{input: newGroupingInput(x, op.Keys, calls, nil), accumulators: newAccumulators(calls)},
		expires:  shortest > 0,
	}
	if op.Retracted {
		l.retractions = newAccumulators(calls)
	}
	return l
}

func (l *localGroups) add(in rows) {
	in = l.input.load(in)
	flow := l.input.exchange.flow
	l.groups = zeroed(l.groups, in.Rows)
	l.input.intern(&l.keys, l.groups)
	for _, origin := range in.origins {
		flow.fates[origin] |= used
	}
	l.accumulators.grow(l.keys.Len())
	l.retractions.grow(l.keys.Len())
	if in.retracted != nil {
		l.retracted = resized(l.retracted, in.Rows)
		for row, retracted := range in.retracted {
			if l.retracted[row] = -1; retracted {
				l.retracted[row], l.groups[row] = l.groups[row], -1
			}
		}
		l.input.feed(l.retractions, l.retracted)
	}
	l.input.feed(l.accumulators, l.groups)
	if l.expires {
		l.clock = binary.AppendVarint(l.clock[:0], flow.context.Now)
	}
}

func (l *localGroups) drain(send func(int, pileID, *block)) {
	l.drainGroups(1, func(partition, _ int, groups []int32) {
		for i, retractions := range l.retractions {
			l.merger.scratch = appendStates(l.merger.scratch[:0], retractions, groups)
			l.merger.subtract(l.accumulators[i], l.merger.scratch, groups)
		}
		encodeGroups(&l.block, &l.keys, l.accumulators, groups, 1)
		for range groups {
			l.block.addCell(groupClockColumn, l.clock)
		}
		send(partition, pileID{kind: logPile}, &l.block)
	})
	l.retractions.reset()
}

func (l *localGroups) closes(_, _ int64) bool { return false }
