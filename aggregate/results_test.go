package aggregate

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"aggsvc/column"
)

func TestExactResults(t *testing.T) {
	most := new(big.Int).Sub(powerOfTen(38), big.NewInt(1))
	least, whole := new(big.Int).Neg(most), column.DecimalOf(38, 0)
	nan, negativeZero := math.NaN(), math.Copysign(0, -1)
	for _, c := range []struct {
		f    *Function
		rows []row
		want any
	}{
		{bind("SUM", bigint), single(math.MaxInt64, math.MaxInt64, -math.MaxInt64), math.MaxInt64},
		{bind("SUM", bigint), single(math.MaxInt64, 1), ErrOverflow},
		{bind("SUM", tinyint), single(127, 127), 254},
		{bind("SUM", whole), single(most, most, most, most, least, least, least), most},
		{bind("SUM", whole), single(most, big.NewInt(1)), ErrOverflow},
		{bind("SUM", whole), single(most, most, most, most), ErrOverflow}, // fits again modulo 2^128
		{bind("SUM", column.Of(column.Null)), single(nil), nil},
		{bind("AVG", bigint), single(math.MinInt64, math.MinInt64), math.MinInt64},
		{bind("AVG", integer), single(-2, -1), -1},
		{bind("AVG", huge), single(most, most, most, most), most},
		{bind("AVG", huge), single(big.NewInt(-1), big.NewInt(-2)), big.NewInt(-2)},
		{bind("AVG", money), single(big.NewInt(1), big.NewInt(2), big.NewInt(2)), big.NewInt(16667)},
		{bind("AVG", float), single(1.0, 0.0, 0.0), float64(float32(1.0 / 3))},
		{bind("VAR_POP", integer), single(1, 2), 0},
		{bind("VAR_SAMP", integer), single(1, 2), 1},
		{bind("VAR_POP", tinyint), single(-100, 100), ErrOverflow},
		{bind("VAR_SAMP", double), single(1e12+4, 1e12+7, 1e12+13, 1e12+16), 30.0},
		{bind("STDDEV_POP", double), single(0.1, 0.1, 0.1), 0.0},
		{bind("STDDEV_POP", double), single(math.Inf(1)), nan},
		{bind("STDDEV", double), single(1.0), nil},
		{bind("STDDEV", money), single(big.NewInt(100), big.NewInt(200)), big.NewInt(707107)},
		{bind("MAX", double), single(math.Inf(1), -nan, 1.0), nan},
		{bind("MIN", double), single(nan, 0.0, negativeZero), negativeZero},
		{must(Retractable(bind("MAX", double))), single(math.Inf(1), -nan, 1.0), nan},
		{bind("MEDIAN", double), single(nan, 1.0, 2.0), 2.0},
		{bind("APPROX_PERCENTILE", double, literal(integer, 0)), single(math.Inf(-1), 1.0), math.Inf(-1)},
		{bind("PERCENTILE", double, literal(column.ArrayOf(double), []any{0.25, 1.0})), single(10.0, 20.0, 30.0, 40.0), []any{17.5, 40.0}},
		{bind("PERCENTILE", double, literal(double, 0.25), integer), []row{{0.0, 0.25, 1}, {10.0, 0.25, 2}, {5.0, 0.25, -1}}, 5.0},
		{must(Distinct(bind("ARRAY_AGG", text))), []row{{"a", "\x02"}, {nil, "\x03"}, {nil, "\x01"}}, []any{nil, "a"}},
		{must(Distinct(bind("LISTAGG", text))), []row{{"a", "\x02"}, {nil, "\x01"}}, "a"},
		{Final(bind("SUM", bigint)), single("\x02"), column.ErrCorrupt},
	} {
		a := holding(c.f, c.rows...)
		expect(t, c.f, a, 0, c.want)
		copied := holding(c.f)
		apply(t, copied.Merge, 0, a.Encode(nil, 0))
		expect(t, c.f, copied, 0, c.want)
	}
}

func TestInvertibleFunctions(t *testing.T) {
	for f, want := range map[*Function]bool{
		bind("COUNT"): true, bind("SUM", integer): true, bind("AVG", money): true, bind("MEDIAN", double): true,
		must(Distinct(bind("COUNT", text))): true, must(Distinct(bind("SUM", double))): true, Collect(payload): true,
		bind("SUM", double): false, bind("AVG", float): false, bind("STDDEV", double): false, bind("MAX", integer): false,
	} {
		for _, f := range []*Function{f, Partial(f), Final(f)} {
			if _, got := f.New().(Invertible); got != want {
				t.Errorf("%s%v: Invertible is %v", f.Name, f.Args, got)
			}
		}
	}
}

func TestNegativeCountsAreAbsent(t *testing.T) {
	for f, want := range map[*Function]any{must(Distinct(bind("COUNT", integer))): 1, must(Retractable(bind("MAX", integer))): 1} {
		a := holding(f, single(1, 2)...).(Invertible)
		apply(t, a.Subtract, 0, holding(f, single(2, 2, 3)...).Encode(nil, 0))
		expect(t, f, a, 0, want)
	}
}

