package aggregate

import (
	"bytes"
	"encoding/binary"
	"slices"

	"aggsvc/column"
)

// keptRow is a row that an accumulator keeps whole. The state of a group of them is
//
//	uvarint n | n × (cell rank | cell order | cell value)
type keptRow struct {
	rank  []byte // sort keys; empty when rows are only in the order of events
	order []byte // the order key; empty unless the function is Ordered
	value []byte // encoded values
}

func (r keptRow) encode(dst []byte) []byte {
	return column.AppendCell(column.AppendCell(column.AppendCell(dst, r.rank), r.order), r.value)
}

func readKeptRow(r *column.Reader) keptRow { return keptRow{r.Cell(), r.Cell(), r.Cell()} }

// appendRowCount starts a group's state, unless the group is empty.
func appendRowCount(dst []byte, n int) []byte {
	if n == 0 {
		return dst
	}
	return binary.AppendUvarint(dst, uint64(n))
}

// mergeRows gives each row of a state to keep.
func mergeRows(group int32, state *column.Reader, keep func(group int32, row keptRow)) {
	for n := state.Count(); n > 0; n-- {
		row := readKeptRow(state)
		if state.Err() != nil {
			return
		}
		keep(group, row)
	}
}

func sortByEvent(rows []keptRow) {
	slices.SortFunc(rows, func(a, b keptRow) int {
		if c := bytes.Compare(a.order, b.order); c != 0 {
			return c
		}
		return bytes.Compare(a.value, b.value)
	})
}

// list keeps every value, and sorts them for the result.
type list struct {
	rows      runs[byte] // by group
	counts    perGroup[int]
	skipNulls bool
	finish    func(rows []keptRow, out *column.Vector) error

	value, row []byte
	sorted     []keptRow
}

func (l *list) Grow(groups int) {
	l.rows.Grow(groups)
	l.counts.Grow(groups)
}

func (l *list) Add(groups []int32, args []*column.Vector) {
	for i, group := range groups {
		if group >= 0 && (!l.skipNulls || !args[0].Nulls[i]) {
			l.value = args[0].AppendValue(l.value[:0], i)
			l.keep(group, keptRow{order: args[1].Bytes(i), value: l.value})
		}
	}
}

func (l *list) keep(group int32, row keptRow) {
	l.row = row.encode(l.row[:0])
	l.rows.extend(group, l.row...)
	l.counts.states[group]++
}

func (l *list) Encode(dst []byte, group int32) []byte {
	return append(appendRowCount(dst, l.counts.states[group]), l.rows.get(group)...)
}

func (l *list) Merge(group int32, state *column.Reader) { mergeRows(group, state, l.keep) }

func (l *list) Result(group int32, out *column.Vector) error {
	switch count := l.counts.states[group]; {
	case count == 0:
		return appendNull(out, nil)
	case count > maxResultElements:
		return appendNull(out, errResultTooLarge)
	}
	size := 0
	l.sorted = l.sorted[:0]
	for r := column.NewReader(l.rows.get(group)); r.Len() > 0; {
		row := readKeptRow(&r)
		l.sorted, size = append(l.sorted, row), size+len(row.value)
	}
	defer clear(l.sorted) // or it would pin an arena that has been outgrown
	if size > maxResultBytes {
		return appendNull(out, errResultTooLarge)
	}
	sortByEvent(l.sorted)
	return l.finish(l.sorted, out)
}

func (l *list) Clear(group int32) {
	l.rows.Clear(group)
	l.counts.Clear(group)
}

func (l *list) Reset() {
	l.rows.Reset()
	l.counts.Reset()
}

func (l *list) Size() int { return l.rows.Size() + l.counts.Size() + bytesOf(l.sorted) }

func joinedBy(separator string) func([]keptRow, *column.Vector) error {
	return func(rows []keptRow, out *column.Vector) error {
		if len(rows)*len(separator) > maxResultBytes {
			return appendNull(out, errResultTooLarge)
		}
		text := column.Vector{Type: out.Type, Offsets: []int32{0}}
		for i, row := range rows {
			if text.Reset(); !readRow(row.value, &text) {
				return abandon(out, out.Len(), column.ErrCorrupt)
			}
			if i > 0 {
				out.Data = append(out.Data, separator...)
			}
			out.Data = append(out.Data, text.Data...)
		}
		out.EndBytes()
		return nil
	}
}

func arrayOfValues(rows []keptRow, out *column.Vector) error {
	for _, row := range rows {
		if !readRow(row.value, out.Children...) {
			return abandon(out, out.Len(), column.ErrCorrupt)
		}
	}
	out.EndNested()
	return nil
}

// firstSights is an Ordered function over distinct rows. It keeps the least order key of each.
type firstSights struct {
	set    multiset
	orders runs[byte] // by element
	folder folder

	value  []byte
	listed []keptRow
}

func (s *firstSights) Grow(groups int) { s.set.Grow(groups) }

func (s *firstSights) Add(groups []int32, args []*column.Vector) {
	values, orders := args[:len(args)-1], args[len(args)-1]
	for i, group := range groups {
		if group >= 0 {
			s.value = column.AppendRow(s.value[:0], values, i)
			s.keep(group, keptRow{order: orders.Bytes(i), value: s.value})
		}
	}
}

func (s *firstSights) keep(group int32, row keptRow) {
	id := s.set.add(group, row.value, 1)
	s.orders.Grow(int(id) + 1)
	if s.set.elements[id].count == 1 || bytes.Compare(row.order, s.orders.get(id)) < 0 {
		s.orders.set(id, row.order)
	}
}

func (s *firstSights) rowsOf(group int32) []keptRow {
	s.listed = s.listed[:0]
	for id := range s.set.counted(group) {
		s.listed = append(s.listed, keptRow{order: s.orders.get(id), value: s.set.keys.Key(id)})
	}
	return s.listed
}

func (s *firstSights) Encode(dst []byte, group int32) []byte {
	dst = appendRowCount(dst, s.set.present(group))
	for _, row := range slices.Backward(s.rowsOf(group)) { // oldest first, so that a restored group has the same bytes
		dst = row.encode(dst)
	}
	return dst
}

func (s *firstSights) Merge(group int32, state *column.Reader) { mergeRows(group, state, s.keep) }

func (s *firstSights) Result(group int32, out *column.Vector) error {
	rows := s.rowsOf(group)
	sortByEvent(rows)
	s.folder.begin()
	for _, row := range rows {
		s.folder.add(row.value, row.order)
	}
	return s.folder.finish(out)
}

func (s *firstSights) Clear(group int32) { s.set.Clear(group) }

func (s *firstSights) Reset() {
	s.set.Reset()
	s.orders.Reset()
}

func (s *firstSights) Size() int {
	return s.set.Size() + s.orders.Size() + s.folder.inner.Size() + bytesOf(s.listed)
}
