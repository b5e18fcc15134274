package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"aggsvc/column"
)

var testColumns = []column.Field{
	{Name: "a", Type: intType}, {Name: "b", Type: bigintType}, {Name: "x", Type: column.DecimalOf(10, 2)}, {Name: "f", Type: doubleType},
	{Name: "s", Type: stringType}, {Name: "ts", Type: column.TimestampOf(3)}, {Name: "ltz", Type: instantType}, {Name: "a + b", Type: intType},
}

func mustBind(t testing.TB, source string) *Expr {
	t.Helper()
	tr := translator{Binder: Binder{Zone: newYork(t)}, columns: testColumns}
	e, err := tr.bind(source)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// testBatch fills testColumns. In row i, a is i modulo 100.
func testBatch(rows int) column.Batch {
	v := column.NewVectors(column.Types(testColumns))
	for i := range int64(rows) {
		v[0].AppendInt(i % 100)
		v[1].AppendInt(testNow + i)
		v[2].AppendDecimal(column.Int128Of(i * 37))
		v[3].AppendFloat(float64(i) / 8)
		v[4].AppendBytes(fmt.Append(nil, i*7))
		v[5].AppendInt(testNow + i*977)
		v[6].AppendInt(testNow + i*977)
		v[7].AppendNull()
	}
	return column.Batch{Columns: v, Rows: rows}
}

func TestString(t *testing.T) {
	for source, want := range map[string]string{
		"a + b * 2":                          "a + (b * 2)",
		"(a + b) * 2":                        "(a + b) * 2",
		"`a + b` * 2":                        "`a + b` * 2",
		"a + (1 + 1)":                        "a + 2",
		"a + CAST(2 AS BIGINT)":              "a + CAST(2 AS BIGINT)",
		"a + 2.0":                            "a + 2.0",
		"a + 2e0":                            "a + 2.0E0",
		"s NOT IN ('it''s', 'b')":            "NOT (s IN ('it''s', 'b'))",
		"a BETWEEN 1 AND 2":                  "(a >= 1) AND (a <= 2)",
		"CASE WHEN a IS NULL THEN x END":     "CASE WHEN a IS NULL THEN x ELSE NULL END",
		"CAST(NULL AS INT)":                  "CAST(NULL AS INT)",
		"ARRAY[1][a]":                        "CAST(ARRAY[1] AS ARRAY<INT>)[a]",
		"TRY_CAST(s AS DECIMAL(5, 1))":       "TRY_CAST(s AS DECIMAL(5, 1))",
		"ts - INTERVAL '5' SECOND":           "ts - INTERVAL '5' SECOND",
		"HOUR(ts)":                           "EXTRACT(HOUR, ts)",
		"HOUR(ltz)":                          "EXTRACT(HOUR, ltz) IN ZONE 'America/New_York'",
		"ltz > ts":                           "ltz > (CAST(ts AS TIMESTAMP_LTZ(3)) IN ZONE 'America/New_York')",
		"ltz > TIMESTAMP '2024-01-01 00:00'": "ltz > TIMESTAMP_LTZ '2024-01-01 05:00:00.000'",
	} {
		if got := mustBind(t, source).String(); got != want {
			t.Errorf("%s prints as %s, want %s", source, got, want)
		}
	}
}

func TestTakingApart(t *testing.T) {
	e := mustBind(t, "a = b AND s <> ''")
	var read []int
	e.EachColumn(func(index int) { read = append(read, index) })
	name, args := e.Function()
	if _, sides := args[0].Function(); name != "AND" || !slices.Equal(read, []int{0, 1, 4}) || sides[0].String() != "CAST(a AS BIGINT)" {
		t.Errorf("%s is %s of %v and reads %v", e, name, args, read)
	}
	changed := e.Substitute(func(index int) *Expr { return map[int]*Expr{1: mustBind(t, "b - b + 2")}[index] })
	if got := NewEvaluator(changed).Eval(testBatch(4), &Context{}).Ints; !slices.Equal(got, []int64{0, 0, 1, 0}) {
		t.Errorf("%s gives %v", changed, got)
	}
	if e.String() != "(a = b) AND (s <> '')" || e.Volatile() || !mustBind(t, "ltz < NOW()").Volatile() {
		t.Errorf("%s was changed, or volatility is wrong", e)
	}
	if batch := testBatch(1); NewEvaluator(mustBind(t, "s")).Eval(batch, &Context{}) != batch.Columns[4] {
		t.Error("a bare column was copied")
	}
}

func TestFailures(t *testing.T) {
	var ctx Context
	v := NewEvaluator(mustBind(t, "IF(a < 3, 6 / MOD(a, 2), 0)")).Eval(testBatch(5), &ctx)
	const want = "6 / MOD(a, 2) fails for 0: division by zero; write the divisor as NULLIF(divisor, 0) to get NULL"
	if len(ctx.Failures) != 2 || ctx.Failures[1].Row != 2 || ctx.Failures[1].Err.Error() != want || !errors.Is(ctx.Failures[0].Err, errDivisionByZero) {
		t.Errorf("failures are %v", ctx.Failures)
	}
	if !slices.Equal(v.Nulls, []bool{true, false, true, false, false}) {
		t.Errorf("NULLs are %v", v.Nulls)
	}
}

func TestExpressionSizeIsBounded(t *testing.T) {
	tr := translator{columns: testColumns}
	_, err := tr.bind(strings.Repeat("NULLIF(", 40) + "a" + strings.Repeat(", 1)", 40))
	if err == nil || !strings.Contains(err.Error(), "more than 200000 parts") {
		t.Errorf("got %v", err)
	}
}

func TestLongValueCanBePassedOn(t *testing.T) {
	long := Text(strings.Repeat("a", maxValueBytes+1))
	for _, source := range []string{"ARRAY[s][1]", "MAP[1, s][1]", "ARRAY_MAX(ARRAY[s])", "ARRAY_JOIN(ARRAY[s], ',')", "UPPER(s)"} {
		var ctx Context
		e := mustBind(t, source).Substitute(func(int) *Expr { return long })
		if v := NewEvaluator(e).Eval(column.Batch{Rows: 1}, &ctx); len(v.Data) != maxValueBytes+1 {
			t.Errorf("%s gives %d bytes and %v", source, len(v.Data), ctx.Failures)
		}
	}
}

func TestHashBucketNeverChanges(t *testing.T) {
	v := column.NewVector(stringType)
	v.AppendBytes([]byte("tea"))
	v.AppendBytes([]byte("cake"))
	v.AppendNull()
	e, err := Binder{}.Call("$HASH_BUCKET", Column(0, "s", stringType), Int(1024))
	if err != nil {
		t.Fatal(err)
	}
	got := NewEvaluator(e).Eval(column.Batch{Columns: []*column.Vector{v}, Rows: 3}, &Context{})
	if !slices.Equal(got.Ints, []int64{817, 746, 872}) || slices.Contains(got.Nulls, true) || slices.Contains(Binder{}.Names(), "$HASH_BUCKET") {
		t.Errorf("buckets are %v, NULL in %v", got.Ints, got.Nulls)
	}
}

var hotExpressions = []string{
	"a > 50", "s = '77'", "a > 5 AND f < 9", "s IN ('7', '14', '21')", "s LIKE '%7_'", "a * 3 + b", "f / 3", "x * a", "x / 3", "x > 9.5",
	"TO_TIMESTAMP_LTZ(b, 3)", "ts + INTERVAL '1' HOUR", "HOUR(ltz)", "DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm')", "UPPER(s)",
	"CAST(s AS INT)", "CAST(s AS DOUBLE)", "CAST(a AS DOUBLE)", "CAST(f AS DECIMAL(10, 2))", "CAST(b AS STRING)", "CAST(f AS STRING)", "CAST(ltz AS TIMESTAMP(3))",
	"CASE WHEN a > 50 THEN 1 ELSE 0 END", "CASE WHEN a > 50 THEN 'big' ELSE s END", "IF(a = 0, 0, b / a)",
}

func TestNoAllocation(t *testing.T) {
	batch, ctx := testBatch(256), &Context{}
	for _, source := range hotExpressions {
		evaluator := NewEvaluator(mustBind(t, source))
		evaluator.Eval(batch, ctx)
		if n := testing.AllocsPerRun(5, func() { evaluator.Eval(batch, ctx) }); n > 0 {
			t.Errorf("%s allocates %v times a batch", source, n)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	batch, ctx := testBatch(1024), &Context{}
	for _, source := range hotExpressions {
		b.Run(strings.ReplaceAll(source, "/", "÷"), func(b *testing.B) {
			evaluator := NewEvaluator(mustBind(b, source))
			for b.Loop() {
				evaluator.Eval(batch, ctx)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Rows), "ns/row")
		})
	}
}

func TestAFunctionThatMiscountsSpoilsNoOtherRow(t *testing.T) {
	number := column.Of(column.BigInt)
	repeat := Function{Name: "REPEAT_ITSELF", Bind: Takes(number).Returns(number, func(c *Call, row int) error {
		for range c.Args[0].Ints[row] {
			c.Out.AppendInt(c.Args[0].Ints[row])
		}
		return nil
	})}
	e, err := Binder{Extra: []Function{repeat}}.Call(repeat.Name, Column(0, "n", number))
	if err != nil {
		t.Fatal(err)
	}
	in := column.NewVector(number)
	for _, n := range []int64{0, 2, 1} {
		in.AppendInt(n)
	}
	var ctx Context
	out := NewEvaluator(e).Eval(column.Batch{Columns: []*column.Vector{in}, Rows: 3}, &ctx)
	if len(ctx.Failures) != 2 || !strings.Contains(ctx.Failures[1].Err.Error(), "appended 2") || out.Len() != 3 || out.Ints[2] != 1 {
		t.Errorf("got %v, with failures %v", out.Ints, ctx.Failures)
	}
}
