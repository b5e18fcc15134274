package topology

import (
	"aggsvc/aggregate"
	"aggsvc/column"
	"aggsvc/internal/keytable"
	"aggsvc/internal/room"
)

// merger reads encoded states into accumulators. It remembers the first corrupt one.
type merger struct {
	cells, state column.Reader
	scratch      []byte
	lookups      [64]keytable.Lookup
}

func (m *merger) err() error {
	if err := m.cells.Err(); err != nil {
		return err
	}
	return m.state.Err()
}

// mergeAll merges a block's last columns into the groups. A negative group skips its row.
func (m *merger) mergeAll(all accumulators, b *block, groups []int32) {
	for i, states := range b.columns[len(b.columns)-len(all):] {
		m.merge(all[i], states, groups)
	}
}

func (m *merger) merge(a aggregate.Accumulator, states []byte, groups []int32) {
	m.each(states, groups, a.Merge)
}

func (m *merger) subtract(a aggregate.Accumulator, states []byte, groups []int32) {
	m.each(states, groups, a.(aggregate.Invertible).Subtract)
}

func (m *merger) each(states []byte, groups []int32, apply func(int32, *column.Reader)) {
	m.cells.Reset(states)
	for _, group := range groups {
		if cell := m.cells.Cell(); len(cell) > 0 && group >= 0 {
			m.state.Reset(cell)
			apply(group, &m.state)
		}
	}
}

// copy merges groups of one accumulator into the same groups of another.
func (m *merger) copy(to, from aggregate.Accumulator, groups []int32) {
	m.scratch = appendStates(m.scratch[:0], from, groups)
	m.merge(to, m.scratch, groups)
}

// absorb moves one group's state into another.
func (m *merger) absorb(all accumulators, into, from int32) {
	for _, a := range all {
		m.scratch = appendStates(m.scratch[:0], a, []int32{from})
		m.merge(a, m.scratch, []int32{into})
		a.Clear(from)
	}
}

// intern appends the id of each of a block's keys to ids.
func (m *merger) intern(ids []int32, keys *keytable.Table, b *block) []int32 {
	m.cells.Reset(b.columns[0])
	ids = room.For(ids, b.rows)
	for left := b.rows; left > 0; left -= len(m.lookups) {
		lookups := m.lookups[:min(left, len(m.lookups))]
		for i := range lookups {
			lookups[i].Key = m.cells.Cell()
		}
		keys.InternAll(lookups)
		for i := range lookups {
			ids = append(ids, lookups[i].ID)
		}
	}
	clear(m.lookups[:min(b.rows, len(m.lookups))])
	return ids
}

// find is as intern, but gives -1 for a key that is not in the table.
func (m *merger) find(ids []int32, keys *keytable.Table, b *block) []int32 {
	m.cells.Reset(b.columns[0])
	for range b.rows {
		ids = append(ids, keys.Find(0, m.cells.Cell()))
	}
	return ids
}
