package topology

import (
	"slices"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/windows"
)

// globalJoin joins piles a pair of segments at a time, so neither a hot key nor
// a large window has to fit in memory. It keeps nothing but the rows: whether
// one matched is worked out again when it expires.
//
// A visit is a fixed sequence of steps, each at most a batch of rows. The cursor
// counts them, and a resumed visit goes through those already done in silence.
type globalJoin struct {
	task      *stageTask
	spec      *Join
	condition *expr.Evaluator // nil for none
	filter    *filter
	spare     []*segmentRows

	// Of the visit at work:

	cache   *joinCache
	bucket  *bucket
	steps   int64
	pending int // rows in the step at work
	cells   column.Reader

	// tried are the pairs on which the condition is to be tested, with the row that each would match.
	tried     []*column.Vector
	triedRows []int32
	matched   []bool
}

func newGlobalJoin(t *stageTask, spec *Join) *globalJoin {
	j := &globalJoin{task: t, spec: spec}
	if spec.Condition != nil {
		j.condition = expr.NewEvaluator(spec.Condition)
		j.tried = column.NewVectors(column.Types(fieldsOf(slices.Concat(spec.Sides[0].Columns, spec.Sides[1].Columns))))
	}
	return j
}

func (j *globalJoin) givesPairs() bool { return j.spec.Kind != SemiJoin && j.spec.Kind != AntiJoin }

func (j *globalJoin) fields() []column.Field {
	fields := fieldsOf(j.spec.Sides[0].Columns)
	if j.givesPairs() {
		fields = append(fields, fieldsOf(j.spec.Sides[1].Columns)...)
	}
	return fields
}

func (j *globalJoin) columns(kind pileKind) int {
	if kind != leftPile && kind != rightPile {
		return 0
	}
	return joinColumns
}

func (j *globalJoin) arrived(*pile, *block) {}

func (j *globalJoin) tickMillis() int64 { return 0 }

// expiry returns the last time at which a row can meet another.
func (j *globalJoin) expiry(side int, row *joinRow) int64 {
	if side == 0 {
		return max(row.active, row.time+j.spec.Upper)
	}
	return max(row.active, row.time-j.spec.Lower)
}

// meet reports whether the times of two rows allow them to pair.
func (j *globalJoin) meet(side int, row, other *joinRow) bool {
	gap := other.time - row.time
	if side == 1 {
		gap = -gap
	}
	return j.spec.Lower <= gap && gap <= j.spec.Upper && row.active <= j.expiry(1-side, other) && other.active <= j.expiry(side, row)
}

func (j *globalJoin) visit(b *bucket) int64 {
	t, span := j.task, j.spec.Span()
	cache, cached := b.cache.(*joinCache)
	if !cached {
		cache = &joinCache{join: j, segments: map[*pile][]*segment{}}
	}
	b.cache, j.cache, j.bucket, j.steps = cache, cache, b, 0
	if j.filter == nil && j.condition != nil {
		j.filter = newFilter(&t.results.flow, j.spec.Condition, nil)
	}
	if floor := t.senders.floor; floor != windows.Never {
		t.position.floor = floor + 2*span
	}
	if span == 0 {
		t.results.begin(onTime, false)
	}
	if t.frontier.watermark > t.position.done {
		due := interval{max(t.position.done, t.position.floor) + 1, t.frontier.watermark}
		for side := range 2 {
			if j.givesPairs() {
				j.sendPairs(side, due)
			}
			if j.givesAlone(side) {
				j.sendAlone(side, due)
			}
		}
	}
	if err := j.cells.Err(); err != nil {
		t.shelf.fail(stateError(err))
	}
	j.cache, j.bucket = nil, nil
	return j.tidy(b, cache)
}

// tidy drops the piles that no later row can need, and returns when the others are due.
func (j *globalJoin) tidy(b *bucket, cache *joinCache) int64 {
	t, target := j.task, j.task.frontier.watermark
	busy, kept := j.spec.pileMillis()-1, j.spec.pileMillis()-1+j.spec.Span()
	if j.givesAlone(0) || j.givesAlone(1) {
		busy, kept = kept, kept+j.spec.Span()
	}
	due := windows.Forever
	t.shelf.dropIf(b, func(p *pile) bool {
		switch {
		case p.slice+kept <= target:
			cache.forget(p)
			return true
		case p.slice+busy > target:
			due = min(due, max(p.slice, target+1))
		default:
			due = min(due, p.slice+kept)
		}
		if p.isFragmented() && p.size <= maxSplitBytes {
			t.shelf.rewrite(p)
		}
		return false
	})
	return due
}

// eachSegment visits the segments of a side that have rows active within a range.
func (j *globalJoin) eachSegment(side int, active interval, visit func(*segment)) {
	for _, p := range j.bucket.ofKind(leftPile + pileKind(side)) {
		if active.intersect(interval{p.slice, p.slice + j.spec.pileMillis() - 1}).isEmpty() {
			continue
		}
		for _, s := range j.cache.segmentsOf(p) {
			if !active.intersect(s.active).isEmpty() {
				visit(s)
				j.cache.release(s)
			}
		}
	}
}

// sendPairs pairs the rows of a side that become active with the other side's earlier ones. In a tie the left row is the later.
func (j *globalJoin) sendPairs(side int, due interval) {
	out, tie := j.task.results, int64(side)
	j.eachSegment(side, due, func(probe *segment) {
		active := due.intersect(probe.active)
		j.eachSegment(1-side, interval{active.from - j.spec.Span(), active.to - tie}, func(build *segment) {
			j.cache.load(probe)
			j.cache.loadIndexed(build)
			for i := range probe.rows {
				row := &probe.rows[i]
				if row.matchless || !due.contains(row.active) {
					continue
				}
				for at := build.latestWith(probe.cellAt(row.key)); at >= 0; at = build.rows[at].next {
					if other := &build.rows[at]; other.active <= row.active-tie && j.meet(side, row, other) {
						if !j.isReplaying() {
							j.readPair(out.columns, probe, row, build, other)
							out.end(row.active, false)
						}
						j.count(j.filter)
					}
				}
			}
			j.task.work += len(probe.rows)
			j.endStep(j.filter)
		})
	})
}

// sideOf returns the columns that one side fills.
func (j *globalJoin) sideOf(columns []*column.Vector, side int) []*column.Vector {
	left := len(j.spec.Sides[0].Columns)
	if side == 1 {
		return columns[left:]
	}
	return columns[:left]
}

func (j *globalJoin) readSide(columns []*column.Vector, s *segment, row *joinRow) {
	j.cells.Reset(s.cellAt(row.row))
	column.ReadRow(&j.cells, j.sideOf(columns, s.side()))
}

func (j *globalJoin) readPair(columns []*column.Vector, probe *segment, row *joinRow, build *segment, other *joinRow) {
	j.readSide(columns, probe, row)
	j.readSide(columns, build, other)
}

func (j *globalJoin) isReplaying() bool { return j.steps < j.task.position.cursor.step }

func (j *globalJoin) count(condition *filter) {
	if j.pending++; j.pending == batchRows {
		j.endStep(condition)
	}
}

func (j *globalJoin) endStep(condition *filter) {
	t := j.task
	t.results.flushThrough(condition)
	rows := j.pending
	j.pending = 0
	j.steps++
	t.position.cursor.step = max(t.position.cursor.step, j.steps)
	t.pause(rows)
}
