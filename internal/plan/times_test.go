package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"aggsvc/topology"
)

func TestWatermarksAreHeldBack(t *testing.T) {
	const zoned = "(SELECT $bounds, window_time FROM TUMBLE(TABLE z, DESCRIPTOR(ts), $hour) GROUP BY $bounds, window_time)"
	const paired = "(SELECT a.ts FROM a JOIN b ON b.ts BETWEEN a.ts - $second AND a.ts + INTERVAL '2' SECOND)"
	for _, c := range []struct {
		from, time string
		lag        int64
		local      bool
	}{
		{"a", "ts", 0, false},
		{counts, "window_time", 0, false},
		{counts, "window_end", 0, false},
		{counts, "window_start", 59_999, false},
		{"$hop", "window_start", 299_999, false},
		{zoned, "window_time", 0, false},
		{zoned, "window_end", 0, true},
		{zoned, "window_start", 3_599_999, true},
		{paired, "ts", 3000, false},
		{"(SELECT ts FROM b UNION ALL SELECT ts FROM " + paired + ")", "ts", 3000, false},
		{"(SELECT l.window_start FROM $tumble l JOIN $other r ON $same)", "window_start", 59_999, false},
	} {
		q := planned(t, fmt.Sprintf("SELECT COUNT(*) FROM %s GROUP BY TUMBLE(%s, INTERVAL '1' DAY)", c.from, c.time), "time_zone: Europe/Paris")
		for _, input := range q.Stages[len(q.Stages)-1].Inputs {
			if x := input.Exchange; x.Lag != c.lag || (x.Zone != nil) != c.local || x.Clock != topology.EventTime {
				t.Errorf("%s of %s: lag %d, zone %v, clock %d; want lag %d, local %t", c.time, c.from, x.Lag, x.Zone, x.Clock, c.lag, c.local)
			}
		}
	}
}

func TestJoinBounds(t *testing.T) {
	const hours = "TUMBLE(TABLE b, DESCRIPTOR(ts), $hour)"
	const zoned = "TUMBLE(TABLE z, DESCRIPTOR(ts), $hour)"
	for _, c := range []struct {
		from         string
		lower, upper int64
		keys         int
		checked      bool // a condition is left
	}{
		{"a l JOIN b r ON r.ts BETWEEN l.ts AND l.ts + $second", 0, 1000, 0, false},
		{"a l JOIN b r ON l.ts BETWEEN r.ts AND $second + r.ts AND l.k = r.k", -1000, 0, 1, false},
		{"a l JOIN b r ON l.ts < r.ts AND r.ts - $second < l.ts AND l.v = r.u", 1, 999, 1, false},
		{"a l JOIN b r ON r.ts >= l.ts + $second AND r.ts <= TIMESTAMPADD(MINUTE, 1, l.ts) AND r.ts <= l.ts + $hour", 1000, 60_000, 0, false},
		{"a l JOIN b r ON l.ts = r.ts + $second", -1000, -1000, 0, false},
		{"a l JOIN b r ON r.pt BETWEEN l.pt - $second AND l.pt", -1000, 0, 0, false},
		{"a l JOIN fine r ON r.ts > l.ts AND r.ts < l.ts + $second", 0, 1000, 0, true},
		{"$tumble l JOIN $other r ON $same", 0, 0, 0, false},
		{"$tumble l JOIN $other r ON l.window_start = r.window_start", 0, 0, 0, false},
		{"$cumulate l JOIN $cumulate r ON $same", 0, 0, 0, false},
		{"$hop l JOIN $cumulate r ON $same", 0, 0, 1, false},
		{"$session l JOIN $session r ON $same", 0, 0, 1, false},
		{"$tumble l JOIN " + hours + " r ON l.window_start = r.window_start", 3_540_000, 3_540_000, 0, false},
		{"$tumble l JOIN " + hours + " r ON l.window_start >= r.window_start AND l.window_end <= r.window_end", 0, 3_540_000, 0, false},
		{"a l JOIN " + hours + " r ON l.ts BETWEEN r.window_start AND r.window_end", -1, 3_599_999, 0, false},
		{"a l JOIN $cumulate r ON l.ts >= r.window_start AND l.ts < r.window_end", 0, 299_999, 0, true},
		{"z l JOIN " + zoned + " r ON l.ts >= r.window_start AND l.ts < r.window_end", -14_400_000, 17_999_999, 0, true},
	} {
		q := planned(t, "SELECT l.k FROM "+c.from, "time_zone: Europe/Paris")
		j := q.Stages[len(q.Stages)-1].Operator.(*topology.Join)
		if j.Lower != c.lower || j.Upper != c.upper || len(j.Sides[0].Keys) != c.keys || (j.Condition != nil) != c.checked {
			t.Errorf("%s: %d to %d, keys %v, condition %v", c.from, j.Lower, j.Upper, j.Sides[0].Keys, j.Condition)
		}
	}
}

// A join drops its comparison of window bounds only when they cannot be NULL.
func TestCoalescedBoundsMayBeNull(t *testing.T) {
	for _, c := range []struct {
		first, second, of string
		nullable          bool
	}{
		{"LEFT", "LEFT", "y, x", false},
		{"LEFT", "LEFT", "y, z", true},
		{"FULL", "LEFT", "x, y", false},
		{"FULL", "LEFT", "x, z", true},
		{"FULL", "RIGHT", "x, y", true},
		{"INNER", "FULL", "y, z", false},
		{"INNER", "FULL", "x, y", true},
		{"LEFT", "FULL", "y, z", true},
		{"FULL", "FULL", "x, y, z", false},
		{"FULL", "FULL", "x, z", true},
	} {
		bound := "COALESCE(" + strings.ReplaceAll(c.of, ",", ".window_end,") + ".window_end)"
		q := planned(t, fmt.Sprintf("SELECT l.k FROM $tumble x %s JOIN $other y ON x.window_end = y.window_end "+
			"%s JOIN $other z ON z.window_end = x.window_end JOIN $tumble l ON l.window_end = %s", c.first, c.second, bound))
		j := q.Stages[len(q.Stages)-1].Operator.(*topology.Join)
		if compared := len(j.Sides[0].Keys) > 0; compared != c.nullable {
			t.Errorf("after %s and %s joins, %s is compared: %t", c.first, c.second, bound, compared)
		}
	}
}
