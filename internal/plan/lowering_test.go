package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"aggsvc/topology"
)

const counts = "(SELECT $bounds, window_time, k, COUNT(*) AS n FROM $tumble GROUP BY $bounds, window_time, k)"

var lowerings = []struct{ sql, want string }{
	{"SELECT k, ratio FROM a WHERE v > 0", ""},
	{"SELECT * FROM $hop", "assign"},
	{"SELECT r.* FROM a", ""},
	{"SELECT k, SUM(v) FROM $hop WHERE v > 0 GROUP BY $bounds, k", "slices"},
	{"SELECT s, MAX(w) FROM (SELECT window_start AS s, window_end AS e, v * 2 AS w FROM $hop WHERE v > 0) GROUP BY e, s", "slices"},
	{"SELECT r.y, COUNT(*) FROM $tumble GROUP BY $bounds, r", "slices"},
	{"SELECT DISTINCT $bounds, k FROM $tumble", "slices"},
	{"SELECT COUNT(*) FROM a GROUP BY HOP(pt, $second, $hour)", "slices"},
	{"SELECT COUNT(*) FROM (SELECT PROCTIME() AS now FROM z) GROUP BY TUMBLE(now, $second)", "slices"},
	{"SELECT k, u, GROUPING_ID(k, u), COUNT(*) FROM $tumble GROUP BY $bounds, CUBE (k, u)", "slices"},
	{"SELECT COUNT(*) FROM $hop WHERE ts < window_start + $second GROUP BY $bounds", "assign instants"},
	{"SELECT MAX(TIMESTAMPDIFF(SECOND, window_start, ts)) FROM $hop GROUP BY $bounds", "assign instants"},
	{"SELECT COUNT(*) FROM $hop GROUP BY $bounds, HOUR(window_end)", "assign instants"},
	{"SELECT COUNT(*) FROM (SELECT * FROM $tumble UNION ALL SELECT * FROM $hop) GROUP BY $bounds", "assign instants"},
	{"SELECT COUNT(*) FROM $tumble GROUP BY window_end", "assign groups"},
	{"SELECT COUNT(*) FROM $tumble GROUP BY ROLLUP ($bounds)", "assign groups"},
	{"SELECT MAX(n) FROM " + counts + " GROUP BY $bounds", "slices instants"},
	{"SELECT MAX(n) FROM TUMBLE(" + counts + ", DESCRIPTOR(window_time), $hour) GROUP BY $bounds", "slices slices"},

	{"SELECT COUNT(*) FROM $session GROUP BY u, k, $bounds", "sessions"},
	{"SELECT SUM(ratio) FROM $session WHERE v <> 0 GROUP BY u, k, $bounds", "sessions"},
	{"SELECT COUNT(DISTINCT v) FROM a GROUP BY SESSION(ts, $hour)", "sessions"},
	{"SELECT AVG(v) FROM $session GROUP BY k, $bounds", "sessions instants"},
	{"SELECT AVG(v) FROM $session WHERE v > 0 GROUP BY $bounds, ROLLUP (k, u)", "sessions instants"},
	{"SELECT LISTAGG(k) FROM $session GROUP BY k, u, v, $bounds", "sessions:collect instants"},
	{"SELECT COUNT(*) FROM $session WHERE ts > window_start GROUP BY k, u, $bounds", "sessions:collect instants"},
	{"SELECT k, window_end FROM $session", "sessions:collect"},

	{"SELECT COUNT(DISTINCT u), MAX(v) FROM $hop GROUP BY $bounds", "slices instants"},
	{"SELECT COUNT(DISTINCT u), COUNT(DISTINCT ratio) FILTER (WHERE v <> 0), FIRST_VALUE(k) FROM a", "retracting groups"},
	{"SELECT COUNT(DISTINCT n) FROM " + counts + " GROUP BY $bounds", "slices instants instants"},
	{"SELECT COUNT(DISTINCT u) FROM $hop GROUP BY $bounds, k", "slices"},
	{"SELECT /*+ STATE_TTL('1 h') */ COUNT(DISTINCT u) FROM a", "groups"},

	{"SELECT k, COUNT(*) + 1 FROM a GROUP BY k", "groups"},
	{"SELECT k FROM a GROUP BY k HAVING COUNT(*) > 1", "retracting"},
	{"SELECT MIN(n) FROM (SELECT COUNT(*) AS n FROM a GROUP BY k)", "retracting groups"},
	{"SELECT k, COUNT(*) FROM a GROUP BY k UNION ALL SELECT k, SUM(v) FROM b GROUP BY k", "groups groups"},

	{"SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY $bounds ORDER BY v) AS rn FROM $hop WHERE v > 0) WHERE 3 > rn", "slices:top"},
	{"SELECT * FROM (SELECT HOUR(window_end) + v AS x, ROW_NUMBER() OVER (PARTITION BY $bounds, UPPER(k) ORDER BY v) AS rn FROM $hop) " +
		"WHERE rn IN (1, 3)", "slices:top"},
	{"SELECT * FROM (SELECT k, ROW_NUMBER() OVER (PARTITION BY $bounds ORDER BY window_end - ts) AS rn FROM $hop) WHERE rn = 1", "assign instants:top"},
	{"SELECT * FROM (SELECT k, ROW_NUMBER() OVER (PARTITION BY $bounds ORDER BY SUM(v) DESC) AS rn FROM $hop GROUP BY $bounds, k) " +
		"WHERE rn BETWEEN 2 AND 4", "slices instants:top"},
	{"SELECT * FROM (SELECT k, ROW_NUMBER() OVER (PARTITION BY $bounds ORDER BY v) AS rn FROM $session) WHERE rn = 1", "sessions:collect instants:top"},
	{"SELECT * FROM (SELECT rn, now FROM (SELECT NOW() AS now, ROW_NUMBER() OVER (PARTITION BY $bounds ORDER BY v) AS rn FROM $hop)) " +
		"WHERE rn = 1", "slices:top"},
	{"SELECT * FROM (SELECT UUID() AS id, ROW_NUMBER() OVER (PARTITION BY $bounds ORDER BY v) AS rn FROM $hop) " +
		"WHERE rn = 1 AND id <> ''", "slices:top"},
	{"SELECT SUM(v) FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY $bounds, k ORDER BY ts DESC) AS rn FROM $tumble) " +
		"WHERE rn = 1 GROUP BY $bounds", "slices:top instants"},

	{"SELECT * FROM $tumble l JOIN $other r USING (k, $bounds)", "assign join"},
	{"SELECT COUNT(*) FROM $tumble l FULL JOIN $other r USING (k, $bounds) GROUP BY $bounds", "assign join instants"},
	{"SELECT COUNT(*) FROM $tumble l LEFT JOIN $other r ON $same GROUP BY r.window_start, r.window_end", "assign join instants"},
	{"SELECT * FROM $tumble l FULL JOIN $other r USING ($bounds) JOIN " + counts + " c USING ($bounds)", "assign join slices join"},
	{"SELECT l.k FROM $tumble l WHERE (k, $bounds) NOT IN (SELECT k, $bounds FROM $other GROUP BY k, $bounds)", "assign slices join"},
	{"SELECT k FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND b.ts BETWEEN a.ts AND a.ts + $hour)", "join"},
	{"SELECT a.k FROM a, b, a c WHERE a.ts = b.ts AND c.ts BETWEEN b.ts AND b.ts + $hour AND c.k = a.k", "join join"},
	{"SELECT COUNT(*) FROM $tumble l JOIN b ON b.ts BETWEEN l.ts AND l.ts + $second GROUP BY $bounds", "assign join instants"},
	{"WITH c AS " + counts + " SELECT * FROM c l JOIN c r ON $same", "slices join"},
	{"SELECT known, SUM(weight) FROM $hop l LEFT JOIN things FOR SYSTEM_TIME AS OF l.pt ON id = u GROUP BY $bounds, known", "assign instants"},
	{"SELECT label FROM " + counts + " JOIN things FOR SYSTEM_TIME AS OF PROCTIME() ON id = n AND weight > n", "slices"},
}

