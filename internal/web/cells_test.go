package web

import (
	"encoding/json"
	"math/big"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"aggsvc/column"
	"aggsvc/serde"
	"aggsvc/topology"
)

func TestResultsBecomeCells(t *testing.T) {
	const schema = `{"type": "record", "name": "r", "fields": [
		{"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
		{"name": "sum", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}]},
		{"name": "shop", "type": ["null", "string"]}]}`
	path := filepath.Join(t.TempDir(), "r.avsc")
	if err := os.WriteFile(path, []byte(schema), 0o600); err != nil {
		t.Fatal(err)
	}
	fields := []column.Field{{Name: "at", Type: column.TimestampOf(3)}, {Name: "sum", Type: column.DecimalOf(10, 2)}, {Name: "shop", Type: column.Of(column.String)}}
	avro := must(must(goavro.NewCodec(schema)).BinaryFromNative(nil, map[string]any{
		"at": time.UnixMilli(1500), "sum": goavro.Union("bytes.decimal", big.NewRat(3, 2)), "shop": nil,
	}))
	for _, c := range []struct {
		config serde.WriterConfig
		value  []byte
	}{
		{serde.WriterConfig{Format: serde.JSON, Fields: fields}, []byte(`{"at":"1970-01-01 00:00:01.500","sum":1.50,"shop":null}`)},
		{serde.WriterConfig{Format: serde.Avro, Fields: fields, SchemaFile: path}, avro},
	} {
		read := newRowReader(&topology.Sink{Fields: fields, Value: must(serde.NewWriter(c.config))})
		if got := string(must(json.Marshal(read(c.value)))); got != `["1970-01-01 00:00:01.500","1.50",null]` {
			t.Errorf("%s gave %s", c.config.Format, got)
		}
		if read(nil) != nil || read(c.value[:3]) != nil {
			t.Errorf("%s gave cells for a tombstone or a value that was cut short", c.config.Format)
		}
	}
}

func TestDerivedAvroReadsAsJSONDoes(t *testing.T) {
	fields := []column.Field{
		{Name: "day", Type: column.Of(column.Date)}, {Name: "clock", Type: column.Of(column.Time)}, {Name: "at", Type: column.TimestampOf(9)},
		{Name: "EXPR$3", Type: column.Of(column.BigInt)}, {Name: "tags", Type: column.ArrayOf(column.Of(column.String))},
	}
	const row = `{"day":"2025-03-14","clock":"09:30:00","at":"2025-03-14 09:30:00.123456789","EXPR$3":7,"tags":["a",null]}`
	vectors := column.NewVectors(column.Types(fields))
	if err := must(serde.NewReader(serde.ReaderConfig{Format: serde.JSON, Fields: fields})).NewDecoder().Decode([]byte(row), vectors); err != nil {
		t.Fatal(err)
	}
	fake := srfake.New()
	defer fake.Close()
	registry := must(serde.NewRegistry(serde.RegistryConfig{URL: fake.URL()}))
	defer registry.Close()
	writer := must(serde.NewWriter(serde.WriterConfig{Format: serde.Avro, Fields: fields, Registry: registry, Subject: "s", AutoRegister: true}))
	if err := writer.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	cells := newRowReader(&topology.Sink{Fields: fields, Value: writer})(must(writer.NewEncoder().Encode(nil, vectors, 0)))
	if got := string(must(json.Marshal(cells))); got != `["2025-03-14","09:30:00","2025-03-14 09:30:00.123456789","7","[\"a\",null]"]` {
		t.Error(got)
	}
}
