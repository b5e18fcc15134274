package serde_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"aggsvc/column"
	"aggsvc/serde"
)

const everyAvroType = "testdata/every_type.avsc"

// fixtures returns the records that testdata/fastavro_fixtures.py wrote.
func fixtures(name string) (records [][]byte) {
	for line := range strings.FieldsSeq(string(must(os.ReadFile("testdata/" + name + ".hex")))) {
		records = append(records, must(hex.DecodeString(line)))
	}
	return records
}

func avroProbe(path string, columns []column.Field) *probe {
	return newProbe(serde.ReaderConfig{Format: serde.Avro, SchemaFile: path, Fields: columns})
}

func everyAvroColumn() []column.Field {
	return must(serde.ColumnsOfFile(serde.Avro, everyAvroType, ""))
}

// avroRecord takes fields as JSON.
func avroRecord(fields string) string {
	return `{"type":"record","name":"R","fields":[` + fields + `]}`
}

// avroBytes joins longs, strings with their length, and raw bytes.
func avroBytes(parts ...any) (data []byte) {
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			data = binary.AppendVarint(data, int64(part))
		case string:
			data = append(binary.AppendVarint(data, int64(len(part))), part...)
		case []byte:
			data = append(data, part...)
		}
	}
	return data
}

func TestAvroFromFastavro(t *testing.T) {
	p, records := avroProbe(everyAvroType, everyAvroColumn()), fixtures("every_type")
	expect(t, p.show(records[0]), `{"flag":true,"small":-2147483648,"big":9223372036854775807,"single":1.5,"wide":0.1,"text":"né\n",`+
		`"blob":"AP8=","pair":"YWI=","suit":"SPADES","either":"7","price":-12345678901234567890123456789012345.678,"fee":-1.29,`+
		`"day":"2024-02-29","clock_ms":"01:02:03.004","clock_us":"23:59:59","at_ms":"2024-05-01 10:00:01.123Z",`+
		`"at_us":"2024-05-01 10:00:01.123456Z","at_ns":"2024-05-01 10:00:01.123456789Z","local_ms":"2024-05-01 10:00:01.123",`+
		`"local_us":"2024-05-01 10:00:01.123456","id":"00000000-0000-0000-0000-000000000001","place":{"city":"Oslo","zip":150},`+
		`"stops":[{"city":"A","zip":null},{"city":"B","zip":2}],"counts":{"a":1}}`)

	converted := avroProbe(everyAvroType, fields("at_us", instant, "price", column.DecimalOf(4, 2), "small", double, "at_ms", bigint,
		"day", text, "fee", double, "place", row("zip", bigint), "at_ns", text))
	expect(t, converted.show(records[1]), `{"at_us":"1969-12-31 23:59:59.999Z","price":0.13,"small":-2.147483648E9,"at_ms":-1,`+
		`"day":"1969-12-31","fee":-1.29,"place":null,"at_ns":"2024-05-01 10:00:01.123456789Z"}`)
	expect(t, converted.show(records[0]), `error: column price ... out of range for DECIMAL(4, 2)`)
}

func TestAvroForFastavro(t *testing.T) {
	p := avroProbe(everyAvroType, everyAvroColumn())
	_, registry := newRegistry(t)
	writer := must(serde.NewWriter(serde.WriterConfig{
		Format: serde.Avro, Fields: p.fields, Registry: registry, Subject: "out-value", RecordName: "my-result", AutoRegister: true,
	}))
	expect(t, writer.Schema(), strings.TrimSpace(string(must(os.ReadFile("testdata/derived.avsc")))))
	expect(t, fmt.Sprint(writer.Prepare(t.Context())), "<nil>")
	for i, record := range fixtures("every_type") {
		p.show(record)
		expect(t, hex.EncodeToString(must(p.encode(serde.WriterConfig{Format: serde.Avro, SchemaFile: everyAvroType}))), hex.EncodeToString(record))
		expect(t, hex.EncodeToString(must(writer.NewEncoder().Encode(nil, p.into, probedRow))), hex.EncodeToString(framed(1, fixtures("derived")[i])))
	}
}

func TestAvroClocksSurviveAZone(t *testing.T) {
	p := newProbe(serde.ReaderConfig{
		Format: serde.Avro, SchemaFile: "testdata/derived.avsc", Zone: time.FixedZone("east", 7200), Fields: fields("local_ms", millis, "at_ms", millis),
	})
	expect(t, p.show(fixtures("derived")[0]), `{"local_ms":"2024-05-01 10:00:01.123","at_ms":"2024-05-01 12:00:01.123"}`)
}

