package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"aggsvc/internal/plan"
)

const (
	groups = "(SELECT k, COUNT(*) AS n, MAX(ts) AS ts FROM a GROUP BY k)"
	lookup = " things FOR SYSTEM_TIME AS OF "
)

// refusals mark with ^ where the error is placed.
var refusals = []struct{ sql, want string }{
	{"SELECT k FROM ^aa", `unknown source or query "aa"; did you mean "a"?`},
	{"SELECT k FROM ^q", "query q reads itself (q -> q)"},
	{"SELECT ^ratoi FROM a", `unknown column "ratoi"; did you mean "ratio"?`},
	{"SELECT ^K FROM a", `names are case-sensitive; did you mean "k"?`},
	{"SELECT ^a.ratoi FROM a", `a has no column "ratoi"; did you mean "ratio"?`},
	{"SELECT ^tt.k FROM a t", `unknown table or column "tt"; did you mean "t"?`},
	{"SELECT ^tt.* FROM a t", `"tt" is not a table or a ROW column; did you mean "t"?`},
	{"SELECT ^window_start FROM a", "it comes from a window function"},
	{"SELECT COUNT(*) AS n FROM a HAVING ^n > 1", "an alias cannot be used in the SELECT that gives it"},
	{"SELECT ^k FROM a JOIN b ON a.ts = b.ts", "in more than one table; write a.k or b.k"},
	{"SELECT ^UPPR(k) FROM a", `unknown function UPPR; did you mean "UPPER"?`},
	{"SELECT ^CUONT(*) FROM a", `unknown function CUONT; did you mean "COUNT"?`},
	{"SELECT ^UPPER(DISTINCT k) FROM a", "UPPER is not an aggregate"},
	{"SELECT ^FIELD(k, k) FROM a", "FIELD does not take"},
	{"SELECT ^FIELD() FROM a", "FIELD does not take"},
	{"SELECT ^PROCTIME(3) FROM a", "PROCTIME takes no arguments"},
	{"SELECT k FROM a WHERE ^`AND`(v > 1)", `"AND" is not the name of a function`},
	{"SELECT 1 FROM a GROUP BY ^TUMBLE(ts, $hour) FILTER (WHERE v > 0)", "TUMBLE is not an aggregate"},
	{"SELECT ^TUMBLE_END(DISTINCT ts, $hour) FROM a GROUP BY TUMBLE(ts, $hour)", "TUMBLE_END is not an aggregate"},
	{"SELECT ^GROUPING(k) OVER (ORDER BY k) FROM a GROUP BY k", "GROUPING with OVER is not supported"},
	{"SELECT k FROM a WHERE ^v", "WHERE needs a condition, and this is of type INT"},
	{"SELECT k FROM a WHERE ^SUM(v) > 1", "SUM is an aggregate, which cannot be used in WHERE"},
	{"SELECT MAX(^SUM(v)) FROM a", "cannot be used in another aggregate"},
	{"SELECT ^SUM(*) FROM a", "SUM needs an argument"},
	{"SELECT ^v FROM a GROUP BY k", "v is neither grouped nor aggregated; add it to GROUP BY"},
	{"SELECT ^* FROM a GROUP BY k", "u is neither grouped nor aggregated"},
	{"SELECT k FROM a GROUP BY ^1", "would group by a constant"},
	{"SELECT GROUPING(^v) FROM a GROUP BY ROLLUP (k)", "must be keys of the GROUP BY"},
	{"SELECT 1 FROM a GROUP BY CUBE (k, u, v, ts, pt), ^CUBE (r, ratio, v + 1, v + 2)", "more than 256 grouping sets"},
	{"^SELECT FIRST_VALUE(n) FROM " + groups, "cannot read an updating input"},
	{"^SELECT SUM(x) FROM (SELECT n * RAND() AS x FROM " + groups + ")", "a function of the clock or of chance"},
	{"WITH w AS (SELECT k FROM a), ^w AS (SELECT k FROM a) SELECT k FROM w", "WITH defines w twice"},
	{"SELECT x FROM (SELECT k, v FROM a) t (^x)", "lists 1 names for 2 columns (k, v)"},
	{"SELECT k FROM a UNION ALL ^SELECT k, v FROM b", "has 2 columns and the first has 1"},
	{"SELECT r FROM a UNION ALL ^SELECT v FROM b", "column r of UNION ALL is INT here"},

	{"SELECT * FROM ^TUMBEL(TABLE a, DESCRIPTOR(ts), $hour)", `unknown window function TUMBEL; did you mean "TUMBLE"?`},
	{"SELECT * FROM TUMBLE(TABLE a, DESCRIPTOR(^v), $hour)", "v is not a time attribute, so no watermark says when its windows are complete; use ts or pt"},
	{"SELECT * FROM TUMBLE((SELECT ts + $hour AS ts FROM a), DESCRIPTOR(^ts), $hour)", "select it unchanged"},
	{"SELECT * FROM TUMBLE((SELECT window_start AS s FROM $session), DESCRIPTOR(^s), $hour)", "s is not a time attribute"},
	{"SELECT * FROM TUMBLE((SELECT b.ts FROM a LEFT JOIN b ON a.ts = b.ts), DESCRIPTOR(^ts), $hour)", "ts is not a time attribute"},
	{"SELECT * FROM TUMBLE((SELECT ts FROM z UNION ALL SELECT pt FROM a), DESCRIPTOR(^ts), $hour)", "ts is not a time attribute"},
	{"SELECT * FROM ^TUMBLE(" + groups + ", DESCRIPTOR(ts), $hour)", "TUMBLE cannot read an updating result"},
	{"SELECT * FROM TUMBLE(TABLE a, DESCRIPTOR(ts), ^INTERVAL '1' MONTH)", "months and years differ in length"},
	{"SELECT * FROM TUMBLE(TABLE a, DESCRIPTOR(ts), ^60)", "the SIZE of TUMBLE must be a constant interval"},
	{"SELECT * FROM ^HOP(TABLE a, DESCRIPTOR(ts), $hour)", "the SIZE is missing: after the time column, HOP takes SLIDE, SIZE and an optional OFFSET"},
	{"SELECT * FROM SESSION(TABLE a, DESCRIPTOR(ts), $hour, ^$hour)", "one too many"},
	{"SELECT * FROM SESSION(TABLE a, DESCRIPTOR(ts), ^INTERVAL '0' SECOND)", "gap must be longer than 0"},
	{"SELECT * FROM TUMBLE(TABLE a PARTITION BY ^k, DESCRIPTOR(ts), $hour)", "only SESSION takes PARTITION BY"},
	{"SELECT ^TUMBLE_END(ts, $hour) FROM a", "belongs in the SELECT or HAVING of a query with GROUP BY TUMBLE(...)"},
	{"SELECT ^TUMBLE_END(ts, $second) FROM a GROUP BY TUMBLE(ts, $hour)", "does not match the TUMBLE in GROUP BY"},
	{"SELECT 1 FROM a GROUP BY ^HOP(ts, $hour)", "HOP takes (time, slide, size)"},
	{"SELECT 1 FROM a GROUP BY TUMBLE(ts, $hour), ^SESSION(ts, $hour)", "GROUP BY has two windows"},
	{"SELECT 1 FROM a GROUP BY ROLLUP (k), ^SESSION(ts, $hour)", "not clear which keys share a session"},
	{"SELECT 1 FROM a GROUP BY ^CUMULATE(ts, $second, $hour)", "CUMULATE is a window, not a value"},

	{"SELECT ^SUM(v) OVER (ORDER BY ts) FROM a", "SUM with OVER is not supported"},
	{"SELECT ^RANK() OVER (PARTITION BY $bounds ORDER BY v) FROM $hop", "RANK with OVER is not supported"},
	{"SELECT ^ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) FROM a", "ROW_NUMBER without a window"},
	{"SELECT ^ROW_NUMBER() OVER (PARTITION BY $bounds) FROM $hop", "needs an order"},
	{"SELECT 1 + ^ROW_NUMBER() OVER (PARTITION BY $bounds ORDER BY v) FROM $hop", "must be a select item by itself"},
	{"SELECT * FROM (SELECT ^ROW_NUMBER() OVER (PARTITION BY $bounds ORDER BY v) AS rn FROM $hop) WHERE rn > 3", "this rank has no limit"},
	{"SELECT * FROM (SELECT rn - 9 AS rn, now FROM (SELECT NOW() AS now, ^ROW_NUMBER() OVER (PARTITION BY $bounds ORDER BY v) AS rn FROM $hop)) " +
		"WHERE rn = 1", "this rank has no limit"},

	{"SELECT a.k FROM a ^JOIN b ON a.k = b.k", "this join would keep every row forever"},
	{"SELECT a.k FROM a ^JOIN b ON b.ts >= a.ts", "from below and above"},
	{"SELECT a.k FROM a ^LEFT JOIN b ON a.k = b.k WHERE a.ts = b.ts", "(for an outer join, in ON)"},
	{"SELECT a.k FROM a ^JOIN b ON b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' MONTH", "would keep every row forever"},
	{"SELECT l.k FROM $session l ^JOIN $session r ON l.window_start = r.window_start", "would keep every row forever"},
	{"SELECT a.k FROM a ^JOIN b ON b.ts BETWEEN a.ts + $hour AND a.ts", "the lower is above the upper"},
	{"SELECT a.k FROM a ^JOIN z ON a.ts = z.ts", "on different clocks"},
	{"SELECT a.k FROM a ^JOIN z ON a.pt = z.ts", "on different clocks"},
	{"SELECT a.k FROM a ^JOIN " + groups + " g ON a.ts = g.ts", "a join cannot read an updating result"},
	{"SELECT 1 FROM a JOIN ^a ON TRUE", "two tables here are named a"},
	{"SELECT 1 FROM a JOIN z USING (^u)", `USING names "u", which one side lacks`},
	{"SELECT k FROM a WHERE k ^IN (SELECT k FROM b)", "would keep every row forever"},
	{"SELECT k FROM a WHERE k ^IN (SELECT k, v FROM b)", "compares 1 values with a subquery of 2 columns"},
	{"SELECT k FROM a WHERE ROW() ^IN (SELECT k FROM b)", "compares 0 values with a subquery of 1 columns"},
	{"SELECT k FROM a WHERE v = 1 OR EXISTS ^(SELECT k FROM b)", "a subquery must be a whole term of WHERE"},
	{"SELECT k FROM $tumble l WHERE v IN (^SELECT MAX(v) FROM $other r WHERE $same GROUP BY $bounds)", "uses l from the outer query"},

	{"SELECT id FROM ^things", "it is a table and cannot be read as a stream"},
	{"SELECT id FROM ^things FOR SYSTEM_TIME AS OF PROCTIME()", "belongs on the right of a JOIN"},
	{"SELECT k FROM a JOIN" + lookup + "^a.ts ON id = v", "cannot give the version as of ts"},
	{"SELECT k FROM a ^JOIN" + lookup + "pt ON label = k", "needs the whole primary key of things; add `things.id = ...` to ON"},
	{"SELECT k FROM a ^FULL JOIN" + lookup + "pt ON id = v", "a lookup cannot be a FULL join"},
	{"SELECT k FROM " + groups + " ^JOIN" + lookup + "PROCTIME() ON id = n", "a lookup cannot follow an updating result"},
	{"SELECT 1 FROM a JOIN ^b FOR SYSTEM_TIME AS OF a.pt ON a.k = b.k", "b is not a table"},

	{"SELECT /*+ ^BROADCAST(a) */ k FROM a", "unknown hint BROADCAST"},
	{"SELECT k FROM a /*+ OPTIONS(^'scan.startup.mode' = 'x') */", "OPTIONS takes only 'parallelism'"},
	{"SELECT k FROM a /*+ OPTIONS(^'parallelism' = '0') */", "give a whole number from 1 to"},
	{"SELECT /*+ OPTIONS('parallelism' = '2') */ k FROM a /*+ OPTIONS(^'parallelism' = '3') */", "another hint sets the parallelism to 2"},
	{"SELECT /*+ STATE_TTL(^'soon') */ k FROM a", "STATE_TTL: "},
	{"SELECT /*+ STATE_TTL(^'totl' = '1 h') */ SUM(v) AS total FROM a", `nor the alias of one of its aggregates; did you mean "total"?`},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		column := 7 + strings.Index(shorthand.Replace(c.sql), "^")
		_, err := build(t, jobWith(strings.Replace(c.sql, "^", "", 1)), plan.Options{})
		if got, place := fmt.Sprint(err), fmt.Sprintf("job.yaml:22:%d: ", column); !strings.HasPrefix(got, place) || !strings.Contains(got, c.want) {
			t.Errorf("%s\n got: %s\nwant: %s... %s", c.sql, got, place, c.want)
		}
	}
}

