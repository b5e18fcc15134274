package cli

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"aggsvc/test/system/rig"
)

func TestTryAccountsForEveryRow(t *testing.T) {
	inFolder(t, "job.yaml", revenueJob, "o.jsonl", orders)
	out, log := command(t, 0, "try -c job.yaml --input orders=o.jsonl --late late --dead dead")
	if out != revenue || contentOf(t, "dead") != lines(orders)[3]+"\n" || contentOf(t, "late") != lines(orders)[5]+"\n" {
		t.Errorf("results:\n%sdead: %slate: %s", out, contentOf(t, "dead"), contentOf(t, "late"))
	}
	contains(t, log, `dead: o.jsonl:4: column amount: "many" is not a number`, "such as o.jsonl:6", "6 rows: 3 used, 1 filtered, 1 late, 1 dead; 2 results")
	if out, _ := command(t, 0, "try -c job.yaml --input -", orders); out != revenue {
		t.Errorf("from standard input:\n%s", out)
	}
}

func TestTryNamesLines(t *testing.T) {
	good, bad := "a;1;2025-03-14 09:00\n", "a;1;14/03/2025\n"
	inFolder(t, "job.yaml", revenueJob,
		"some.csv", "shop;amount;ts\n"+good+"\n\"two\nlines\";1;2025-03-14 09:00\na;1\n"+good+good+bad,
		"most.csv", "shop;amount;ts\n"+good+strings.Repeat(bad, 600))
	_, log := command(t, 0, "try -c job.yaml --input orders=some.csv --partitions 3 --instances 2")
	contains(t, log, "dead: some.csv:6: the header has 3 cells", "dead: some.csv:9: column ts", "6 rows: 4 used, 0 filtered, 0 late, 2 dead")
	_, log = command(t, 1, "try -c job.yaml --input orders=most.csv")
	contains(t, log, "aggsvc: most.csv:503: 501 of the last 502 records are dead", "column ts")
}

func TestTryWithNothingToRead(t *testing.T) {
	inFolder(t, "job.yaml", revenueJob)
	_, log := command(t, 1, "try -c job.yaml --input -", strings.ReplaceAll(orders, `"ts"`, `"TS"`))
	contains(t, log, `no record has had a field "ts", so it is always NULL; did you mean "TS"?`, "no row of standard input could be read", "1 more row not shown")
	_, log = command(t, 1, "try -c job.yaml --input -", "\n")
	contains(t, log, "there is no row in standard input")
}

func TestTryPrintsTheFinalTable(t *testing.T) {
	inFolder(t, "job.yaml", revenueJob+"  totals:\n    sql: SELECT shop, SUM(amount) AS total FROM orders GROUP BY shop HAVING SUM(amount) < 10\n")
	if out, _ := command(t, 0, "try -c job.yaml --query totals --input -", orders); out != `{"shop":"b","total":4}`+"\n" {
		t.Error(out)
	}
	_, log := command(t, 2, "try -c job.yaml --input -")
	contains(t, log, "pick one with --query: revenue, totals")
}

func TestTryCountsATablesRows(t *testing.T) {
	inFolder(t, "shops.jsonl", `{"id":1}`+"\n"+`{"id":2}`, "job.yaml", `application: a
sources: {orders: {columns: [shop INT]}, shops: {columns: [id INT], primary_key: [id]}}
queries: {q: {sql: SELECT id FROM orders JOIN shops FOR SYSTEM_TIME AS OF PROCTIME() ON shop = id}}`)
	const line = "try -c job.yaml --input shops=shops.jsonl --input orders=-"
	_, log := command(t, 0, line, `{"shop":1}`)
	contains(t, log, "3 rows: 3 used")
	_, log = command(t, exitFailed, line, `{"shop":"x"}`)
	contains(t, log, "3 rows: 2 used, 0 filtered, 0 late, 1 dead", "no row of standard input could be read")
}

func TestTryTakesAPathWithAnEqualsSign(t *testing.T) {
	inFolder(t, "job.yaml", revenueJob, "day=14.jsonl", orders)
	for _, input := range []string{"day=14.jsonl", "orders=day=14.jsonl"} {
		if out, _ := command(t, 0, "try -c job.yaml --input "+input); out != revenue {
			t.Errorf("%s gave:\n%s", input, out)
		}
	}
}

func TestTrySortsByKey(t *testing.T) {
	inFolder(t, "job.yaml", "{application: a, sources: {s: {columns: [k DOUBLE]}}, queries: {q: {sql: SELECT DISTINCT k FROM s}}}")
	out, _ := command(t, 0, "try -c job.yaml --input -", "k\n10\n1.5\n-3\n9\n1.25\n-20\n")
	if got := strings.NewReplacer(`{"k":`, "", "}\n", " ").Replace(out); got != "-20.0 -3.0 1.25 1.5 9.0 10.0 " {
		t.Errorf("sorted as %s", got)
	}
}

func TestTryLeavesNothingBehind(t *testing.T) {
	inFolder(t, "job.yaml", revenueJob+"kafka: {brokers: ["+closedPort(t)+"]}\n")
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	left := func() []string {
		here, _ := filepath.Glob("*")
		there, _ := filepath.Glob(filepath.Join(temporary, "*"))
		return append(here[1:], there...)
	}
	command(t, 0, "try -c job.yaml --input -", orders)

	stdin, typing := io.Pipe()
	defer typing.Close()
	output, interrupt := background(t, "try -c job.yaml --input -", Streams{In: stdin})
	rig.Until(t, func() error { return rig.Unless(len(left()) > 0, "no temporary folder: %s", output) })
	if code := interrupt(); code != 1 || len(left()) > 0 || output.String() != "aggsvc: interrupted\n" {
		t.Errorf("exit code %d, left %v: %s", code, left(), output)
	}
}