func TestAvroShapes(t *testing.T) {
	v := func(schema string) string { return avroRecord(`{"name":"v","type":` + schema + `}`) }
	for _, c := range []struct {
		schema string
		t      column.Type
		data   []byte
		want   string
	}{
		{`"string"`, text, avroBytes("key"), `{"v":"key"}`},
		{v(`["int","string","bytes"]`), bigint, avroBytes(1, "12"), `{"v":12}`},
		{v(`["int","string","bytes"]`), bigint, avroBytes(2, "12"), `error: column v ... the schema's field is bytes`},
		{v(`["null","int"]`), integer, avroBytes(2), `error: no such choice`},
		{v(`"long"`), integer, avroBytes(1 << 40), `error: out of range for INT`},
		{v(`"long"`), instant, avroBytes(1714557600), `error: epoch seconds`},
		{v(`"long"`), bigint, avroBytes(1, 2), `error: left over`},
		{v(`"long"`), bigint, framed(1, avroBytes(1)), `error: remove schema_file`},
		{v(`{"type":"long","logicalType":"unheard-of"}`), bigint, avroBytes(1), `{"v":1}`},
		{v(`{"type":"long","logicalType":"local-timestamp-nanos"}`), millis, avroBytes(-1), `{"v":"1969-12-31 23:59:59.999"}`},
		{v(`{"type":"long","logicalType":"timestamp-millis"}`), instant, avroBytes(1 << 60), `error: outside the years`},
		{v(`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`), text, []byte("0123456789abcdef"), `{"v":"30313233-3435-3637-3839-616263646566"}`},
		{v(`{"type":"array","items":"int"}`), column.ArrayOf(bigint), avroBytes(-2, 2, 5, 6, 1, 7, 0), `{"v":[5,6,7]}`},
		{`[{"type":"record","name":"A","fields":[]},` + v(`"int"`) + `]`, integer, avroBytes(0), `{"v":null}`},
		{`[{"type":"record","name":"A","fields":[]},` + v(`"int"`) + `]`, integer, avroBytes(1, 4), `{"v":4}`},
	} {
		expect(t, avroProbe(tempFile(t, "s.avsc", c.schema), fields("v", c.t)).show(c.data), c.want)
	}
}

func TestAvroUnusedFields(t *testing.T) {
	path := tempFile(t, "s.avsc", "\ufeff"+avroRecord(`{"name":"next","type":["null","R"],"default":"wrong"},{"name":"s","type":"string"},
		{"name":"huge","type":{"type":"bytes","logicalType":"decimal","precision":90}},
		{"name":"e","type":{"type":"enum","name":"E","symbols":["A"]}},
		{"name":"nulls","type":{"type":"array","items":"null"}},{"name":"v","type":"int"}`))
	rest := avroBytes("\xff", strings.Repeat("\x7f", 37), 9, 1<<60, 0, 4)
	expect(t, avroProbe(path, fields("v", integer)).show(avroBytes(1, 0, rest, rest)), `{"v":4}`)
	expect(t, column.RowOf(must(serde.ColumnsOfFile(serde.Avro, path, ""))...).String(), "ROW<s STRING, huge DECIMAL(38, 0), e STRING, v INT>")
}

// Each kind of node in a tree of expressions may hold any other, so the ways to a column multiply with its depth.
func TestAvroUnionsOfRecursiveRecords(t *testing.T) {
	const kinds = 12
	var names []string
	for i := range kinds {
		names = append(names, fmt.Sprintf(`"N%d"`, i))
	}
	schema := ""
	for i := kinds - 1; i >= 0; i-- {
		branches := strings.TrimSuffix(`"null",`+strings.Join(names[:i+1], ",")+","+schema, ",")
		schema = fmt.Sprintf(`{"type":"record","name":%s,"fields":[{"name":"n","type":"int"},{"name":"next","type":[%s]}]}`, names[i], branches)
	}
	next := row("n", integer)
	for range 40 {
		next = row("next", next)
	}
	expect(t, avroProbe(tempFile(t, "s.avsc", schema), next.Fields).show(avroBytes(1, 2, 5, 0)), `{"next":{"next":null}}`)
}

func TestAvroOutputToASchemaFile(t *testing.T) {
	config := serde.WriterConfig{Format: serde.Avro, SchemaFile: tempFile(t, "s.avsc", avroRecord(`{"name":"n","type":"int"},
		{"name":"origin","type":"string","default":"here"},{"name":"EXPR_1","type":["null","string","double"]}`))}
	p := jsonProbe("EXPR$1", double, "n", bigint)
	p.show([]byte(`{"n":3,"EXPR$1":0}`))
	expect(t, string(must(p.encode(config))), string(avroBytes(3, "here", 2, make([]byte, 8))))
	p.show([]byte(`{"n":3000000000}`))
	expect(t, errorText(p.encode(config)), `error: column n: "3000000000" does not fit the schema's int`)
	p.show([]byte(`{}`))
	expect(t, errorText(p.encode(config)), `error: column n: it is NULL ... COALESCE`)
}
