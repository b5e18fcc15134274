package topology

import (
	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// batchRows is how many rows go through the steps at once: few enough to stay in cache.
const batchRows = 1024

// timing says when a windowed row was fired.
type timing uint8

// The timings, in the order in which a sweep fires them.
const (
	untimed timing = iota
	correction
	onTime
	early
)

// rows is a batch on its way through a query's steps. It is valid during the call that gets it.
type rows struct {
	column.Batch
	// origins gives, for each row, the record or operator row that it was made from.
	origins []int32
	// retracted marks rows that take back an earlier one. It is nil when none does.
	retracted []bool
	// upserts says that a row replaces any earlier one with its key, unannounced.
	// A row that is filtered out or fails must then delete that one.
	upserts bool
	timing  timing
}

func (r *rows) isRetracted(row int) bool { return r.retracted != nil && r.retracted[row] }

// receiver is a step at work in one task.
type receiver interface {
	push(rows)
}

// picker makes batches out of some rows of another. Each is valid until the next.
type picker struct {
	columns   []*column.Vector
	origins   []int32
	retracted []bool
	kept      []int32
}

// pick returns the given rows, which may repeat.
func (p *picker) pick(in rows, picked []int32) rows {
	for i, from := range in.Columns {
		if i == len(p.columns) {
			p.columns = append(p.columns, column.NewVector(from.Type))
		}
		p.columns[i].Reset()
		p.columns[i].Gather(from, picked)
	}
	p.origins = column.Gather(p.origins[:0], in.origins, picked)
	in.Batch, in.origins = column.Batch{Columns: p.columns, Rows: len(picked)}, p.origins
	if in.retracted != nil {
		p.retracted = column.Gather(p.retracted[:0], in.retracted, picked)
		in.retracted = p.retracted
	}
	return in
}

// without returns the rows that are not marked. Marked upserts stay, as retractions.
func (p *picker) without(in rows, marked []bool) rows {
	p.kept = p.kept[:0]
	for row, drop := range marked {
		if !drop {
			p.kept = append(p.kept, int32(row))
		}
	}
	switch {
	case len(p.kept) == in.Rows:
		return in
	case !in.upserts:
		return p.pick(in, p.kept)
	}
	p.retracted = p.retracted[:0]
	for row, drop := range marked {
		p.retracted = append(p.retracted, drop || in.isRetracted(row))
	}
	in.retracted = p.retracted
	return in
}

// splitLast takes the last column off the rows.
func splitLast(in rows) (rows, *column.Vector) {
	last := len(in.Columns) - 1
	taken := in.Columns[last]
	in.Columns = in.Columns[:last]
	return in, taken
}

// millis gives timestamps in milliseconds.
type millis []int64

// of returns the times in v, valid until the next call.
func (m *millis) of(v *column.Vector) []int64 {
	ticks := v.Type.TicksPerMilli()
	if ticks == 1 {
		return v.Ints
	}
	*m = (*m)[:0]
	for _, t := range v.Ints {
		*m = append(*m, scalar.FloorDiv(t, ticks))
	}
	return *m
}
