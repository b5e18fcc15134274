package aggregate

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"aggsvc/column"
	"aggsvc/column/columntest"
)

var (
	boolean, tinyint, integer = column.Of(column.Boolean), column.Of(column.TinyInt), column.Of(column.Int)
	bigint, float, double     = column.Of(column.BigInt), column.Of(column.Float), column.Of(column.Double)
	text, binaryType          = column.Of(column.String), column.Of(column.Bytes)
	money, huge               = column.DecimalOf(10, 2), column.DecimalOf(38, 8)
	payload                   = []column.Field{{Name: "s", Type: text}, {Name: "n", Type: tinyint}}
)

func literal(t column.Type, value any) Argument { return Argument{t, columntest.Vector(t, value)} }

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// randomValue often repeats itself, and is sometimes near the limit of its type.
func randomValue(random *rand.Rand, t column.Type) any {
	n, extreme := random.Int64N(13)-6, random.IntN(12) == 0
	switch {
	case random.IntN(7) == 0:
		return nil
	case t.Kind == column.Boolean:
		return min(n+6, 1) ^ random.Int64N(9)/8
	case t.Kind == column.BigInt && extreme:
		return n * (math.MaxInt64 / 6)
	case t.Kind.InInts():
		return n * 3
	case t.Kind.IsFloat():
		return float64(n) * 1.25
	case t.Kind == column.Decimal && extreme:
		limit := powerOfTen(t.Precision)
		return limit.Mul(limit.Quo(limit, big.NewInt(7)), big.NewInt(n))
	case t.Kind == column.Decimal:
		return big.NewInt(n * 37)
	case t.Kind == column.Row:
		return []any{randomValue(random, t.Fields[0].Type), randomValue(random, t.Fields[1].Type)}
	}
	return strings.Repeat([]string{"a", "é", "\x00"}[random.IntN(3)], int(n+6))
}

func argumentTypes(f *Function) []column.Type {
	if f.Ordered {
		return append(slices.Clone(f.Args), binaryType)
	}
	return f.Args
}

// A row is a function's arguments, with the order key if it is Ordered.
type row = []any

func randomRow(random *rand.Rand, f *Function) row {
	r := row{}
	for _, arg := range f.Args {
		r = append(r, randomValue(random, arg))
	}
	if f.Ordered {
		r = append(r, string([]byte{byte(random.IntN(8)), 0, 0}[:1+random.IntN(3)]))
	}
	return r
}

func columnsOf(f *Function, rows []row) []*column.Vector {
	vectors := column.NewVectors(argumentTypes(f))
	for _, r := range rows {
		for i, v := range vectors {
			columntest.Append(v, r[i])
		}
	}
	return vectors
}

func encoded(types []column.Type, r row) []byte {
	var dst []byte
	for i, t := range types {
		dst = columntest.Vector(t, r[i]).AppendValue(dst, 0)
	}
	return dst
}

// holding returns an accumulator with the rows in group 0.
func holding(f *Function, rows ...row) Accumulator {
	a := f.New()
	a.Grow(1)
	a.Add(make([]int32, len(rows)), columnsOf(f, rows))
	return a
}

func single(values ...any) []row {
	rows := make([]row, len(values))
	for i, value := range values {
		rows[i] = row{value}
	}
	return rows
}

func tryBind(name string, args ...any) (*Function, error) {
	arguments := make([]Argument, len(args))
	for i, arg := range args {
		if t, ok := arg.(column.Type); ok {
			arg = Argument{Type: t}
		}
		arguments[i] = arg.(Argument)
	}
	all := Builtins()
	return all[slices.IndexFunc(all, func(d Definition) bool { return d.Name == name })].Bind(arguments)
}

// bind takes a column.Type or an Argument for each argument.
func bind(name string, args ...any) *Function { return must(tryBind(name, args...)) }

func must(f *Function, err error) *Function {
	if err != nil {
		panic(err)
	}
	return f
}

// apply gives a state to Merge or Subtract, with a byte after it that must be left unread.
func apply(t testing.TB, operation func(int32, *column.Reader), group int32, state []byte) {
	t.Helper()
	if len(state) == 0 {
		return
	}
	r := column.NewReader(append(slices.Clip(state), 0x55))
	if operation(group, &r); r.Err() != nil || r.Len() != 1 {
		t.Fatalf("state %x: error %v, %d bytes left", state, r.Err(), r.Len()-1)
	}
}

// expect checks a group's result. Want is a value, an error or a near.
func expect(t testing.TB, f *Function, a Accumulator, group int32, want any) {
	t.Helper()
	out := columntest.Vector(f.Result, nil)
	err := a.Result(group, out)
	wantErr, _ := want.(error)
	if out.Len() != 2 || !errors.Is(err, wantErr) {
		t.Fatalf("%s%v gave %d values and error %v, want %v", f.Name, f.Args, out.Len()-1, err, want)
	}
	if wantErr != nil {
		want = nil
	}
	if n, ok := want.(near); ok {
		if out.Nulls[1] || !(math.Abs(out.Floats[1]-n.value) <= n.within) {
			t.Fatalf("%s%v = %v, want %v", f.Name, f.Args, out.Floats[1], n)
		}
	} else if got := out.AppendValue(nil, 1); !bytes.Equal(got, columntest.Vector(f.Result, want).AppendValue(nil, 0)) {
		t.Fatalf("%s%v = %x in %+v, want %v", f.Name, f.Args, got, out, want)
	}
}

type near struct{ value, within float64 }
