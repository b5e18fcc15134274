package column_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"aggsvc/column"
	"aggsvc/column/columntest"
)

var (
	integer, bigint, double = column.Of(column.Int), column.Of(column.BigInt), column.Of(column.Double)
	text, raw, money        = column.Of(column.String), column.Of(column.Bytes), column.DecimalOf(38, 2)

	testTypes = []column.Type{
		bigint, double, money, text, raw, column.TimestampOf(9),
		column.RowOf(), pairOf(text, bigint), column.ArrayOf(text), column.ArrayOf(column.RowOf()),
		column.MapOf(text, column.ArrayOf(double)), column.ArrayOf(pairOf(column.ArrayOf(column.DecimalOf(38, 0)), raw)),
	}
)

func pairOf(a, b column.Type) column.Type {
	return column.RowOf(column.Field{Name: "a", Type: a}, column.Field{Name: "b", Type: b})
}

func randomValue(random *rand.Rand, t column.Type) any {
	number := func() int64 { return int64(random.Uint64()) >> random.IntN(80) }
	switch {
	case random.IntN(6) == 0:
		return nil
	case t.Kind.InInts():
		return []int64{math.MinInt64, math.MaxInt64, number(), number()}[random.IntN(4)]
	case t.Kind.IsFloat():
		return []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0, float64(number()) / 8}[random.IntN(6)]
	case t.Kind == column.Decimal:
		return column.Int128{Lo: uint64(number()), Hi: number()}.Big(new(big.Int))
	case !t.Kind.IsNested():
		content := make([]byte, []int{0, 1, 2, 3, 127}[random.IntN(5)])
		for i := range content {
			content[i] = []byte{0, 1, 255}[random.IntN(3)]
		}
		return string(content)
	}
	parts, repeats := []any{}, random.IntN(3)
	if t.Kind == column.Row {
		repeats = 1
	}
	for range repeats {
		for _, field := range t.Fields {
			parts = append(parts, randomValue(random, field.Type))
		}
	}
	return parts
}

// get reads a row back, and checks that a NULL's slot is zero or empty.
func get(t *testing.T, v *column.Vector, i int) any {
	var value, zero any
	switch kind := v.Type.Kind; {
	case kind.InInts():
		value, zero = v.Ints[i], int64(0)
	case kind.IsFloat():
		value, zero = v.Floats[i], 0.0
	case kind == column.Decimal:
		value, zero = v.Decimals[i].Big(new(big.Int)), new(big.Int)
	case kind == column.Row:
		fields := []any{}
		for _, child := range v.Children {
			fields = append(fields, get(t, child, i))
		}
		value, zero = fields, make([]any, len(fields))
	case kind.IsNested():
		parts := []any{}
		for element := v.Offsets[i]; element < v.Offsets[i+1]; element++ {
			for _, child := range v.Children {
				parts = append(parts, get(t, child, int(element)))
			}
		}
		value, zero = parts, []any{}
	default:
		value, zero = string(v.Bytes(i)), ""
	}
	if !v.Nulls[i] {
		return value
	}
	if !same(value, zero) {
		t.Fatalf("the slot of a NULL %v holds %v", v.Type, value)
	}
	return nil
}

func same(a, b any) bool { return columntest.Compare(a, b) == 0 }

func randomVector(random *rand.Rand, t column.Type, rows int) (*column.Vector, []any) {
	v, values := column.NewVector(t), make([]any, rows)
	for i := range values {
		values[i] = randomValue(random, t)
		columntest.Append(v, values[i])
	}
	return v, values
}

func TestValuesRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, typ := range testTypes {
		v, values := randomVector(random, typ, 300)
		decoded, _ := randomVector(random, typ, 20)
		decoded.Reset()
		gathered, kept := randomVector(random, typ, 20)
		gathered.Truncate(1)
		for i, want := range values {
			encoded := v.AppendValue(nil, i)
			r := column.NewReader(encoded)
			decoded.ReadValue(&r)
			gathered.AppendFrom(v, i)
			if r.Err() != nil || r.Len() != 0 || !same(get(t, decoded, i), want) || !same(get(t, gathered, i+1), want) {
				t.Fatalf("%v: %v was decoded as %v (%v) and gathered as %v", typ, want, get(t, decoded, i), r.Err(), get(t, gathered, i+1))
			}
			r = column.NewReader(encoded[:random.IntN(len(encoded))])
			if column.NewVector(typ).ReadValue(&r); !errors.Is(r.Err(), column.ErrCorrupt) {
				t.Fatalf("%v: a part of %x was accepted", typ, encoded)
			}
		}
		if !same(get(t, gathered, 0), kept[0]) {
			t.Errorf("%v: Truncate changed the row that it kept", typ)
		}
	}
}

func TestGoldenValues(t *testing.T) {
	for _, c := range []struct {
		typ   column.Type
		value any
		want  string
	}{
		{bigint, nil, "00"},
		{bigint, int64(0), "01"},
		{integer, int64(-1), "0201"},
		{integer, int64(300), "035802"},
		{bigint, int64(math.MinInt64), "09ffffffffffffffff"},
		{double, 1.5, "01000000000000f83f"},
		{double, math.NaN(), "01010000000000f87f"},
		{double, math.Float64frombits(0xfff8000000000123), "01010000000000f87f"}, // every NaN is one key
		{money, big.NewInt(300), "035802"},
		{money, column.Int128{Lo: 2, Hi: 1}.Big(new(big.Int)), "1102000000000000000100000000000000"},
		{text, "", "01"},
		{text, "hé", "0468c3a9"},
		{pairOf(integer, text), []any{int64(1), nil}, "01020200"},
		{column.ArrayOf(integer), []any{nil, int64(0)}, "030001"},
		{column.MapOf(text, integer), []any{"a", int64(1)}, "0202610202"},
	} {
		if got := hex.EncodeToString(columntest.Vector(c.typ, c.value).AppendValue(nil, 0)); got != c.want {
			t.Errorf("%v %v is %s, want %s", c.typ, c.value, got, c.want)
		}
	}
}

func FuzzReadValue(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 2))
	for i, typ := range testTypes {
		v, _ := randomVector(random, typ, 3)
		for row := range v.Len() {
			f.Add(uint8(i), v.AppendValue(nil, row))
		}
		f.Add(uint8(i), []byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f, 1})
	}
	f.Fuzz(func(t *testing.T, pick uint8, data []byte) {
		v, r := column.NewVector(testTypes[int(pick)%len(testTypes)]), column.NewReader(data)
		v.ReadValue(&r)
		if v.Len() != 1 || len(v.Children) > 0 && v.Children[0].Len() > len(data)+1 {
			t.Fatalf("%d bytes gave %d rows, or too many elements", len(data), v.Len())
		}
		encoded := v.AppendValue(nil, 0)
		r = column.NewReader(encoded)
		if v.ReadValue(&r); r.Err() != nil || r.Len() != 0 || !bytes.Equal(v.AppendValue(nil, 1), encoded) {
			t.Fatalf("%x does not survive a round trip", encoded)
		}
	})
}
