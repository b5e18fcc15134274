package plan

import (
	"errors"
	"slices"
	"time"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/sql"
	"aggsvc/windows"
)

var (
	errUnbounded = errors.New("this join would keep every row forever, as nothing says when a row can no longer match; " +
		"join on both window_start and window_end, or bound one side's time attribute by the other's from below and above, " +
		"as in `b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' HOUR` (for an outer join, in ON)")
	errTwoClocks = errors.New("the times of this join are on different clocks, so one watermark cannot free its state; " +
		"make both event time or both processing time, both TIMESTAMP or both TIMESTAMP_LTZ, and windows of one time zone")
	errEmptyInterval = errors.New("no two rows can meet this join's bounds in time, as the lower is above the upper; swap them")
)

// bound chooses the join's times and bounds. It returns the conditions that those do not already say.
func (j *joining) bound(conditions []*expr.Expr) ([]*expr.Expr, error) {
	if rest, ok := j.boundByWindow(conditions); ok {
		return rest, j.checkClocks()
	}
	var comparisons []comparison
	for at, condition := range conditions {
		if c, ok := j.comparisonOf(condition); ok {
			c.at = at
			comparisons = append(comparisons, c)
		}
	}
	var said []int
	j.bounds = interval{-unbounded, unbounded}
	for _, left := range j.candidateTimes(comparisons, 0) {
		for _, right := range j.candidateTimes(comparisons, 1) {
			bounds, exact := j.boundsOn([2]int{left, right}, comparisons)
			if bounds.finite() && bounds.high-bounds.low < j.bounds.high-j.bounds.low {
				j.times, j.bounds, said = [2]int{left, right}, bounds, exact
			}
		}
	}
	if !j.bounds.finite() {
		return nil, errUnbounded
	}
	if j.bounds.low > j.bounds.high {
		return nil, errEmptyInterval
	}
	return without(conditions, said...), j.checkClocks()
}

func without(conditions []*expr.Expr, positions ...int) []*expr.Expr {
	return pick(conditions, slices.DeleteFunc(upTo(len(conditions)), func(i int) bool { return slices.Contains(positions, i) }))
}

func (j *joining) checkClocks() error {
	left, right := j.sides[0], j.sides[1]
	if left.cols[j.times[0]].timing().clock != right.cols[j.times[1]].timing().clock ||
		left.fields[j.times[0]].Type.Kind != right.fields[j.times[1]].Type.Kind ||
		j.shared[0] != nil && !sameZone(j.shared[0].zone, j.shared[1].zone) {
		return errTwoClocks
	}
	return nil
}

// boundByWindow recognises conditions under which both rows are in the same window.
func (j *joining) boundByWindow(conditions []*expr.Expr) ([]*expr.Expr, bool) {
	equated := mapped(conditions, func(condition *expr.Expr) (cols [2]col) {
		if operator, operands, ok := j.operands(condition); ok && operator == "=" {
			cols = [2]col{j.sides[0].describe(operands[0]), j.sides[1].describe(operands[1])}
		}
		return cols
	})
	for _, candidate := range equated {
		left, right := candidate[0].window, candidate[1].window
		if left == nil || right == nil {
			continue
		}
		endTellsStart := left.sameLength(right) || left.shape != "" && left.shape == right.shape
		var start, end bool
		var said []int
		for at, cols := range equated {
			if cols[0].window != left || cols[1].window != right || cols[0].role != cols[1].role {
				continue
			}
			isStart := cols[0].role == windowStart
			start, end = start || isStart, end || !isStart
			if (!isStart || endTellsStart) && !cols[0].padded && !cols[1].padded {
				said = append(said, at)
			}
		}
		if end && (start || endTellsStart) || start && left.sameLength(right) {
			j.shared, j.times = [2]*window{left, right}, [2]int{j.sides[0].instant(left), j.sides[1].instant(right)}
			return without(conditions, said...), true
		}
	}
	return nil, false
}

// comparison says that a timestamp column of the right, less one of the left, lies in a range.
type comparison struct {
	at      int // among the conditions
	columns [2]int
	within  interval
	exact   bool // it says no more than that
}

// moment is a timestamp column plus a constant.
type moment struct {
	column    int
	plus      int64
	converted bool // between instants and local time
}

