package serde_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"

	"aggsvc/serde"
)

var fuzzedAvro = avroRecord(`{"name":"b","type":"boolean"},{"name":"n","type":["null","long"]},{"name":"f","type":"float"},
	{"name":"s","type":"string"},{"name":"e","type":{"type":"enum","name":"E","symbols":["A","B"]}},
	{"name":"a","type":{"type":"array","items":{"type":"record","name":"I","fields":[
		{"name":"x","type":{"type":"fixed","name":"X","size":2}},{"name":"d","type":["double","null"]}]}}},
	{"name":"m","type":{"type":"map","values":"bytes"}},{"name":"last","type":"long"}`)

var avroSeeds = [][]byte{
	avroBytes(0, 1, 1<<40, []byte{0, 0, 0xc0, 0x3f}, "some text", 1, 2, []byte("ab"), 1, []byte("cd"), 0, make([]byte, 8), 0, 2, "k", "v", "l", "", 0, -5),
	avroBytes(0, 0, make([]byte, 4), "a block with a wrong size", 0, 0, -1, 53, "k", "v", 0, 7),
	avroBytes(0, 0, make([]byte, 4), "é", 0, 0, 0, 7),
}

// fromGoavro turns goavro's values into those of valueOf.
func fromGoavro(native any) any {
	switch native := native.(type) {
	case float32:
		return float64(native)
	case []byte:
		return string(native)
	case []any:
		list := []any{}
		for _, item := range native {
			list = append(list, fromGoavro(item))
		}
		return list
	case map[string]any:
		for key, item := range native {
			if native[key] = fromGoavro(item); key == "long" || key == "double" {
				return item
			}
		}
	}
	return native
}

func avroChecker(t testing.TB) func(*testing.T, []byte) bool {
	limit := goavro.MaxBlockCount
	goavro.MaxBlockCount = 1 << 12
	t.Cleanup(func() { goavro.MaxBlockCount = limit })
	path, codec := tempFile(t, "s.avsc", fuzzedAvro), must(goavro.NewCodec(fuzzedAvro))
	all, last := avroProbe(path, must(must(serde.ParseAvro(fuzzedAvro)).Columns())), avroProbe(path, fields("last", bigint))
	return func(t *testing.T, data []byte) bool {
		native, rest, refusal := codec.NativeFromBinary(data)
		err, lastErr := all.decode(data), last.decode(data)
		// goavro takes any bytes as a string and numbers of any length, and refuses a map with a key twice.
		if err != nil && (strings.Contains(err.Error(), "UTF-8") || strings.Contains(err.Error(), "too long")) ||
			refusal != nil && (strings.Contains(refusal.Error(), "duplicate") || strings.Contains(refusal.Error(), "MaxBlock")) {
			return false
		}
		if (err == nil) != (refusal == nil && len(rest) == 0) {
			t.Fatalf("%x: goavro says %v with %d bytes left, we say %v", data, refusal, len(rest), err)
		}
		if err != nil || bytes.Contains(data, []byte("long")) || bytes.Contains(data, []byte("double")) {
			return false
		}
		if got, want := fmt.Sprintf("%#v", all.values()), fmt.Sprintf("%#v", fromGoavro(native)); got != want {
			t.Fatalf("%x:\ngot  %s\nwant %s", data, got, want)
		}
		if lastErr != nil || last.values()["last"] != all.values()["last"] {
			t.Fatalf("%x: skipping fields gave %v", data, lastErr)
		}
		return true
	}
}

func FuzzAvro(f *testing.F) {
	for _, seed := range avroSeeds {
		f.Add(seed)
	}
	check := avroChecker(f)
	f.Fuzz(func(t *testing.T, data []byte) { check(t, data) })
}

func TestAvroMutations(t *testing.T) { checkMutations(t, avroSeeds, avroChecker(t)) }

// FuzzAvroSchema checks that any schema and record give a whole row or an error.
func FuzzAvroSchema(f *testing.F) {
	f.Add(string(must(os.ReadFile(everyAvroType))), fixtures("every_type")[0])
	f.Add(fuzzedAvro, avroSeeds[0])
	path := tempFile(f, "s.avsc", "")
	f.Fuzz(func(t *testing.T, schema string, data []byte) {
		if err := os.WriteFile(path, []byte(schema), 0o600); err != nil {
			t.Fatal(err)
		}
		if columns, err := serde.ColumnsOfFile(serde.Avro, path, ""); err == nil {
			avroProbe(path, columns).show(data)
		}
	})
}
