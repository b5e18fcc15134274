package topology

import (
	"encoding/binary"

	"aggsvc/column"
)

const (
	// expiriesPerTTL is how often in one TTL the keys are checked, each time rewriting the buckets that lose some.
	expiriesPerTTL = 8
	minTickMillis  = 50
)

// ttls returns, in milliseconds, the TTL of each call, of the key, and the shortest of them. 0 is forever.
func (op *GroupAggregate) ttls() (calls []int64, key, shortest int64) {
	forever := len(op.Calls) == 0 && op.TTL == 0
	if len(op.Calls) == 0 {
		key, shortest = op.TTL.Milliseconds(), op.TTL.Milliseconds()
	}
	for _, call := range op.Calls {
		ttl := call.TTL.Milliseconds()
		if ttl == 0 {
			ttl = op.TTL.Milliseconds()
		}
		if ttl > 0 && (shortest == 0 || ttl < shortest) {
			shortest = ttl
		}
		calls, key, forever = append(calls, ttl), max(key, ttl), forever || ttl == 0
	}
	if forever {
		key = 0
	}
	return calls, key, shortest
}

func (g *globalGroups) tickMillis() int64 {
	if g.shortest == 0 {
		return 0
	}
	return max(g.shortest/expiriesPerTTL, minTickMillis)
}

// stamp notes when g.groups got their rows, and first frees what had expired by then.
// It goes by the clocks in the log, so a replay frees the same.
func (g *globalGroups) stamp(table *groupTable, clocks []byte) {
	table.lastRow = append(table.lastRow, make([]int64, table.keys.Len()-len(table.lastRow))...)
	cells := column.NewReader(clocks)
	for _, group := range g.groups {
		clock, size := binary.Varint(cells.Cell())
		if size <= 0 {
			clock = g.task.moment.Now // written before the query had a TTL
		}
		if table.states[group].live && clock-table.lastRow[group] >= g.shortest {
			g.free(table, group, clock)
		}
		table.lastRow[group] = max(table.lastRow[group], clock)
	}
}

// free clears what has expired of one group.
func (g *globalGroups) free(table *groupTable, group int32, now int64) {
	quiet := now - table.lastRow[group]
	if g.keyTTL > 0 && quiet >= g.keyTTL {
		table.accumulators.clear(group)
		table.states[group].live = false
		return
	}
	for i, ttl := range g.callTTLs {
		if ttl > 0 && quiet >= ttl {
			table.accumulators[i].Clear(group)
		}
	}
}

// expire frees what has expired of every group, and reports whether there was any.
func (g *globalGroups) expire(table *groupTable, now int64) (freed bool) {
	for i, state := range table.states {
		group := int32(i)
		if !state.live || now-table.lastRow[group] < g.shortest {
			continue
		}
		whole := g.keyTTL > 0 && now-table.lastRow[group] >= g.keyTTL
		if whole {
			g.task.progress.Counts.Expired++
		} else if !g.holdsExpired(table, group, now) {
			continue
		} else if g.spec.Retracts {
			g.noteChanged(table, []int32{group}) // or its next retraction would not match what was sent
		}
		g.free(table, group, now)
		freed = true
	}
	g.sendChanged(table)
	return freed
}

func (g *globalGroups) holdsExpired(table *groupTable, group int32, now int64) bool {
	merger := &g.task.merger
	for i, ttl := range g.callTTLs {
		if ttl > 0 && now-table.lastRow[group] >= ttl {
			if merger.scratch = table.accumulators[i].Encode(merger.scratch[:0], group); len(merger.scratch) > 0 {
				return true
			}
		}
	}
	return false
}
