package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"aggsvc/column"
	"aggsvc/internal/sql"
)

const day = 24 * time.Hour

// clock is a column that could be a source's event time.
type clock struct {
	name       string // of the column, or of the field within one
	expression string // that makes a timestamp of it; empty for a column that is one
	times      []int64
	lags       []int64 // of each time behind the newest before it in its partition, in order of size
	score      float64
}

var (
	timeName  = regexp.MustCompile(`(?i:time|date|stamp|epoch|millis|created|when|(^|_)(ts|at|ms|t|on)$)|[a-z](At|Ts|Ms)$`)
	eventName = regexp.MustCompile(`(?i)^(ts|time|@?timestamp|event.?(time|ts).*|occurred.*|created.*)$`)
	idName    = regexp.MustCompile(`(?i:(^|[_ ])(id|key|no|number|code|zip|year|month|day|hour|minute|offset|version)$)|[a-z](Id|ID)$`)
	// oddEnds finds a name that watermark.column would trim.
	oddEnds = regexp.MustCompile("^[\\pZ`,]|[\\pZ`]$")
)

// findClock prefers a column that is always there, is named like a time, and keeps step with the records' order.
func findClock(fields []column.Field, decoded rows) *clock {
	var best *clock
	var visit func(path string, fields []column.Field, vectors []*column.Vector)
	visit = func(path string, fields []column.Field, vectors []*column.Vector) {
		for i, field := range fields {
			if field.Type.Kind == column.Row {
				visit(path+sql.QuoteName(field.Name)+".", field.Type.Fields, vectors[i].Children)
			} else if c := asClock(path, field, vectors[i], decoded.partitions); c != nil && (best == nil || c.score > best.score) {
				best = c
			}
		}
	}
	visit("", fields, decoded.columns)
	return best
}

func asClock(path string, field column.Field, v *column.Vector, partitions []int32) *clock {
	c, reference := &clock{name: field.Name}, path+sql.QuoteName(field.Name)
	var millis func(row int) int64
	switch kind := field.Type.Kind; {
	case kind.IsTimestamp():
		if c.score = 1; path != "" || oddEnds.MatchString(field.Name) {
			c.expression = reference
		}
		millis = func(row int) int64 { return v.Ints[row] / field.Type.TicksPerMilli() }
	case kind == column.Date:
		c.score, c.expression = -2, fmt.Sprintf("CAST(%s AS TIMESTAMP(3))", reference)
		millis = func(row int) int64 { return v.Ints[row] * day.Milliseconds() }
	case kind == column.String:
		form, ok := onlyTimeForm(v)
		if !ok {
			return nil
		}
		c.expression = fmt.Sprintf("TO_TIMESTAMP(%s, '%s')", reference, form.pattern)
		millis = func(row int) int64 {
			t, _ := time.Parse(form.layout, string(v.Bytes(row)))
			return t.UnixMilli()
		}
	case kind.IsNumeric() && !idName.MatchString(field.Name):
		unit, ok := epochUnitOf(field.Name, v)
		if !ok {
			return nil
		}
		c.expression = fmt.Sprintf(unit.expression, reference)
		millis = func(row int) int64 { return int64(numberAt(v, row) * 1e3 / unit.perSecond) }
	default:
		return nil
	}
	c.measure(v, partitions, millis)
	if len(c.times) == 0 && len(partitions) > 0 {
		return nil
	}
	for _, name := range []*regexp.Regexp{timeName, eventName} {
		if name.MatchString(field.Name) {
			c.score++
		}
	}
	return c
}

func (c *clock) measure(v *column.Vector, partitions []int32, millis func(row int) int64) {
	newest, inOrder := map[int32]int64{}, 0
	for row, partition := range partitions {
		if v.Nulls[row] {
			continue
		}
		t := millis(row)
		if before, seen := newest[partition]; !seen || t > before {
			newest[partition], inOrder = t, inOrder+1
		}
		c.times, c.lags = append(c.times, t), append(c.lags, newest[partition]-t)
	}
	slices.Sort(c.times)
	slices.Sort(c.lags)
	if rows := float64(len(partitions)); rows > 0 {
		c.score += 10*float64(len(c.times))/rows + 3*float64(inOrder)/rows
	}
}

var roundDelays = []time.Duration{
	5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute,
	30 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour, day,
}

// disorder is the greatest lag. Past a day, the worst hundredth are taken for faulty clocks and left out.
func (c *clock) disorder() time.Duration {
	if len(c.lags) == 0 {
		return 0
	}
	worst := c.lags[len(c.lags)-1]
	if worst > day.Milliseconds() {
		worst = c.lags[len(c.lags)-1-len(c.lags)/100]
	}
	const longest = 100 * 365 * day
	return time.Duration(min(worst, longest.Milliseconds())) * time.Millisecond
}

// delay is a round duration above the disorder.
func (c *clock) delay() time.Duration {
	for _, delay := range roundDelays {
		if delay > c.disorder() {
			return delay
		}
	}
	return c.disorder().Truncate(day) + day
}

// windowUnit is the one that cuts the sample into a readable number of windows.
func (c *clock) windowUnit() string {
	if len(c.times) == 0 {
		return "MINUTE"
	}
	switch span := c.times[len(c.times)*9/10] - c.times[len(c.times)/10]; {
	case span > (7 * day).Milliseconds():
		return "DAY"
	case span > (3 * time.Hour).Milliseconds():
		return "HOUR"
	}
	return "MINUTE"
}

// isAhead reports whether the newer records are dated after now, as a local time read as UTC may be.
func (c *clock) isAhead(now time.Time) bool {
	return len(c.times) > 0 && c.times[len(c.times)*99/100] > now.Add(time.Minute).UnixMilli()
}
