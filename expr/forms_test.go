package expr

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// edgeColumns returns a vector for each of many types. It holds NULL and the edges of that type.
func edgeColumns(t *testing.T) (vectors []*column.Vector) {
	tr := translator{}
	for _, sources := range [][]string{
		{"NULL"}, {"TRUE", "FALSE"}, {"CAST(-128 AS TINYINT)", "CAST(127 AS TINYINT)"}, {"0", "-1", "3", "2147483647", "-2147483648"},
		{"9223372036854775807", "-9223372036854775808"}, {"CAST(3e38 AS FLOAT)"}, {"0e0 / 0", "-1e0 / 0", "1.7e308", "5e-324", "-0e0"},
		{"0.0", "-9.9"}, {"99999999999999999999999999999999999999", "-99999999999999999999999999999999999999"}, {"-.99999999999999999999999999999999999999"},
		{"''", "'é'", "'$[*]'", "'[1]'", "'yyyy VV'", "'UTC'", "'9999-12-31 23:59:59'", "'HOST'"}, {"X''", "X'FF'"},
		{"DATE '0000-01-01'", "DATE '9999-12-31'"}, {"TIME '23:59:59.999'"}, {"TIMESTAMP '0000-01-01 00:00:00'", "TIMESTAMP '9999-12-31 23:59:59'"},
		{"TIMESTAMP '1678-01-01 00:00:00.000000001'"}, {"TO_TIMESTAMP_LTZ(-62167219200, 0)", "TO_TIMESTAMP_LTZ(253402300799, 0)"},
		{"INTERVAL '0.001' SECOND * -9223372036854775807", "INTERVAL '1' DAY"}, {"INTERVAL '1' MONTH * -2147483648"},
		{"ARRAY['a', NULL]", "SPLIT('', ',')"}, {"ARRAY[NULL]"}, {"MAP['a', ARRAY[1.5]]"}, {"ROW(1, 'a')"},
	} {
		var v *column.Vector
		for _, source := range sources {
			e, err := tr.bind(source)
			if err != nil || e.value == nil {
				t.Fatalf("%s is not a constant: %v", source, err)
			}
			if v == nil {
				v = Null(e.typ).value
			}
			v.AppendFrom(e.value, 0)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

// randomArguments makes columns and literals, and puts the columns in the batch. A column is named for its type.
func randomArguments(random *rand.Rand, edges []*column.Vector, batch *column.Batch) (args []*Expr) {
	var from *column.Vector
	for range random.IntN(5) {
		if from == nil || random.IntN(3) > 0 {
			from = edges[random.IntN(len(edges))]
		}
		v := column.NewVector(from.Type)
		for range batch.Rows {
			v.AppendFrom(from, random.IntN(from.Len()))
		}
		if random.IntN(4) == 0 {
			args = append(args, Literal(v))
		} else {
			args, batch.Columns = append(args, Column(len(batch.Columns), v.Type.String(), v.Type)), append(batch.Columns, v)
		}
	}
	return args
}

// withKeyword adds a keyword where the parser would.
func withKeyword(random *rand.Rand, name string, args []*Expr) []*Expr {
	keyword := Symbol([]string{"NANOSECOND", "HOUR", "WEEK", "MILLENNIUM", "EPOCH"}[random.IntN(5)])
	switch name {
	case "TRIM":
		return slices.Insert(args, 0, Symbol("BOTH"))
	case "IS JSON":
		return slices.Insert(args, 0, Symbol("VALUE"))
	case "EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF":
		return slices.Insert(args, 0, keyword)
	case "FLOOR", "CEIL":
		if len(args) == 2 {
			args[1] = keyword
		}
	}
	return args
}

// inRange reports whether a row holds a value of its vector's type.
func inRange(v *column.Vector, row int) bool {
	switch t := v.Type; t.Kind {
	case column.String:
		return utf8.Valid(v.Bytes(row))
	case column.Decimal:
		return t.Scale >= 0 && t.Scale <= t.Precision && scalar.Fits(v.Decimals[row], t.Precision)
	case column.Float:
		return math.IsNaN(v.Floats[row]) || float64(float32(v.Floats[row])) == v.Floats[row]
	case column.Time:
		return v.Ints[row] >= 0 && v.Ints[row] < scalar.MillisPerDay
	case column.Date:
		return v.Ints[row] >= scalar.MinDays && v.Ints[row] <= scalar.MaxDays
	case column.Timestamp, column.TimestampLTZ:
		seconds, nanos := scalar.SplitTicks(v.Ints[row], t.Precision)
		ticks, _ := scalar.Ticks(t, seconds, nanos)
		return ticks == v.Ints[row] && seconds >= scalar.MinSeconds && seconds <= scalar.MaxSeconds
	}
	least, most := v.Type.Kind.IntegerRange()
	return !v.Type.Kind.InInts() || v.Ints[row] >= least && v.Ints[row] <= most
}

func TestAnyCallIsRefusedOrKeepsItsType(t *testing.T) {
	random, b, edges := rand.New(rand.NewPCG(4, 4)), Binder{Zone: newYork(t)}, edgeColumns(t)
	printed := map[string]column.Type{}
	check := func(e *Expr, batch column.Batch) {
		if earlier, ok := printed[e.String()]; ok && !earlier.Equal(e.typ) {
			t.Fatalf("%s is both %s and %s", e, earlier, e.typ)
		}
		printed[e.String()] = e.typ
		ctx := Context{Now: testNow}
		v := NewEvaluator(e).Eval(batch, &ctx)
		checkStorage(t, v, batch.Rows)
		for row := range batch.Rows {
			if !v.Type.Equal(e.typ) || !inRange(v, row) {
				t.Fatalf("%s gives %s, which is no %s", e, valueText(v, row), e.typ)
			}
		}
	}
	for _, name := range b.Names() {
		accepted := 0
		for tries := 0; tries < 1000 || accepted == 0 && tries < 100_000; tries++ {
			batch := column.Batch{Rows: 6}
			if e, err := b.Call(name, withKeyword(random, name, randomArguments(random, edges, &batch))...); err == nil {
				check(e, batch)
				accepted++
			}
		}
		if accepted == 0 && name != "SHA2" && name != "FIELD" { // which take only certain constants
			t.Errorf("no call of %s was accepted", name)
		}
	}
	for _, from := range edges {
		for _, to := range edges {
			if e, err := b.Cast(Column(0, from.Type.String(), from.Type), to.Type); err == nil {
				check(e, column.Batch{Rows: from.Len(), Columns: []*column.Vector{from}})
			}
		}
	}
}