func (j *joining) comparisonOf(condition *expr.Expr) (comparison, bool) {
	operator, operands, ok := j.operands(condition)
	if !ok {
		return comparison{}, false
	}
	left, leftOK := momentOf(operands[0])
	right, rightOK := momentOf(operands[1])
	if !leftOK || !rightOK {
		return comparison{}, false
	}
	types := [2]column.Type{j.sides[0].fields[left.column].Type, j.sides[1].fields[right.column].Type}
	// Bounds are on whole milliseconds, and finer times may differ within one.
	c := comparison{columns: [2]int{left.column, right.column}, exact: types[0].Precision <= 3 && types[1].Precision <= 3}
	edge, strict := left.plus-right.plus, int64(0)
	if c.exact && (operator == "<" || operator == ">") {
		strict = 1
	}
	switch operator {
	case "=":
		c.within = interval{edge, edge}
	case "<", "<=":
		c.within = interval{edge + strict, unbounded}
	default:
		c.within = interval{-unbounded, edge - strict}
	}
	zones := []*time.Location{j.sides[0].cols[left.column].localTo(), j.sides[1].cols[right.column].localTo()}
	if left.converted || right.converted || types[0].Kind != types[1].Kind {
		c.within, c.exact = c.within.widened(clockChange(j.zone)), false
		zones = append(zones, j.zone)
	}
	// Local times say nothing of instants unless they are all read from one clock.
	zones = slices.DeleteFunc(zones, func(zone *time.Location) bool { return zone == nil })
	return c, len(slices.CompactFunc(zones, sameZone)) <= 1
}

// localTo returns the zone whose clock a window's bound shows, if it stands for an instant.
func (c col) localTo() *time.Location {
	if c.window == nil || c.role == windowTime {
		return nil
	}
	return c.window.zone
}

func momentOf(e *expr.Expr) (m moment, ok bool) {
	if !e.Type().Kind.IsTimestamp() {
		return m, false
	}
	if m.column, ok = e.Column(); ok {
		return m, true
	}
	var inner *expr.Expr
	var plus int64
	switch name, args := e.Function(); {
	case name == "CAST":
		inner, ok = args[0], e.Type().Precision >= args[0].Type().Precision
	case name == "+" && args[1].Type().Kind.IsTimestamp():
		inner = args[1]
		plus, ok = constantMillis(args[0])
	case name == "+" || name == "-" && len(args) == 2:
		inner = args[0]
		if plus, ok = constantMillis(args[1]); name == "-" {
			plus = -plus
		}
	case name == "TIMESTAMPADD":
		unit := sql.UnitMillis(args[0].String())
		plus, ok = constantInt(args[1], column.Kind.IsInteger)
		inner, plus, ok = args[2], plus*unit, ok && unit > 0 && max(plus, -plus) <= windows.MaxSpan/unit
	}
	if !ok || max(plus, -plus) > windows.MaxSpan {
		return m, false
	}
	m, ok = momentOf(inner)
	m.plus += plus
	m.converted = m.converted || inner.Type().Kind != e.Type().Kind
	return m, ok
}

// candidateTimes returns the time attributes of a side that the comparisons could bound.
func (j *joining) candidateTimes(comparisons []comparison, side int) []int {
	rows := j.sides[side]
	var times []int
	for _, c := range comparisons {
		compared := rows.cols[c.columns[side]]
		if compared.own != nil {
			times = append(times, c.columns[side])
		}
		for _, w := range []*window{compared.window, compared.within} {
			if w != nil {
				times = append(times, rows.instant(w))
			}
		}
	}
	return slices.Compact(canonically(times, rows.lineage))
}

// boundsOn returns what the comparisons say of two times, and which of them say no more than that.
func (j *joining) boundsOn(times [2]int, comparisons []comparison) (bounds interval, said []int) {
	bounds = interval{-unbounded, unbounded}
	for _, c := range comparisons {
		left, leftExact := j.sides[0].distance(c.columns[0], times[0])
		right, rightExact := j.sides[1].distance(c.columns[1], times[1])
		implied := c.within.plus(left).plus(right.negated())
		bounds = interval{max(bounds.low, implied.low), min(bounds.high, implied.high)}
		if c.exact && leftExact && rightExact {
			said = append(said, c.at)
		}
	}
	return bounds, said
}

// distance returns the range of column i less a time attribute, and whether that determines the column.
func (r *relation) distance(i, attribute int) (d interval, exact bool) {
	c, w := r.cols[i], r.cols[attribute].window
	switch {
	case r.lineage[i] == r.lineage[attribute]:
		return interval{}, true
	case w != nil && c.window == w && c.role == windowTime:
		return interval{}, !c.padded
	case w != nil && c.window == w:
		d = w.distance(c.role).widened(clockChange(w.zone))
		return d, d.low == d.high && w.zone == nil && !c.padded
	case w != nil && c.within == w:
		return w.extent().widened(clockChange(w.zone)), false
	}
	return interval{-4 * unbounded, 4 * unbounded}, false
}
