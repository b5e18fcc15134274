package aggregate

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strings"

	"aggsvc/column"
	"aggsvc/column/columntest"
)

// A model works out a result the plain way, from all of a group's rows.
type model func(f *Function, rows []row) any

type modelled struct {
	*Function
	model model
}

// everyFunction has each built-in for each way that it stores its argument, bare and wrapped.
func everyFunction() []modelled {
	var all []modelled
	for _, c := range bareFunctions() {
		all = append(all, c)
		if distinct, err := Distinct(c.Function); err == nil && distinct != c.Function {
			all = append(all, modelled{distinct, func(f *Function, rows []row) any { return c.model(f, distinctRows(f, rows)) }})
		}
		if retractable, err := Retractable(c.Function); err == nil && retractable != c.Function {
			all = append(all, modelled{retractable, c.model})
		}
	}
	return all
}

func bareFunctions() []modelled {
	orders := []column.Order{{Descending: true}, {NullsFirst: true}}
	all := []modelled{
		{bind("COUNT"), modelCount}, {bind("COUNT", bigint), modelCount}, {bind("COUNT", text, double), modelCount},
		{bind("BOOL_AND", boolean), modelExtreme(1)}, {bind("EVERY", boolean), modelExtreme(1)}, {bind("BOOL_OR", boolean), modelExtreme(-1)},
		{bind("FIRST_VALUE", text), modelEnd(1)}, {bind("LAST_VALUE", money), modelEnd(-1)},
		{bind("LISTAGG", text), modelListAgg(",")}, {bind("LISTAGG", text, literal(text, " | ")), modelListAgg(" | ")},
		{bind("ARRAY_AGG", column.RowOf(payload...)), modelArrayAgg},
		{bind("MEDIAN", integer), modelPercentile(0.5, 0)},
		{bind("PERCENTILE", double, literal(money, big.NewInt(95))), modelPercentile(0.95, 0)},
		{bind("PERCENTILE", double, literal(integer, 1), bigint), modelPercentile(1, 0)},
		{bind("APPROX_PERCENTILE", double, literal(double, 0.3)), modelPercentile(0.3, percentileAccuracy)},
		{bind("APPROX_COUNT_DISTINCT", text), func(f *Function, rows []row) any { return len(distinctRows(f, complete(rows))) }},
		{Collect(payload), modelCollect}, {Collect(nil), modelCollect},
		{TopN(1, orders[:1], []column.Type{boolean}, payload, true), modelTopN(1, orders[:1], -1)},
		{TopN(6, orders, []column.Type{boolean, money}, payload, false), modelTopN(6, orders, 1)},
		{TopN(0, nil, nil, payload, false), modelTopN(0, nil, 1)},
	}
	for _, t := range []column.Type{tinyint, bigint, float, double, money, huge} {
		all = append(all, modelled{bind("SUM", t), modelSum}, modelled{bind("AVG", t), modelAverage},
			modelled{bind("VAR_POP", t), modelSpread(0, false)}, modelled{bind("STDDEV_SAMP", t), modelSpread(1, true)})
	}
	all = append(all, modelled{bind("VAR_SAMP", integer), modelSpread(1, false)}, modelled{bind("VARIANCE", double), modelSpread(1, false)},
		modelled{bind("STDDEV_POP", money), modelSpread(0, true)}, modelled{bind("STDDEV", double), modelSpread(1, true)})
	for _, t := range []column.Type{bigint, double, huge, text, column.RowOf(payload...)} {
		all = append(all, modelled{bind("MIN", t), modelExtreme(1)}, modelled{bind("MAX", t), modelExtreme(-1)})
	}
	return all
}

func complete(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return slices.Contains(r, nil) })
}

// inEventOrder sorts by order key, forwards (1) or backwards (-1), then by the bytes of the arguments.
func inEventOrder(f *Function, rows []row, direction int) []row {
	return slices.SortedFunc(slices.Values(rows), func(a, b row) int {
		if last := len(f.Args); f.Ordered && a[last] != b[last] {
			return direction * columntest.Compare(a[last], b[last])
		}
		return bytes.Compare(encoded(f.Args, a), encoded(f.Args, b))
	})
}

func distinctRows(f *Function, rows []row) []row {
	seen := map[string]int{}
	return slices.DeleteFunc(inEventOrder(f, rows, 1), func(r row) bool {
		key := string(encoded(f.Args, r))
		seen[key]++
		return seen[key] > 1
	})
}

func rational(value any) *big.Rat {
	switch value := value.(type) {
	case int64:
		return big.NewRat(value, 1)
	case float64:
		return new(big.Rat).SetFloat64(value)
	}
	return new(big.Rat).SetInt(value.(*big.Int))
}

// powerSum adds up the values, or their squares.
func powerSum(f *Function, rows []row, squared bool) *big.Rat {
	sum := new(big.Rat)
	for _, r := range rows {
		x := rational(r[0])
		if x.Quo(x, rational(powerOfTen(f.Args[0].Scale))); squared {
			x.Mul(x, x)
		}
		sum.Add(sum, x)
	}
	return sum
}

