package serde_test

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"aggsvc/column"
	"aggsvc/serde"
)

func TestLimits(t *testing.T) {
	nested := func(depth int) []byte {
		return []byte(`{"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `}`)
	}
	avro := func(schema string, pairs ...any) *probe {
		return avroProbe(tempFile(t, "s.avsc", avroRecord(`{"name":"v","type":`+schema+`}`)), fields(pairs...))
	}
	chain := func(depth int) []byte { return append(bytes.Repeat([]byte{2}, depth-1), 0) }
	for _, c := range []struct {
		p    *probe
		data []byte
		want string
	}{
		{jsonProbe(), nested(100), `{}`},
		{jsonProbe(), nested(101), `error: more than 100 levels`},
		{jsonProbe(), make([]byte, serde.MaxRowBytes+1), `error: more than 16 MiB`},
		{avro(`["null","R"]`), chain(100), `{}`},
		{avro(`["null","R"]`), chain(101), `error: more than 100 levels`},
		{avro(`"R"`), nil, `error: more than 100 levels`},
		{avro(`"string"`, "v", text), avroBytes(1 << 40), `error: past the end`},
		{avro(`"string"`, "v", text), avroBytes(-1), `error: past the end`},
		{avro(`{"type":"array","items":"int"}`, "v", column.ArrayOf(integer)), avroBytes(1 << 20), `error: more items than`},
		{avro(`{"type":"array","items":"null"}`, "v", column.ArrayOf(integer)), avroBytes(1 << 62), `error: column v ... more than 16 MiB`},
		{protoProbe("Plain", nil), []byte{11<<3 | 2, 0xff, 0xff, 0xff, 0xff, 0x7f}, `error: cut short`},
		{protoProbe("Plain", nil), bytes.Repeat([]byte{1<<3 | 3}, 1e5), `error: more than 100 levels`},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := c.p.show(c.data)
		runtime.ReadMemStats(&after)
		if expect(t, got, c.want); after.TotalAlloc-before.TotalAlloc > uint64(len(c.data))+1<<20 {
			t.Errorf("%s: allocated %d bytes", c.want, after.TotalAlloc-before.TotalAlloc)
		}
	}
	wide := jsonProbe("v", column.ArrayOf(column.RowOf(everyAvroColumn()...)))
	expect(t, wide.show([]byte(`{"v":[`+strings.Repeat(`{},`, 100_000)+`{}]}`)), `error: column v ... more than 16 MiB`)
}

func TestConfigErrors(t *testing.T) {
	reader := func(format serde.Format, path string, pairs ...any) string {
		return errorText(serde.NewReader(serde.ReaderConfig{Format: format, SchemaFile: path, Fields: fields(pairs...)}))
	}
	writer := func(format serde.Format, path string, pairs ...any) string {
		return errorText(serde.NewWriter(serde.WriterConfig{Format: format, SchemaFile: path, Fields: fields(pairs...)}))
	}
	out := tempFile(t, "out.avsc", avroRecord(`{"name":"total","type":"long"},{"name":"shop","type":"string"}`))
	withDefault := func(schema, value string) string {
		return tempFile(t, "out.avsc", avroRecord(`{"name":"n","type":"long"},{"name":"v","type":`+schema+`,"default":`+value+`}`))
	}
	_, registry := newRegistry(t)
	for _, c := range [][2]string{
		{reader(serde.Avro, ""), `set schema_file, or schema_registry.url`},
		{reader(serde.Avro, "absent.avsc"), `cannot read the schema file ... absent.avsc`},
		{reader(serde.Avro, tempFile(t, "s.avsc", avroRecord(`{"name":"a","type":"strng"}`))), `s.avsc ... field a: unknown type "strng"; did you mean "string"?`},
		{reader(serde.Avro, tempFile(t, "s.avsc", "{\n\"type\": \"int\",\n}")), `s.avsc ... not JSON at line 3`},
		{reader(serde.Avro, tempFile(t, "s.avsc", avroRecord("")+"\n"+avroRecord(""))), `not JSON at line 2 ... after top-level value`},
		{reader(serde.Avro, tempFile(t, "s.avsc", "\xff\xfe\"\x00i\x00n\x00\"\x00")), `unknown type "in"`},
		{reader(serde.Avro, tempFile(t, "s.avsc", `["int","int"]`)), `invalid Avro schema`},
		{reader(serde.Avro, everyAvroType, "Suit", text), `every_type.avsc: column Suit: the schema has no field "Suit"; did you mean "suit"?`},
		{reader(serde.Avro, everyAvroType, "place", row("city", column.ArrayOf(text))), `column place.city ... declare it as STRING`},
		{reader(serde.Protobuf, everyProtoType, "stops", text), `column stops ... declare it as ARRAY<ROW<city STRING`},
		{reader(serde.Protobuf, everyProtoType, "flag", bigint), `column flag ... declare it as BOOLEAN`},
		{reader(serde.Protobuf, tempFile(t, "s.proto", "syntax = \"proto3\";\nmessage {")), `s.proto:2:9`},
		{errorText(serde.ColumnsOfFile(serde.Protobuf, everyProtoType, "Knwon")), `did you mean "Known"?`},
		{reader(serde.Raw, "", "a", text, "b", text), `one column, not 2`},
		{writer(serde.Protobuf, ""), `cannot be written`},
		{writer(serde.Avro, out, "totl", bigint, "shop", text), `column totl ... did you mean "total"?`},
		{writer(serde.Avro, out, "total", double, "shop", text), `column total: it is DOUBLE, but the schema's field is long`},
		{writer(serde.Avro, out, "total", bigint), `field shop has no column and no default`},
		{writer(serde.Avro, withDefault(`{"type":"enum","name":"E","symbols":["A"]}`, `"B"`), "n", bigint), `field v has no column and no default`},
		{writer(serde.Avro, withDefault(`{"type":"fixed","name":"F","size":2}`, `"B"`), "n", bigint), `field v has no column and no default`},
		{writer(serde.Avro, withDefault(`"int"`, `3000000000`), "n", bigint), `field v has no column and no default`},
		{errorText(serde.NewWriter(serde.WriterConfig{Format: serde.Avro, Registry: registry, Subject: "s", Fields: fields("名前", text, "年齢", bigint)})),
			`columns 名前 and 年齢 ... __ ... rename`},
		{errorText(serde.NewRegistry(serde.RegistryConfig{URL: "registry:8081"})), `https://host:8081`},
	} {
		expect(t, c[0], "error: "+c[1])
	}
}

func TestNoAllocation(t *testing.T) {
	for name, workload := range workloads {
		step := workload(t)
		all := func() {
			for i := range benchRows {
				step(i)
			}
		}
		if allocations := testing.AllocsPerRun(3, all); allocations > 0 && name != "WriteAvro" {
			t.Errorf("%s: %v allocations for %d records", name, allocations, benchRows)
		}
	}
}