func TestLargeCounts(t *testing.T) {
	state := func(value any, typ column.Type) []byte {
		return append(column.AppendCell(binary.AppendVarint(nil, 1<<40+3), encoded([]column.Type{typ}, row{value})), 0)
	}
	for f, want := range map[*Function]any{must(Retractable(bind("SUM", double))): float64(1<<40+3) / 2, Collect([]column.Field{{Type: double}}): ErrOverflow} {
		a := holding(f)
		apply(t, a.Merge, 0, state(0.5, double))
		expect(t, f, a, 0, want)
	}
}

func TestRefusals(t *testing.T) {
	message := func(_ *Function, err error) string { return errors.Join(err, errors.New("")).Error() }
	for _, c := range [][2]string{
		{message(tryBind("SUM", text)), "SUM takes a number, but its argument is STRING; convert it with CAST"},
		{message(tryBind("AVG")), "AVG takes one argument, but it has 0"},
		{message(tryBind("MAX", column.ArrayOf(column.MapOf(text, text)))), "a MAP has no order"},
		{message(tryBind("BOOL_OR", integer)), "takes a BOOLEAN"},
		{message(tryBind("LISTAGG", integer)), "takes a STRING"},
		{message(tryBind("LISTAGG", text, text)), "must be a string literal"},
		{message(tryBind("PERCENTILE", double)), "as in PERCENTILE(x, 0.95)"},
		{message(tryBind("PERCENTILE", double, double)), "must be a literal number"},
		{message(tryBind("PERCENTILE", double, literal(double, nil))), "must be a literal number"},
		{message(tryBind("PERCENTILE", double, literal(integer, 95))), "must be from 0 to 1, but it is 95"},
		{message(tryBind("PERCENTILE", double, literal(double, 0.5), double)), "an integer as its frequency"},
		{message(tryBind("APPROX_COUNT_DISTINCT")), "needs an argument"},
		{message(Distinct(bind("COUNT"))), "as in COUNT(DISTINCT x)"},
		{message(Retractable(bind("LAST_VALUE", text))), "LAST_VALUE cannot read an updating input: it follows the order of events"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %q, want %q in it", c[0], c[1])
		}
	}
}

func TestCustomResultIsOneValue(t *testing.T) {
	failure := errors.New("no answer")
	for values, returned := range []error{nil, failure, nil} {
		f := Custom[int]{Name: "ODD", Result: text, Finish: func(_ *int, out *column.Vector) error {
			for range values {
				out.AppendBytes([]byte("x"))
			}
			return returned
		}}.Function()
		out := column.NewVector(text)
		if err := holding(f).Result(0, out); err == nil || !slices.Equal(out.Nulls, []bool{true}) || len(out.Data) > 0 {
			t.Errorf("%d values and error %v became %+v and %v", values, returned, out, err)
		}
	}
}

func TestApproxCountDistinctError(t *testing.T) {
	random, f := rand.New(rand.NewPCG(1, 1)), bind("APPROX_COUNT_DISTINCT", bigint)
	var squares, sketches float64
	for _, n := range slices.Repeat([]int{1, 1000, 1024, 1025, 1500, 5000, 20_000, 45_000, 200_000}, 4) {
		values, groups, first := column.NewVector(bigint), make([]int32, 2*n), random.Int64()/2
		for i := range groups {
			values.AppendInt(first + int64(i%n))
			groups[i] = int32(random.IntN(1 + random.IntN(8))) // parts of unequal size
		}
		whole, parts, merged := holding(f), f.New(), holding(f)
		whole.Add(make([]int32, 2*n), []*column.Vector{values})
		parts.Grow(8)
		parts.Add(groups, []*column.Vector{values})
		for _, part := range random.Perm(8) {
			apply(t, merged.Merge, 0, parts.Encode(nil, int32(part)))
		}
		out := column.NewVector(bigint)
		if err := merged.Result(0, out); err != nil || !slices.Equal(merged.Encode(nil, 0), whole.Encode(nil, 0)) {
			t.Fatalf("%d values: the split changed the state (error %v)", n, err)
		}
		relative := float64(out.Ints[0])/float64(n) - 1
		if n <= maxHashes && relative != 0 || math.Abs(relative) > 3*0.0081 || merged.Size() > min(16*n, sketchRegisters)+100 {
			t.Errorf("%d values are counted as %d in %d bytes", n, out.Ints[0], merged.Size())
		}
		if n > maxHashes {
			squares, sketches = squares+relative*relative, sketches+1
		}
	}
	if standard := math.Sqrt(squares / sketches); standard > 0.0081 {
		t.Errorf("the standard error is %.4f", standard)
	}
}

func TestApproxPercentileError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([]row, 20_000)
	for i := range rows {
		rows[i] = row{math.Copysign(math.Pow(10, 6*random.Float64()-2), random.Float64()-0.2)}
	}
	for _, fraction := range []float64{0, 0.01, 0.2, 0.5, 0.95, 0.999, 1} {
		f := bind("APPROX_PERCENTILE", double, literal(double, fraction))
		a := holding(f, rows...)
		expect(t, f, a, 0, modelPercentile(fraction, 0.01)(f, rows))
		if bins := a.(*percentiles).present(0); bins > 2*6*116+2 {
			t.Errorf("six factors of ten, of both signs, take %d counts", bins)
		}
	}
}
