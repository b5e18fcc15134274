package plan_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"aggsvc/aggregate"
	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/config"
	"aggsvc/internal/plan"
	"aggsvc/serde"
	"aggsvc/topology"
	"aggsvc/windows"
)

func queryNames(job *topology.Job) (names string) {
	for _, q := range job.Queries {
		names += fmt.Sprintf("%s:%d ", q.Name, len(q.Stages))
	}
	return strings.TrimSpace(names)
}

func TestQueriesThatAreRead(t *testing.T) {
	reader := queryText("reader", "SELECT MAX(n) FROM q GROUP BY $bounds", "parallelism: 3")
	job := mustBuild(t, jobWith("SELECT * FROM "+counts)+reader)
	if got := queryNames(job); got != "reader:2" || job.Queries[0].Stages[0].Partitions != 3 {
		t.Errorf("planned %s, with %d partitions first", got, job.Queries[0].Stages[0].Partitions)
	}
	job = mustBuild(t, jobWith("SELECT /*+ OPTIONS('parallelism'='5') */ * FROM "+counts, "sink: {topic: out}")+reader)
	if got := queryNames(job); got != "q:1 reader:2" || job.Queries[0].Sink.Partitions != 5 || job.Queries[1].Stages[0].Partitions != 5 {
		t.Errorf("planned %s, and the hint gave the sink %d partitions", got, job.Queries[0].Sink.Partitions)
	}
	job, err := build(t, jobWith("SELECT * FROM "+counts)+reader, plan.Options{Only: "q"})
	if err != nil || queryNames(job) != "q:1" {
		t.Errorf("with Only: %v, %v", job, err)
	}
	if _, err := build(t, jobWith("SELECT * FROM a")+reader, plan.Options{Only: "raeder"}); !strings.Contains(fmt.Sprint(err), `did you mean "reader"?`) {
		t.Errorf("with a misspelt Only: %v", err)
	}
}

func TestWithDoesNotHideAQualifiedName(t *testing.T) {
	for name, want := range map[string]string{"a": "b", "shop.a": "a"} {
		if got := planned(t, "WITH a AS (SELECT k FROM b) SELECT k FROM "+name).Inputs[0].Source.Name; got != want {
			t.Errorf("%s reads the source %s, want %s", name, got, want)
		}
	}
	planned(t, "WITH things AS (SELECT k FROM b) SELECT label FROM a JOIN shop.things FOR SYSTEM_TIME AS OF pt ON id = v")
}

const orderSchema = `{"type": "record", "name": "order", "fields": [{"name": "id", "type": "long"}, {"name": "ms", "type": "long"}]}`

func TestColumnsFromASchemaFile(t *testing.T) {
	schema := filepath.Join(t.TempDir(), "order.avsc")
	if err := os.WriteFile(schema, []byte(orderSchema), 0o600); err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf(`application: app
sources:
  orders: {format: avro, schema_file: %q, key_columns: [shop], columns: [shop STRING, "ts AS TO_TIMESTAMP_LTZ(ms, 3)"]}
queries:
  q: {sql: "SELECT MAX(id) AS id, MAX(ms) AS ms FROM orders GROUP BY shop", sink: {format: avro, schema_file: %[1]q}}
`, schema)
	source := mustBuild(t, text).Sources[0]
	var columns []column.Field
	for _, c := range source.Columns {
		columns = append(columns, c.Field)
	}
	if got := fmt.Sprint(columns); got != "[{id BIGINT} {ms BIGINT} {shop STRING}]" {
		t.Fatalf("the columns are %s", got)
	}
	if source.Key == nil || source.Columns[2].From != topology.FromKey {
		t.Errorf("shop is not read from the key: %v", source.Columns)
	}
	job, err := build(t, text, plan.Options{JSONSources: []string{"orders"}, JSONSinks: true})
	if err != nil || job.Sources[0].Key != nil || job.Queries[0].Sink.Value.Schema() != "" {
		t.Errorf("as JSON, there is still a key reader or an Avro writer (%v)", err)
	}
}

