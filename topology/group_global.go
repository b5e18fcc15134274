package topology

import (
	"encoding/binary"
	"slices"

	"aggsvc/column"
	"aggsvc/internal/keytable"
	"aggsvc/windows"
)

// groupsPerStep is about how many changed keys are sent between pauses.
const groupsPerStep = 16 * batchRows

// globalGroups applies a bucket's log to its groups, and sends those that changed.
type globalGroups struct {
	task             *stageTask
	spec             *GroupAggregate
	calls            []Call
	callTTLs         []int64
	keyTTL, shortest int64

	groups, changed []int32
	kept            []int32
	before          oldRows
	rowCount        *column.Vector
	built           block
}

// groupTable is a bucket's applied log, merged.
type groupTable struct {
	keys         keytable.Table
	accumulators accumulators
	states       []groupState
	// lastRow is the wall clock at each key's last row; empty without a TTL.
	lastRow []int64
}

type groupState struct{ live, changed bool }

func (g *groupTable) size() int {
	return g.keys.Size() + g.accumulators.size() + 2*cap(g.states) + 8*cap(g.lastRow)
}

// oldRows are the results that the changed groups had, in the same order.
type oldRows struct {
	columns []*column.Vector
	// sent says that there was such a row, and that it did not fail.
	sent []bool
}

func newGlobalGroups(t *stageTask, spec *GroupAggregate) *globalGroups {
	g := &globalGroups{task: t, spec: spec, calls: spec.storedCalls(), rowCount: column.NewVector(column.Of(column.BigInt))}
	g.callTTLs, g.keyTTL, g.shortest = spec.ttls()
	for _, call := range spec.Calls {
		g.before.columns = append(g.before.columns, column.NewVector(call.Function.Result))
	}
	return g
}

func (g *globalGroups) fields() []column.Field { return g.spec.fields() }

func (g *globalGroups) columns(kind pileKind) int {
	if kind != logPile {
		return 0
	}
	return 2 + len(g.calls)
}

func (g *globalGroups) arrived(*pile, *block) {}

func (g *globalGroups) visit(b *bucket) int64 {
	t := g.task
	log := b.find(pileID{kind: logPile})
	if log == nil || b.applied == log.size && t.position.tick == 0 {
		return windows.Forever
	}
	table := g.load(log)
	b.cache = table
	t.results.begin(untimed, !g.spec.Retracts)
	for content, end := range t.shelf.blocks(log, b.applied, g.columns(logPile)) {
		g.apply(table, content, true)
		if len(g.changed) >= groupsPerStep || end == log.size {
			b.applied = end
			t.pause(g.sendChanged(table))
		}
	}
	expired := t.position.tick != 0 && g.expire(table, t.position.tick)
	if expired || t.isOvergrown(log) {
		g.consolidate(table, log)
		if expired || g.spec.Retracted {
			b.cache = nil // it has room for what is gone
		}
	}
	return windows.Forever
}

// load returns the groups as the applied part of the log leaves them.
func (g *globalGroups) load(log *pile) *groupTable {
	if table, cached := log.bucket.cache.(*groupTable); cached {
		return table
	}
	table := &groupTable{accumulators: newAccumulators(g.calls)}
	for content, end := range g.task.shelf.blocks(log, 0, g.columns(logPile)) {
		if end > log.bucket.applied {
			break
		}
		g.apply(table, content, false)
	}
	return table
}

// apply merges a block. If it is new, the groups that it changes are noted first.
func (g *globalGroups) apply(table *groupTable, content *block, isNew bool) {
	merger := &g.task.merger
	g.groups = merger.intern(g.groups[:0], &table.keys, content)
	table.accumulators.grow(table.keys.Len())
	table.states = append(table.states, make([]groupState, table.keys.Len()-len(table.states))...)
	if isNew {
		g.noteChanged(table, g.groups)
	}
	if g.shortest > 0 {
		g.stamp(table, content.columns[groupClockColumn])
	}
	merger.mergeAll(table.accumulators, content, g.groups)
	for _, group := range g.groups {
		table.states[group].live = !g.spec.Retracted || g.hasRows(table, group)
	}
	g.task.work += content.rows
}

