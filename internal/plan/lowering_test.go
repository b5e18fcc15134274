package plan_test

import (
	"fmt"
	"slices"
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
