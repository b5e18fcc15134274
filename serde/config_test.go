package serde_test

import (
	"testing"

	"aggsvc/column"
	"aggsvc/serde"
)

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
