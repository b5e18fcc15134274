package topology

import (
	"encoding/binary"
	"slices"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/keytable"
)

// groupingInput evaluates what an aggregating operator needs of its rows, and feeds its calls.
type groupingInput struct {
	exchange   *exchange
	calls      []Call
	keyCount   int
	timed      bool
	ownTime    bool        // the operator's time is each row's own, not its window's
	projection *projection // keys; each call's arguments and filter; the time, if any

	// Of the batch at work:

	rows     rows
	keys     []*column.Vector
	time     *column.Vector
	times    []int64
	millis   millis
	key      []byte
	lookups  []keytable.Lookup
	order    *column.Vector // nil unless some call is Ordered
	args     []*column.Vector
	filtered []int32
	// added is an upper bound on the bytes that rows have added to accumulators since it was last zeroed.
	added int
}

func newGroupingInput(x *exchange, keys []*expr.Expr, calls []Call, time *expr.Expr) *groupingInput {
	g := &groupingInput{exchange: x, calls: calls, keyCount: len(keys), timed: time != nil}
	op, windowed := x.spec.To.Operator.(*WindowAggregate)
	g.ownTime = g.timed && (!windowed || op.Assigner.Span() > 1)
	expressions := slices.Clone(keys)
	for _, call := range calls {
		expressions = append(expressions, call.Args...)
		if call.Filter != nil {
			expressions = append(expressions, call.Filter)
		}
		if call.Function.Ordered {
			g.order = column.NewVector(column.Of(column.Bytes))
		}
	}
	if time != nil {
		expressions = append(expressions, time)
	}
	g.projection = newProjection(x.flow, expressions)
	return g
}

// load makes the rows the batch at work, less those that fail.
func (g *groupingInput) load(in rows) rows {
	in = g.projection.apply(in)
	if g.timed {
		in, g.time = splitLast(in)
		g.times = g.millis.of(g.time)
	}
	g.rows, g.keys = in, in.Columns[:g.keyCount]
	g.added += 32 * in.Rows
	for _, v := range in.Columns {
		g.added += 8*in.Rows + len(v.Data)
	}
	if g.order != nil {
		g.loadOrder()
	}
	return in
}

// loadOrder gives each row bytes that sort by time, then input, partition and offset.
func (g *groupingInput) loadOrder() {
	g.order.Reset()
	for row, origin := range g.rows.origins {
		time, partition, offset := g.exchange.flow.judge.place(origin)
		if g.ownTime {
			time = g.times[row]
		}
		key := binary.BigEndian.AppendUint64(g.order.Data, uint64(time)^1<<63)
		key = binary.BigEndian.AppendUint32(key, uint32(g.exchange.sender.Input)<<20|uint32(partition))
		g.order.Data = binary.BigEndian.AppendUint64(key, uint64(offset))
		g.order.EndBytes()
	}
}

// hasTime reports whether a row has a time, and dead-letters it if not.
func (g *groupingInput) hasTime(row int) bool {
	if g.time.Nulls[row] {
		g.exchange.flow.judge.dead(g.rows.origins[row], errNoEventTime)
	}
	return !g.time.Nulls[row]
}

// intern replaces each row's scope with the id of its key in that scope. A negative one gives -1.
func (g *groupingInput) intern(keys *keytable.Table, scopes []int32) {
	g.lookups, g.key = resized(g.lookups, len(scopes)), g.key[:0]
	for row, scope := range scopes {
		start := len(g.key)
		g.key = column.AppendRow(g.key, g.keys, row)
		g.lookups[row].Scope, g.lookups[row].Key = scope, g.key[start:]
	}
	keys.InternAll(g.lookups)
	for row := range scopes {
		scopes[row] = g.lookups[row].ID
	}
}

// feed adds each row of the batch to its group, if that is not negative.
func (g *groupingInput) feed(all accumulators, groups []int32) {
	columns := g.rows.Columns[g.keyCount:]
	for i, call := range g.calls {
		g.args, columns = append(g.args[:0], columns[:len(call.Args)]...), columns[len(call.Args):]
		if call.Function.Ordered {
			g.args = append(g.args, g.order)
		}
		chosen := groups
		if call.Filter != nil {
			g.filtered = resized(g.filtered, len(groups))
			for row, passes := range columns[0].Ints {
				g.filtered[row] = groups[row] | int32(passes-1)
			}
			chosen, columns = g.filtered, columns[1:]
		}
		all[i].Add(chosen, g.args)
	}
}