func truncated(x *big.Rat) *big.Int { return new(big.Int).Quo(x.Num(), x.Denom()) }

// asResult converts an exact number to a function's result.
func asResult(f *Function, x *big.Rat) any {
	switch kind := f.Result.Kind; {
	case kind.IsFloat():
		value, _ := x.Float64()
		return near{value, map[column.Kind]float64{column.Float: 1e-7, column.Double: 1e-12}[kind] * (1 + math.Abs(value))}
	case kind == column.Decimal:
		unscaled, _ := new(big.Int).SetString(strings.Replace(x.FloatString(f.Result.Scale), ".", "", 1), 10)
		if unscaled.CmpAbs(powerOfTen(38)) < 0 {
			return unscaled
		}
	default:
		if n := truncated(x); n.IsInt64() && (kind != column.TinyInt || n.Int64() == int64(int8(n.Int64()))) {
			return n.Int64()
		}
	}
	return ErrOverflow
}

func modelCount(_ *Function, rows []row) any { return len(complete(rows)) }

func modelSum(f *Function, rows []row) any {
	if rows = complete(rows); len(rows) == 0 {
		return nil
	}
	return asResult(f, powerSum(f, rows, false))
}

func modelAverage(f *Function, rows []row) any {
	if rows = complete(rows); len(rows) == 0 {
		return nil
	}
	return asResult(f, new(big.Rat).Quo(powerSum(f, rows, false), big.NewRat(int64(len(rows)), 1)))
}

func modelSpread(lost int, root bool) model {
	return func(f *Function, rows []row) any {
		if rows = complete(rows); len(rows) <= lost {
			return nil
		}
		divide := func(x *big.Rat, n int) *big.Rat {
			if x.Quo(x, big.NewRat(int64(n), 1)); f.Result.Kind.IsInteger() {
				x.SetInt(truncated(x))
			}
			return x
		}
		sum, x := powerSum(f, rows, false), powerSum(f, rows, true)
		if x = divide(x.Sub(x, divide(sum.Mul(sum, sum), len(rows))), len(rows)-lost); root {
			precise := new(big.Float).SetPrec(600).SetRat(x)
			x, _ = precise.Sqrt(precise).Rat(nil)
			x.Add(x, new(big.Rat).SetFrac(big.NewInt(1), powerOfTen(120))) // an exact half must not fall short
		}
		return asResult(f, x)
	}
}

func modelExtreme(direction int) model {
	return func(_ *Function, rows []row) any {
		if rows = complete(rows); len(rows) == 0 {
			return nil
		}
		return slices.MinFunc(rows, func(a, b row) int { return direction * columntest.Compare(a[0], b[0]) })[0]
	}
}

func modelEnd(direction int) model {
	return func(f *Function, rows []row) any {
		if rows = complete(rows); len(rows) == 0 {
			return nil
		}
		return inEventOrder(f, rows, direction)[0][0]
	}
}

func modelListAgg(separator string) model {
	return func(f *Function, rows []row) any {
		var parts []string
		for _, r := range inEventOrder(f, complete(rows), 1) {
			parts = append(parts, r[0].(string))
		}
		if parts == nil {
			return nil
		}
		return strings.Join(parts, separator)
	}
}

func modelArrayAgg(f *Function, rows []row) any {
	if len(rows) == 0 {
		return nil
	}
	var values []any
	for _, r := range inEventOrder(f, rows, 1) {
		values = append(values, r[0])
	}
	return values
}

func modelCollect(f *Function, rows []row) any {
	elements := []any{}
	for _, r := range inEventOrder(f, rows, 1) {
		elements = append(elements, r)
	}
	return elements
}

func modelTopN(n int, orders []column.Order, direction int) model {
	return func(f *Function, rows []row) any {
		rows = inEventOrder(f, rows, direction)
		slices.SortStableFunc(rows, func(a, b row) int {
			for i, order := range orders { // here NULL is always lowest
				if c := columntest.Compare(a[i], b[i]); c != 0 && order.Descending {
					return -c
				} else if c != 0 {
					return c
				}
			}
			return 0
		})
		elements := []any{}
		for _, r := range rows[:min(n, len(rows))] {
			elements = append(elements, r[len(orders):len(f.Args)])
		}
		return elements
	}
}

func modelPercentile(fraction, accuracy float64) model {
	return func(_ *Function, rows []row) any {
		var values []float64
		for _, r := range rows {
			frequency := int64(1)
			if len(r) == 3 {
				frequency, _ = r[2].(int64)
			}
			if r[0] != nil && frequency > 0 {
				values = append(values, slices.Repeat([]float64{r[0].(float64)}, int(frequency))...)
			}
		}
		if values == nil {
			return nil
		}
		slices.Sort(values)
		whole, part := math.Modf(fraction * float64(len(values)-1))
		low, high := values[int(whole)], values[min(int(whole)+1, len(values)-1)]
		return near{low + part*(high-low), (accuracy + 1e-12) * (math.Abs(low)*(1-part) + math.Abs(high)*part)}
	}
}
