package serde_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"unicode/utf8"

	"aggsvc/column"
	"aggsvc/serde"
)

var fuzzedRow = row("s", text, "n", bigint, "d", double, "a", column.ArrayOf(double), "m", column.MapOf(text, bigint),
	"t", millis, "u", column.TimestampLTZOf(9), "r", row("s", text, "a_key_longer_than_two_words", bigint))

// modelOf says what a column makes of a value from encoding/json. It is not sure of conversions between JSON's types.
func modelOf(t column.Type, value any) (want any, sure bool) {
	switch value := value.(type) {
	case nil:
		return nil, true
	case string:
		return value, t.Kind == column.String
	case json.Number:
		f, err := value.Float64()
		if t.Kind != column.BigInt || f == 0 || err != nil {
			return f, t.Kind == column.Double && err == nil
		}
		n, ok := new(big.Rat).SetString(string(value))
		if !ok {
			return nil, false
		}
		return n.Num().Int64(), n.IsInt() && n.Num().IsInt64()
	case []any:
		sure = t.Kind == column.Array
		for i := 0; sure && i < len(value); i++ {
			value[i], sure = modelOf(t.Fields[0].Type, value[i])
		}
		return value, sure
	case map[string]any:
		object, parts := map[string]any{}, t.Fields
		if sure = t.Kind == column.Row || t.Kind == column.Map; t.Kind == column.Map {
			parts = nil
			for key := range value {
				parts = append(parts, column.Field{Name: key, Type: t.Fields[1].Type})
			}
		}
		for i := 0; sure && i < len(parts); i++ {
			object[parts[i].Name], sure = modelOf(parts[i].Type, value[parts[i].Name])
		}
		return object, sure
	}
	return nil, false
}

type jsonChecker struct{ bare, warm *probe }

func newJSONChecker() jsonChecker {
	return jsonChecker{jsonProbe(), newProbe(serde.ReaderConfig{Format: serde.JSON, Fields: fuzzedRow.Fields, Zone: newYork})}
}

// check reports whether it got as far as comparing values.
func (c jsonChecker) check(t *testing.T, data []byte) bool {
	if serde.IsFramed(data) || bytes.HasPrefix(data, []byte("\ufeff")) || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > serde.MaxDepth {
		return false
	}
	valid := json.Valid(data) && bytes.TrimSpace(data)[0] == '{'
	if err := c.bare.decode(data); (err == nil) != valid {
		t.Fatalf("%q: valid is %t, got %v", data, valid, err)
	}
	for _, seed := range jsonSeeds {
		c.warm.show([]byte(seed))
	}
	got := c.warm.show(data)
	if fresh := newJSONChecker().warm.show(data); fresh != got {
		t.Fatalf("%q: a fresh decoder gives %s, a used one %s", data, fresh, got)
	}
	if strings.HasPrefix(got, "error") {
		return false
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if !valid || decoder.Decode(&tree) != nil {
		t.Fatalf("%q is invalid, but gave %s", data, got)
	}
	want, sure := modelOf(fuzzedRow, tree)
	if sure && fmt.Sprintf("%#v", want) != fmt.Sprintf("%#v", c.warm.values()) {
		t.Fatalf("%q: got %#v, want %#v", data, c.warm.values(), want)
	}
	return sure
}

var jsonSeeds = []string{
	`{"s":"plain text of some length","n":1234567890123,"d":-12.5,"a":[1,2.25e-2,null],"m":{"k":1,"é":2},"x":[true,false,{"y":"\n"}]}`,
	`{"t":"2024-05-01 10:00:01.250","u":"2024-05-01T10:00:59.123456789+02:00"}`,
	`{ "r" : {"a_key_longer_than_two_words": 12e2, "s": "\ud83d\ude00\u00e9\\"}, "d": 0.1234567890123456789, "n": -1, "n": 7 }`,
}

func FuzzJSON(f *testing.F) {
	for _, seed := range jsonSeeds {
		f.Add([]byte(seed))
	}
	checker := newJSONChecker()
	f.Fuzz(func(t *testing.T, data []byte) { checker.check(t, data) })
}

func TestJSONMutations(t *testing.T) {
	checkMutations(t, [][]byte{[]byte(jsonSeeds[0]), []byte(jsonSeeds[1]), []byte(jsonSeeds[2])}, newJSONChecker().check)
}

func FuzzJSONOutput(f *testing.F) {
	f.Add("a\"b", "eight by\x00\x1f\xffé\ufffd\\ and more", 1e-7, int64(math.MinInt64))
	f.Fuzz(func(t *testing.T, name, s string, d float64, n int64) {
		columns := fields("s"+name, text, "d", double, "n", bigint)
		rows := column.NewVectors(column.Types(columns))
		rows[0].AppendBytes([]byte(s))
		rows[1].AppendFloat(d)
		rows[2].AppendInt(n)
		out := must(must(serde.NewWriter(serde.WriterConfig{Format: serde.JSON, Fields: columns})).NewEncoder().Encode(nil, rows, 0))
		var got map[string]any
		if err := json.Unmarshal(out, &got); err != nil || !utf8.Valid(out) {
			t.Fatalf("%q: %v", out, err)
		}
		finite := !math.IsNaN(d) && !math.IsInf(d, 0)
		if got["s"+string([]rune(name))] != string([]rune(s)) || finite && got["d"] != d || !bytes.HasSuffix(out, fmt.Appendf(nil, ":%d}", n)) {
			t.Fatalf("%q, %v and %d gave %s", s, d, n, out)
		}
	})
}
