package aggregate

import "aggsvc/column"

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
