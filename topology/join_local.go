package topology

import (
	"encoding/binary"
	"slices"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// A Join's blocks have the columns
//
//	key | varints: active less the pile's slice, active less the row's time; then 1 if it cannot match | the row
//
// A row is active from its own time or, if that is behind its partition's
// watermark, from just after the watermark. So no row is ever behind the stage's.
const (
	joinTimesColumn = 1
	joinRowColumn   = 2
	joinColumns     = 3

	// maxJoinBlockBytes keeps a hot key's rows in blocks that can be read one at a time.
	maxJoinBlockBytes = 256 << 10
)

// pileMillis is the length of time whose rows share a pile. A window join has a pile for each window.
func (j *Join) pileMillis() int64 {
	if j.Span() == 0 {
		return 1
	}
	return max(j.Span()/4, 1000)
}

// keepsUnmatched reports whether a side's rows count even when nothing matches them.
func (j *Join) keepsUnmatched(side int) bool {
	if side == 0 {
		return j.Kind == LeftJoin || j.Kind == FullJoin || j.Kind == AntiJoin
	}
	return j.Kind == RightJoin || j.Kind == FullJoin
}

// localJoin sends one side's rows to the partitions of their keys.
type localJoin struct {
	exchange   *exchange
	spec       *Join
	keyCount   int
	projection *projection // keys, columns, time
	millis     millis
	key        []byte

	blocks []*joinBlock // the first count are in use
	count  int
	// filling has, for each slice, the block that takes rows for each partition.
	filling     map[int64][]*joinBlock
	rows, bytes int
}

type joinBlock struct {
	block
	partition int
	slice     int64
}

func newLocalJoin(x *exchange, op *Join) *localJoin {
	side := op.Sides[x.spec.Side]
	expressions := append(slices.Concat(side.Keys, side.Columns), side.Time)
	return &localJoin{
		exchange: x, spec: op, keyCount: len(side.Keys),
		projection: newProjection(x.flow, expressions), filling: map[int64][]*joinBlock{},
	}
}

func (l *localJoin) add(in rows) {
	x := l.exchange
	in, times := splitLast(l.projection.apply(in))
	keys, columns := in.Columns[:l.keyCount], in.Columns[l.keyCount:]
	before, span, width := x.watermarksBefore(in), l.spec.Span(), l.spec.pileMillis()
	var slice int64
	var filling []*joinBlock
	for row, t := range l.millis.of(times) {
		origin, matchless := in.origins[row], hasNull(keys, row)
		switch {
		case times.Nulls[row]:
			x.flow.judge.dead(origin, errNoEventTime)
			continue
		case t+span <= before[row]:
			x.flow.fates[origin] |= missed
			continue
		}
		if x.flow.fates[origin] |= used; matchless && !l.spec.keepsUnmatched(x.spec.Side) {
			continue
		}
		active := max(t, before[row]+1)
		if filling == nil || active < slice || active >= slice+width {
			slice = scalar.FloorDiv(active, width) * width
			filling = l.fillingAt(slice)
		}
		l.key = column.AppendRow(l.key[:0], keys, row)
		b := l.blockFor(filling, hashOf(l.key).partition(len(filling)), slice)
		l.bytes -= len(b.columns[joinRowColumn])
		b.addRow(l.key, active-slice, active-t, matchless, columns, row)
		l.rows, l.bytes = l.rows+1, l.bytes+len(b.columns[joinRowColumn])+len(l.key)+8
	}
	if l.bytes >= maxJoinBlockBytes {
		x.pack()
	}
}

func (b *joinBlock) addRow(key []byte, sinceSlice, sinceTime int64, matchless bool, columns []*column.Vector, row int) {
	b.rows++
	b.addCell(0, key)
	cell, start := beginCell(b.columns[joinTimesColumn])
	if cell = binary.AppendVarint(binary.AppendVarint(cell, sinceSlice), sinceTime); matchless {
		cell = append(cell, 1)
	}
	b.columns[joinTimesColumn] = endCell(cell, start)
	cell, start = beginCell(b.columns[joinRowColumn])
	b.columns[joinRowColumn] = endCell(column.AppendRow(cell, columns, row), start)
}

func (l *localJoin) fillingAt(slice int64) []*joinBlock {
	filling := l.filling[slice]
	if filling == nil {
		filling = make([]*joinBlock, l.exchange.spec.To.Partitions)
		l.filling[slice] = filling
	}
	return filling
}

func (l *localJoin) blockFor(filling []*joinBlock, partition int, slice int64) *joinBlock {
	if b := filling[partition]; b != nil {
		return b
	}
	if l.count == len(l.blocks) {
		l.blocks = append(l.blocks, &joinBlock{})
	}
	b := l.blocks[l.count]
	b.reset(joinColumns)
	b.partition, b.slice, filling[partition] = partition, slice, b
	l.count++
	return b
}

func (l *localJoin) held() (partials, bytes int) { return l.rows, l.bytes }

func (l *localJoin) drain(send func(int, pileID, *block)) {
	for _, b := range l.blocks[:l.count] {
		send(b.partition, pileID{kind: leftPile + pileKind(l.exchange.spec.Side), slice: b.slice}, &b.block)
	}
	l.blocks = l.blocks[:l.count]
	l.count, l.rows, l.bytes = 0, 0, 0
	clear(l.filling)
}

func (l *localJoin) closes(_, _ int64) bool { return true }
