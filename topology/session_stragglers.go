package topology

import (
	"bytes"
	"slices"

	"aggsvc/column"
	"aggsvc/windows"
)

// straggler is one row of a stragglerPile.
type straggler struct {
	stamp stamp
	span  windows.Session
	late  Output
	cells [][]byte
}

// judgeStragglers applies, or finds late, those whose stamps every sender has reached. It returns the least watermark of the others.
func (g *globalSessions) judgeStragglers(table *sessionCache, b *bucket) (due int64) {
	t := g.task
	pile := b.find(pileID{kind: stragglerPile})
	if pile == nil {
		return windows.Forever
	}
	all := g.readStragglers(pile)
	ready := slices.IndexFunc(all, func(s straggler) bool {
		return s.stamp.compare(t.frontier) > 0 && t.frontier.watermark != windows.Forever
	})
	if ready < 0 {
		ready, due = len(all), windows.Forever
	} else if due = all[ready].stamp.watermark; ready == 0 && !pile.isFragmented() {
		return due
	}
	for _, s := range all[:ready] {
		key := table.keys.Intern(0, s.cells[0])
		if table.fetch(nil); table.wouldBeClosed(key, s.span, g.expiry(s.stamp.watermark)) {
			g.rejectStraggler(s)
			continue
		}
		g.build(slices.Delete(s.cells, sessionRecordColumn, sessionRecordColumn+1))
		g.apply(table, &g.built)
		t.shelf.add(b, pileID{kind: logPile}, &g.built)
		b.applied = b.find(pileID{kind: logPile}).size
	}
	t.shelf.drop(pile)
	for _, s := range all[ready:] {
		g.build(s.cells)
		t.shelf.add(b, pile.pileID, &g.built)
	}
	return due
}

func (g *globalSessions) build(cells [][]byte) {
	g.built.reset(len(cells))
	g.built.rows = 1
	for i, cell := range cells {
		g.built.addCell(i, cell)
	}
}

func (g *globalSessions) rejectStraggler(s straggler) {
	t := g.task
	t.out.reject(t.job.LateTopic(), s.late)
	if t.stage.Inputs[s.stamp.Input].Source != nil {
		t.progress.Counts.Late++
		t.progress.Counts.Used-- // as its source task counted it
	}
}

// readStragglers returns a pile's rows in the order of their stamps, and of their arrival within one.
func (g *globalSessions) readStragglers(p *pile) (all []straggler) {
	t := g.task
	for content := range t.shelf.blocks(p, 0, g.columns(stragglerPile)) {
		readers := make([]column.Reader, len(content.columns))
		for i, cells := range content.columns {
			readers[i] = column.NewReader(bytes.Clone(cells))
		}
		for range content.rows {
			var s straggler
			spans := readers[sessionSpanColumn]
			s.span, s.stamp.watermark = readSpan(&spans)
			for i := range readers {
				s.cells = append(s.cells, readers[i].Cell())
			}
			r := column.NewReader(s.cells[sessionRecordColumn])
			s.stamp.Sender = Sender{readSmall(&r), readSmall(&r)}
			s.late = Output{Key: readNullable(&r), Value: readNullable(&r), Headers: readNullable(&r)}
			if r.Err() != nil || spans.Err() != nil || s.stamp.Input >= len(t.stage.Inputs) {
				t.merger.cells.Fail()
				return nil
			}
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b straggler) int { return a.stamp.compare(b.stamp) })
	return all
}