func TestJobRefusals(t *testing.T) {
	source := func(old, new string) string { return strings.Replace(jobWith("SELECT k FROM b"), old, new, 1) }
	const again = "SELECT MAX(n) FROM " + counts + " GROUP BY $bounds"
	for _, c := range []struct{ job, line, want string }{
		{source("u BIGINT", "k BIGINT"), "4", `source a has two columns named "k"`},
		{source("100 / v", "100 / vv"), "4", `unknown column "vv"; did you mean "v"?`},
		{source("u BIGINT", "u BIGINT METADATA FROM 'ofset'"), "4", `did you mean "offset"?`},
		{source("column: ts", "column: tss"), "5", `source a has no column "tss"; did you mean "ts"?`},
		{source("column: ts", "column: u"), "5", "add a computed column such as `ts AS TO_TIMESTAMP_LTZ(u, 3)`"},
		{source("column: ts", "column: pt"), "5", "pt follows the clock, so it is no event time"},
		{source("primary_key: [id]", "primary_key: [known]"), "17", `primary_key names "known", which is not a physical column`},
		{jobWith("SELECT k FROM a", "sink: {topic: b}"), "23", `writes to "b", which source b reads`},
		{jobWith("SELECT k FROM a", "sink: {key: [kk]}"), "23", `which the query does not select; did you mean "k"?`},
		{jobWith("SELECT k, u FROM a GROUP BY k, u", "sink: {key: [k]}"), "23", "sink.key lacks u"},
		{jobWith("SELECT k, u FROM a GROUP BY k, u", "sink: {key_format: raw}"), "23", "the key of query q (k, u)"},
		{jobWith("SELECT $bounds FROM $cumulate GROUP BY $bounds", "sink: {key: [window_start]}", "emit_every: 1s"), "23", "sink.key lacks window_end"},
		{jobWith("SELECT * FROM "+counts, "sink: {key: [$bounds, k, n]}", "emit_every: 1s"), "23", "sink.key names n, which changes"},
		{jobWith("SELECT k FROM a UNION ALL SELECT DISTINCT k FROM b"), "21", "mixes updating rows with plain ones"},
		{jobWith("SELECT COUNT(*) FROM a", "emit_every: 1s"), "23", "emit_every needs a query that ends in a window aggregate"},
		{jobWith(again, "allowed_lateness: 1s"), "23", "allowed_lateness needs a query with exactly one window or session stage"},
		{jobWith("SELECT * FROM "+counts, "emit_every: 1s") + queryText("r", "SELECT k FROM q"), "26", "no query can read it"},
		{jobWith("SELECT k FROM r") + queryText("r", "SELECT k FROM q"), "25", "reads itself (q -> r -> q)"},
		{jobWith(doubling("SELECT k FROM a", "SELECT k FROM @ UNION ALL SELECT k FROM @")), "22", "in more than 4096 ways"},
		{jobWith(doubling("SELECT ts FROM a", "SELECT * FROM @ l JOIN @ r ON l.ts = r.ts")), "22", "more than 10000 columns"},
		{jobWith(doubling("SELECT k FROM a", "SELECT DISTINCT k FROM (SELECT DISTINCT k FROM @)")), "21", "needs 78 stages, and the limit is 64"},
		{jobWith("SELECT k FROM a WHERE v IN (0" + strings.Repeat(",1", 50_000) + ")"), "22", "more than 50000 terms"},
	} {
		_, err := build(t, shorthand.Replace(c.job), plan.Options{})
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "job.yaml:"+c.line+":") || !strings.Contains(got, c.want) {
			t.Errorf(" got: %.300s\nwant: line %s, %s", got, c.line, c.want)
		}
	}
}
