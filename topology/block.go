package topology

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"aggsvc/column"
	"aggsvc/internal/room"
)

// block is a run of partial results or rows, a column at a time. It is what
// frames carry and piles store:
//
//	uvarint rows | uvarint columns | for each column: cell(a cell for each row)
//
// A cell is a uvarint length and that many bytes, so a block can be split by
// key without knowing its operator. Column 0 holds the keys.
type block struct {
	rows    int
	columns [][]byte
}

// decode points the block at encoded bytes, which must have that many columns.
func (b *block) decode(data []byte) error {
	r := column.NewReader(data)
	b.rows = r.Count()
	b.columns = b.columns[:0]
	for range r.Count() {
		b.columns = append(b.columns, r.Cell())
	}
	if r.Err() != nil || r.Len() > 0 || len(b.columns) == 0 {
		*b = block{}
		return column.ErrCorrupt
	}
	return nil
}

// reset empties a block that is being built, and gives it that many columns.
func (b *block) reset(columns int) {
	b.rows, b.columns = 0, resized(b.columns, columns)
	for i := range b.columns {
		b.columns[i] = b.columns[i][:0]
	}
}

func (b *block) addCell(position int, cell []byte) {
	b.columns[position] = column.AppendCell(room.For(b.columns[position], len(cell)+1), cell)
}

func (b *block) size() int {
	size := uvarintSize(b.rows) + uvarintSize(len(b.columns))
	for _, c := range b.columns {
		size += uvarintSize(len(c)) + len(c)
	}
	return size
}

// appendAsCell appends the encoded block after its length, to a buffer that it may trade for a larger one.
func (b *block) appendAsCell(dst []byte) []byte {
	size := b.size()
	dst = binary.AppendUvarint(room.Trade(dst, size+binary.MaxVarintLen32), uint64(size))
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(b.rows)), uint64(len(b.columns)))
	for _, c := range b.columns {
		dst = column.AppendCell(dst, c)
	}
	return dst
}

// usualCellBytes is the room to make before appending a cell of unknown size.
const usualCellBytes = 64

// beginCell leaves room for the length of a cell that the caller appends and ends with endCell.
func beginCell(dst []byte) (_ []byte, start int) { return append(dst, 0), len(dst) + 1 }

func endCell(dst []byte, start int) []byte {
	size := len(dst) - start
	if size < 0x80 {
		dst[start-1] = byte(size)
		return dst
	}
	return slices.Replace(dst, start-1, start, binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64), uint64(size))...)
}

func uvarintSize(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

func errColumns(got, want int) error {
	return fmt.Errorf("%w: a block has %d columns where its operator has %d", column.ErrCorrupt, got, want)
}
