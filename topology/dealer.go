package topology

import (
	"aggsvc/column"
)

// dealer splits blocks by the hashes of their keys.
type dealer struct {
	classes []int32
	starts  []int32 // where each cell starts, a column after another, with each column's end
	grouper grouper
	part    block
}

// deal gives the rows of each class, which is less than count, as a block that is valid during the call.
func (d *dealer) deal(b *block, count int, classOf func(keyHash) int32, give func(class int, part *block)) error {
	var r column.Reader
	d.classes, d.starts = resized(d.classes, b.rows), resized(d.starts, len(b.columns)*(b.rows+1))
	for position, cells := range b.columns {
		r.Reset(cells)
		starts := d.starts[position*(b.rows+1):]
		starts[0] = 0
		for row := range b.rows {
			if cell := r.Cell(); position == 0 {
				d.classes[row] = classOf(hashOf(cell))
			}
			starts[row+1] = int32(len(cells) - r.Len())
		}
	}
	if err := r.Err(); err != nil {
		return err
	}
	d.grouper.group(d.classes, count)
	for class := range count {
		rows := d.grouper.of(class)
		if len(rows) == 0 {
			continue
		}
		d.part.reset(len(b.columns))
		d.part.rows = len(rows)
		for position, cells := range b.columns {
			starts, part := d.starts[position*(b.rows+1):], d.part.columns[position]
			for _, row := range rows {
				part = append(part, cells[starts[row]:starts[row+1]]...)
			}
			d.part.columns[position] = part
		}
		give(class, &d.part)
	}
	return nil
}

// grouper orders items by a small number, stably, in linear time.
type grouper struct {
	items  []int32
	starts []int32
}

// group sorts the positions in classes by their value, which is less than count.
func (g *grouper) group(classes []int32, count int) {
	g.starts = zeroed(g.starts, count+2)
	for _, class := range classes {
		g.starts[class+2]++
	}
	for i := 2; i < len(g.starts); i++ {
		g.starts[i] += g.starts[i-1]
	}
	g.items = resized(g.items, len(classes))
	for item, class := range classes {
		g.items[g.starts[class+1]] = int32(item)
		g.starts[class+1]++
	}
}

// of returns the positions that have one value.
func (g *grouper) of(class int) []int32 { return g.items[g.starts[class]:g.starts[class+1]] }
