package topology

import (
	"aggsvc/column"
	"aggsvc/windows"
)

// givesAlone reports whether some rows of a side come out without a partner.
func (j *globalJoin) givesAlone(side int) bool {
	return j.spec.keepsUnmatched(side) || side == 0 && j.spec.Kind == SemiJoin
}

// sendAlone sends the rows of a side that expire: those that matched, for a semi join, and else those that did not.
func (j *globalJoin) sendAlone(side int, due interval) {
	out := j.task.results
	j.eachSegment(side, interval{max(due.from, 2*windows.MinTime) - j.spec.Span(), due.to}, func(probe *segment) {
		if due.intersect(probe.expiry).isEmpty() {
			return
		}
		j.cache.load(probe)
		j.matched = zeroed(j.matched, len(probe.rows))
		j.eachSegment(1-side, interval{probe.active.from - j.spec.Span(), min(probe.expiry.to, due.to)}, func(build *segment) {
			j.cache.loadIndexed(build)
			j.markMatched(probe, build, due)
		})
		for i := range probe.rows {
			row := &probe.rows[i]
			if expiry := j.expiry(side, row); due.contains(expiry) && j.matched[i] == (j.spec.Kind == SemiJoin) {
				if !j.isReplaying() {
					j.readSide(out.columns, probe, row)
					appendNulls(j.sideOf(out.columns, 1-side))
					out.end(expiry, false)
				}
				j.count(nil)
			}
		}
		j.endStep(nil)
	})
}

func (j *globalJoin) markMatched(probe, build *segment, due interval) {
	side := probe.side()
	for i := range probe.rows {
		row := &probe.rows[i]
		if row.matchless || !due.contains(j.expiry(side, row)) {
			continue
		}
		for at := build.latestWith(probe.cellAt(row.key)); at >= 0 && !j.matched[i]; at = build.rows[at].next {
			switch other := &build.rows[at]; {
			case !j.meet(side, row, other):
			case j.condition == nil:
				j.matched[i] = true
			default:
				j.readPair(j.tried, probe, row, build, other)
				if j.triedRows = append(j.triedRows, int32(i)); len(j.triedRows) == batchRows {
					j.testTried()
				}
			}
		}
	}
	j.task.work += len(probe.rows)
	j.testTried()
}

func (j *globalJoin) testTried() {
	if count := len(j.triedRows); count > 0 {
		out := j.task.results
		context := &out.flow.context
		context.Failures = context.Failures[:0]
		verdict := j.condition.Eval(column.Batch{Columns: j.tried, Rows: count}, context)
		for i, row := range j.triedRows {
			j.matched[row] = j.matched[row] || verdict.IsTrue(i)
		}
		if !j.givesPairs() && !j.isReplaying() { // sendPairs reports the others
			for _, failure := range context.Failures {
				out.reject(j.tried[:len(out.columns)], failure.Row, failure.Err)
			}
		}
		column.Truncate(j.tried, 0)
		j.triedRows, j.pending = j.triedRows[:0], count
	}
	j.endStep(nil)
}