func TestRegistryIsAskedOnlyForMissingColumns(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprintf(w, `{"subject": "bare-value", "version": 1, "id": 1, "schema": %q}`, orderSchema)
	}))
	defer server.Close()
	registry, err := serde.NewRegistry(serde.RegistryConfig{URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	defer registry.Close()
	for _, source := range []string{"listed", "bare"} {
		job, err := build(t, fmt.Sprintf(`application: app
schema_registry: {url: %q}
sources:
  listed: {format: avro, columns: [id BIGINT]}
  bare: {format: avro}
queries:
  q: {sql: "SELECT id, COUNT(*) AS n FROM %s GROUP BY id", sink: {topic: out, format: avro}}
`, server.URL, source), plan.Options{Registry: registry})
		if err != nil {
			t.Fatal(err)
		}
		if asked := requests.Load() > 0; asked != (source == "bare") {
			t.Errorf("reading %s made %d requests", source, requests.Load())
		}
		if sink := job.Queries[0].Sink; sink.Value.Subject() != "out-value" || sink.Key.Subject() != "out-key" {
			t.Errorf("the subjects are %s and %s", sink.Value.Subject(), sink.Key.Subject())
		}
	}
}

func TestExtensions(t *testing.T) {
	text := column.Of(column.String)
	options := plan.Options{
		Functions: []expr.Function{{Name: "same", Bind: expr.Takes(text).Returns(text, func(c *expr.Call, row int) error {
			c.Out.AppendFrom(c.Args[0], row)
			return nil
		})}},
		Aggregates: []aggregate.Definition{{Name: "gather", Bind: func(args []aggregate.Argument) (*aggregate.Function, error) {
			return aggregate.Collect([]column.Field{{Name: "x", Type: args[0].Type}}), nil
		}}},
		Windows: []windows.Definition{{Name: "weeks", New: func(args []*column.Vector) (windows.Assigner, error) {
			if len(args) != 1 {
				return nil, errors.New("WEEKS takes a count")
			}
			return windows.Tumble(args[0].Ints[0]*604_800_000, 0)
		}}},
	}
	job, err := build(t, jobWith("SELECT Gather(SAME(k)) FROM Weeks(TABLE a, DESCRIPTOR(ts), 2) GROUP BY $bounds"), options)
	if err != nil {
		t.Fatal(err)
	}
	if op := job.Queries[0].Stages[0].Operator.(*topology.WindowAggregate); op.Assigner.Span() != 14*86_400_000 || op.Calls[0].Args[0].String() != "SAME(k)" {
		t.Errorf("planned %s over %s", op.Calls[0].Args, op.Assigner)
	}
	if _, err = build(t, jobWith("SELECT * FROM WEEKS(TABLE a, DESCRIPTOR(ts))"), options); fmt.Sprint(err) != "job.yaml:22:21: WEEKS takes a count" {
		t.Errorf("the window's own error became %v", err)
	}
	options.Windows[0].Name = "hop"
	if _, err = build(t, jobWith("SELECT * FROM a"), options); !strings.Contains(fmt.Sprint(err), "window named HOP") {
		t.Errorf("a second HOP gave %v", err)
	}
}

// doubling returns WITH tables v0 to v39, each of which reads the one before as body says.
func doubling(first, body string) string {
	sql := "WITH v0 AS (" + first + ")"
	for i := 1; i < 40; i++ {
		sql += fmt.Sprintf(", v%d AS (%s)", i, strings.ReplaceAll(body, "@", fmt.Sprint("v", i-1)))
	}
	return sql + " SELECT * FROM v39"
}

func TestExpressionsThatDoubleStaySmall(t *testing.T) {
	text := 0
	for _, p := range stepsOf[*topology.Project](planned(t, doubling("SELECT v FROM a", "SELECT v + v AS v FROM @"))) {
		text += len(fmt.Sprint(p.Columns))
	}
	if text == 0 || text > 100_000 {
		t.Errorf("the plan's expressions take %d bytes", text)
	}
}

func FuzzBuild(f *testing.F) {
	for _, c := range lowerings {
		f.Add(shorthand.Replace(c.sql))
	}
	for _, c := range refusals {
		f.Add(shorthand.Replace(strings.Replace(c.sql, "^", "", 1)))
	}
	cfg, err := config.Parse("job.yaml", []byte(jobWith("SELECT k FROM a")))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		cfg.Queries[0].SQL = config.Text{Value: sql}
		job, err := plan.Build(t.Context(), cfg, plan.Options{})
		var placed *config.Error
		if err == nil {
			checkShapes(t, job)
		} else if !errors.As(err, &placed) {
			t.Errorf("this error has no place: %v", err)
		}
	})
}

func TestALookupNeedsTheKeyUnrounded(t *testing.T) {
	for _, c := range []struct {
		key, on string
		found   bool
	}{
		{"DECIMAL(9, 2)", "id = v", true},
		{"DECIMAL(9, 2)", "CAST(id AS INT) = v", false},
		{"FLOAT", "id = CAST(v AS DOUBLE)", true},
		{"DOUBLE", "CAST(id AS BIGINT) = v", false},
		{"TIMESTAMP(3)", "id = CAST(ts AS TIMESTAMP(6))", true},
		{"TIMESTAMP(6)", "CAST(id AS TIMESTAMP(3)) = ts", false},
	} {
		cfg, err := config.ParseWithEnv("job.yaml", fmt.Appendf(nil, `application: a
sources: {a: {columns: [v INT, ts TIMESTAMP(3)]}, p: {columns: ["id %s"], primary_key: [id]}}
queries: {q: {sql: "SELECT v FROM a JOIN p FOR SYSTEM_TIME AS OF PROCTIME() ON %s"}}`, c.key, c.on), nil)
		if err == nil {
			_, err = plan.Build(t.Context(), cfg, plan.Options{})
		}
		if c.found != (err == nil) || err != nil && !strings.Contains(err.Error(), "needs the whole primary key") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