// hasRows reports whether a group has had more rows than retractions, and empties it if not.
func (g *globalGroups) hasRows(table *groupTable, group int32) bool {
	g.rowCount.Reset()
	if lastOf(table.accumulators).Result(group, g.rowCount) == nil && g.rowCount.Ints[0] > 0 {
		return true
	}
	table.accumulators.clear(group)
	return false
}

func (g *globalGroups) noteChanged(table *groupTable, groups []int32) {
	first := len(g.changed)
	for _, group := range groups {
		if state := &table.states[group]; !state.changed {
			state.changed = true
			g.changed, g.before.sent = append(g.changed, group), append(g.before.sent, state.live)
		}
	}
	if !g.spec.Retracts {
		return
	}
	for i, old := range g.before.columns {
		for at := first; at < len(g.changed); at++ {
			if table.accumulators[i].Result(g.changed[at], old) != nil {
				g.before.sent[at] = false
			}
		}
	}
}

// sendChanged sends each changed group's row, after the retraction of its old one, and returns how many there were.
func (g *globalGroups) sendChanged(table *groupTable) int {
	out, count := g.task.results, len(g.changed)
	for from := 0; from < count; from += batchRows {
		g.kept = g.kept[:0]
		for at := from; at < min(from+batchRows, count); at++ {
			group := g.changed[at]
			state := &table.states[group]
			if g.before.sent[at] && (g.spec.Retracts || !state.live) {
				g.retract(table.keys.Key(group), at)
			}
			if state.changed = false; state.live {
				g.kept = append(g.kept, group)
			}
		}
		g.send(out, table, g.kept)
		// A later batch may hold these keys again, and steps take a batch's retractions first.
		out.flush()
	}
	g.changed, g.before.sent = g.changed[:0], g.before.sent[:0]
	column.Truncate(g.before.columns, 0)
	return count
}

func (g *globalGroups) retract(key []byte, at int) {
	out := g.task.results
	out.addKey(key, len(g.spec.Keys))
	for i, v := range out.columns[len(g.spec.Keys):] {
		if g.spec.Retracts {
			v.AppendFrom(g.before.columns[i], at)
		} else {
			v.AppendNull()
		}
	}
	out.end(0, true)
}

func (g *globalGroups) send(out *results, table *groupTable, groups []int32) {
	out.addGroups(&table.keys, groups, len(g.spec.Keys), table.accumulators[:len(g.spec.Calls)], groups)
	for range groups {
		out.end(0, false)
	}
}

// consolidate replaces the log with the live groups.
func (g *globalGroups) consolidate(table *groupTable, log *pile) {
	g.groups = slices.DeleteFunc(sequence(g.groups, len(table.states)), func(group int32) bool { return !table.states[group].live })
	if len(g.groups) == 0 {
		log.bucket.applied = 0
		g.task.shelf.drop(log)
		return
	}
	encodeGroups(&g.built, &table.keys, table.accumulators, g.groups, 1)
	var clock []byte
	for _, group := range g.groups {
		if g.shortest > 0 {
			clock = binary.AppendVarint(clock[:0], table.lastRow[group])
		}
		g.built.addCell(groupClockColumn, clock)
	}
	g.task.shelf.replace(log, &g.built)
	log.bucket.applied = log.size
	g.task.work += len(g.groups)
}

func (g *globalGroups) inspect(b *bucket, key []byte, out *results) {
	log := b.find(pileID{kind: logPile})
	if log == nil {
		return
	}
	table := g.load(log)
	if group := table.keys.Find(0, key); group >= 0 && table.states[group].live {
		g.send(out, table, []int32{group})
	}
}
