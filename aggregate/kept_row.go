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