func TestLowering(t *testing.T) {
	for _, c := range lowerings {
		t.Run(c.sql, func(t *testing.T) {
			if got := outline(planned(t, c.sql)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestSplitDistinctFollowsItsSettings(t *testing.T) {
	const unkeyed = "SELECT COUNT(DISTINCT u) FROM $hop GROUP BY $bounds"
	for _, c := range []struct{ sql, setting, want string }{
		{unkeyed, "split_distinct: false", "slices"},
		{unkeyed, "emit_every: 1s", "slices"},
		{unkeyed, "parallelism: 1", "slices"},
		{unkeyed, "state_ttl: 1h", "slices instants"},
		{unkeyed + ", k", "split_distinct: true", "slices instants"},
	} {
		if got := outline(planned(t, c.sql, c.setting)); got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.sql, c.setting, got, c.want)
		}
	}
}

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

func TestConditionsGoBelowJoinsWhereThatIsRight(t *testing.T) {
	for _, c := range []struct{ kind, before, on, after string }{
		{"INNER", "v > 1, v > 3, v > 2, v > 4", "", ""},
		{"LEFT", "v > 3, v > 2", "v > 1", "v > 4"},
		{"RIGHT", "v > 1, v > 4", "v > 2", "v > 3"},
		{"FULL", "", "v > 1, v > 2", "v > 3, v > 4"},
	} {
		q := planned(t, "SELECT l.k FROM a l "+c.kind+" JOIN b r ON l.ts = r.ts AND l.v > 1 AND r.v > 2 WHERE l.v > 3 AND r.v > 4")
		plain := strings.NewReplacer("(", "", ")", "", " AND ", ", ", "<nil>", "")
		filters := func(of *topology.Query) string {
			var texts []string
			for _, f := range stepsOf[*topology.Filter](of) {
				texts = append(texts, f.Condition.String())
			}
			return plain.Replace(strings.Join(texts, ", "))
		}
		before, after := filters(&topology.Query{Inputs: q.Inputs}), filters(&topology.Query{Stages: q.Stages})
		on := plain.Replace(fmt.Sprint(q.Stages[0].Operator.(*topology.Join).Condition))
		if before != c.before || on != c.on || after != c.after {
			t.Errorf("%s: before %q, on %q, after %q", c.kind, before, on, after)
		}
	}
}

func TestOnlyUsedColumnsAreCarried(t *testing.T) {
	job := mustBuild(t, jobWith("SELECT l.u, label FROM (SELECT * FROM $tumble) l JOIN (SELECT * FROM $other) r ON $same AND l.k = r.k "+
		"JOIN things FOR SYSTEM_TIME AS OF PROCTIME() ON id = l.u"))
	var got []string
	for _, source := range job.Sources {
		for _, c := range source.Columns {
			got = append(got, source.Name+"."+c.Name)
		}
	}
	if want := []string{"a.k", "a.u", "a.ts", "b.k", "b.ts", "things.id", "things.label"}; !slices.Equal(got, want) {
		t.Errorf("decodes %v, want %v", got, want)
	}
	sides := job.Queries[0].Stages[0].Operator.(*topology.Join).Sides
	if got := fmt.Sprint(sides[0].Columns, sides[1].Columns); got != "[u] []" {
		t.Errorf("the join keeps %s", got)
	}
}

func TestConditionsGuardWhatFollows(t *testing.T) {
	for _, from := range []string{"a l", "$hop l", "$hop l JOIN $other r ON $same"} {
		filtered := false
		topology.Walk(planned(t, "SELECT ratio FROM "+from+" WHERE l.v <> 0").Inputs[0].Steps, func(step topology.Step) {
			_, isFilter := step.(*topology.Filter)
			filtered = filtered || isFilter
			if p, ok := step.(*topology.Project); ok && !filtered && strings.Contains(fmt.Sprint(p.Columns), "/") {
				t.Errorf("from %s, %v is computed before the filter", from, p.Columns)
			}
		})
	}
	call := planned(t, "SELECT SUM(ratio) FILTER (WHERE v <> 0) FROM a").Stages[0].Operator.(*topology.GroupAggregate).Calls[0]
	if name, _ := call.Args[0].Function(); name != "CASE" {
		t.Errorf("the argument %s is not guarded by its FILTER", call.Args[0])
	}
}

func TestKeys(t *testing.T) {
	for _, c := range []struct {
		sql, setting, want string
		updating           bool
	}{
		{"SELECT k FROM a", "", "", false},
		{"SELECT k, v FROM a", "sink: {key: [v]}", "v", false},
		{"SELECT * FROM " + counts, "", "window_start window_end k", false},
		{"SELECT n, k FROM " + counts, "", "k _ _", false},
		{"SELECT * FROM " + counts, "emit_every: 1s", "window_start window_end k", true},
		{"SELECT * FROM " + counts, "emit_every: 1s\n    sink: {key: [k, window_end]}", "k window_end", true},
		{"SELECT COUNT(*) FROM a", "", "_", true},
		{"SELECT COUNT(*), UPPER(k) AS name FROM a GROUP BY u, UPPER(k)", "", "name _", true},
		{"SELECT k FROM a GROUP BY ROLLUP (k)", "", "k _", true},
		{"SELECT k, rn FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY $bounds, k ORDER BY v) AS rn FROM $hop) WHERE rn < 3", "", "k rn _ _", false},
		{"SELECT l.* FROM " + counts + " l LEFT JOIN " + counts + " r USING (k, $bounds)", "", "window_start window_end k", false},
		{"SELECT l.* FROM " + counts + " l JOIN $other r ON $same", "", "", false},
		{"SELECT 'a' AS side, k, COUNT(*) FROM a GROUP BY k UNION ALL SELECT 'b', k, COUNT(*) FROM b GROUP BY k", "", "side k", true},
		{"SELECT k, COUNT(*) FROM a GROUP BY k UNION ALL SELECT k, COUNT(*) FROM b GROUP BY k, u", "", "k _ _", true},
		{"SELECT u, COUNT(*) FROM a GROUP BY u UNION ALL SELECT COUNT(*), u FROM b GROUP BY u", "", "_ _ _", true},
	} {
		sink := planned(t, c.sql, c.setting).Sink
		var key []string
		for _, i := range sink.KeyColumns {
			if key = append(key, "_"); i < len(sink.Fields) {
				key[len(key)-1] = sink.Fields[i].Name
			}
		}
		if got := strings.Join(key, " "); got != c.want || sink.Updating != c.updating {
			t.Errorf("%s: key %q, updating %t; want %q, %t", c.sql, got, sink.Updating, c.want, c.updating)
		}
	}
	if got := outline(planned(t, "SELECT k, COUNT(*) AS n FROM a GROUP BY k", "sink: {key: [k, n]}")); got != "retracting" {
		t.Errorf("a key that changes needs its old value deleted, but the stage is %q", got)
	}
}

func TestTTLs(t *testing.T) {
	const h = time.Hour
	for _, c := range []struct {
		hint, setting   string
		all, count, sum time.Duration
	}{
		{"", "state_ttl: 2h", 2 * h, 0, 0},
		{"/*+ STATE_TTL('1 h') */", "state_ttl: 2h", h, 0, 0},
		{"/*+ STATE_TTL('t' = '1 h') */", "", h, 0, 0},
		{"/*+ STATE_TTL('n' = '1 h') */", "", 0, h, 0},
		{"/*+ STATE_TTL('n' = '1 h', 'total' = '3 h') */", "", 3 * h, h, 0},
		{"/*+ STATE_TTL('n' = '3 h') */", "state_ttl: 2h", 3 * h, 0, 2 * h},
	} {
		q := planned(t, "SELECT "+c.hint+" COUNT(*) AS n, SUM(v) AS total FROM a t GROUP BY k HAVING COUNT(*) > 1", c.setting)
		op := q.Stages[0].Operator.(*topology.GroupAggregate)
		got := map[string]time.Duration{}
		for _, call := range op.Calls {
			got[call.Function.Name] = call.TTL
		}
		if op.TTL != c.all || got["COUNT"] != c.count || got["SUM"] != c.sum {
			t.Errorf("%s %s: the key lives %v, and the calls %v", c.hint, c.setting, op.TTL, got)
		}
	}
}

func TestGatheredSessionsKeepTheOrderOfEvents(t *testing.T) {
	q := planned(t, "SELECT FIRST_VALUE(ts) FROM $session GROUP BY $bounds, v")
	gather := q.Stages[0].Operator.(*topology.SessionAggregate).Calls[0]
	first := q.Stages[1].Operator.(*topology.WindowAggregate).Calls[0]
	if !gather.Function.Ordered || first.Function.Ordered || fmt.Sprint(first.Args) != "[ts `event order`]" {
		t.Errorf("the second stage calls %s of %v", first.Function.Name, first.Args)
	}
}

func TestDrawsAreDifferentColumns(t *testing.T) {
	q := planned(t, "SELECT SUM(x), SUM(y) FROM (SELECT RAND() AS y, x FROM (SELECT RAND() AS x FROM a))")
	if calls := q.Stages[0].Operator.(*topology.GroupAggregate).Calls; len(calls) != 2 {
		t.Errorf("two draws are summed by %d calls", len(calls))
	}
}
