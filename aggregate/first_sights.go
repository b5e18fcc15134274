package aggregate

import (
	"bytes"
	"slices"

	"aggsvc/column"
)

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
