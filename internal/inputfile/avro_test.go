package inputfile

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/linkedin/goavro/v2"
)

func avroFile(t testing.TB, codec string) string {
	var out bytes.Buffer
	w, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &out, CompressionName: codec, Schema: `{"type":"record","name":"r","fields":[
		{"name":"shop_name","type":["null","string"]},
		{"name":"amount","type":{"type":"bytes","logicalType":"decimal","precision":18,"scale":3}},
		{"name":"ts","type":{"type":"long","logicalType":"timestamp-micros"}}]}`})
	if err == nil {
		err = w.Append([]any{
			map[string]any{"shop_name": goavro.Union("string", "Oslo"), "amount": big.NewRat(5, 4), "ts": time.UnixMicro(1741942805000001)},
			map[string]any{"shop_name": nil, "amount": big.NewRat(-3, 1), "ts": time.Unix(0, 0)},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAvro(t *testing.T) {
	want := `1 {"shop_name":"Oslo","amount":1.25,"ts":"2025-03-14 09:00:05.000001Z"}
2 {"shop_name":null,"amount":-3.00,"ts":"1970-01-01 00:00:00.000Z"}
`
	for _, codec := range []string{"null", "deflate", "snappy"} {
		if got, err := read("a.avro", avroFile(t, codec), columns); got != want || err != nil {
			t.Errorf("%s: %v, got\n%s", codec, err, got)
		}
	}
}

const marker = "sixteen bytes..."

func long(n int) string { return string(binary.AppendVarint(nil, int64(n))) }

func sized(text string) string { return long(len(text)) + text }

// avroHeader starts a file whose records have an amount and then the given fields.
func avroHeader(codec, fields string) string {
	schema := `{"type":"record","name":"r","fields":[{"name":"amount","type":"long"}` + fields + `]}`
	return containerMagic + long(2) + sized("avro.schema") + sized(schema) + sized("avro.codec") + sized(codec) + long(0) + marker
}

func avroBlock(count int, body string) string { return long(count) + sized(body) + marker }

func TestAvroCodecsAndBlocks(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	for codec, blocks := range map[string]string{
		"null":      avroBlock(1, long(1)) + avroBlock(0, "") + avroBlock(1, long(2)),
		"zstandard": avroBlock(2, string(encoder.EncodeAll([]byte(long(1)+long(2)), nil))),
		"bzip2":     avroBlock(2, "BZh91AY\x26SYL\xbesQ\x00\x00\x00\x40\x00\x14\x00\x20\x00\x21\x00\x82\xb1w\x24S\x85\x09\x04\xcb\xe75\x10"),
	} {
		if got, err := read("a.avro", avroHeader(codec, "")+blocks, columns); got != "1 {\"amount\":1.00}\n2 {\"amount\":2.00}\n" || err != nil {
			t.Errorf("%s: %v, got\n%s", codec, err, got)
		}
	}
}

func TestAvroUnusedFields(t *testing.T) {
	const until = `,{"name":"until","type":{"type":"long","logicalType":"timestamp-millis"},"default":null}`
	got, err := read("a.avro", avroHeader("null", until)+
		avroBlock(4, long(1)+long(0)+long(2)+long(math.MaxInt64)+long(1e9)+long(0)+long(1e9)+long(math.MaxInt64)), columns)
	const fault = `: column amount: "1000000000" is out of range for DECIMAL(10, 2); declare more digits before the point, or DOUBLE`
	want := `1 {"amount":1.00,"until":"1970-01-01 00:00:00.000Z"}
2 {"amount":2.00}
3 {"amount":1000000000,"until":"1970-01-01 00:00:00.000Z"}` + fault + `
4 80a8d6b907feffffffffffffffff01` + fault + "\n"
	if got != want || err != nil {
		t.Errorf("%v, got\n%s", err, got)
	}
}

func TestDamagedAvro(t *testing.T) {
	plain := avroHeader("null", "")
	for _, c := range [][2]string{
		{avroHeader("xz", ""), `f: the Avro file has the codec "xz"; write it again with one of bzip2, deflate, null, snappy, zstandard`},
		{plain[:len(plain)-len(marker)], "f: the Avro file is damaged or cut short"},
		{plain + avroBlock(1, long(1)) + long(1), "f, record 2: the Avro file is damaged or cut short"},
		{plain + long(1) + sized(long(1)) + strings.ToUpper(marker), "does not end with the file's marker"},
		{plain + long(1) + long(maxBlockBytes+1), "larger than 256 MiB"},
		{plain + avroBlock(-1, long(1)), "more records than it has bytes"},
		{plain + avroBlock(1, long(1)+long(2)), "bytes are left over"},
		{plain + avroBlock(2, long(1000)), "f, record 2: invalid Avro"},
		{avroHeader("null", `,{"name":"self","type":"r"}`) + avroBlock(1, strings.Repeat(long(1), 200)), "more than 100 levels"},
		{avroHeader("snappy", "") + avroBlock(1, "\x01\x00\x02 crc"), "wrong checksum"},
		{avroHeader("snappy", "") + avroBlock(1, "\xff\xff\xff\xff\x07 crc"), "larger than 256 MiB"},
		{avroHeader("snappy", "") + avroBlock(1, "\x00"), "damaged"},
	} {
		if _, err := read("f", c[0], columns); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("got %v, want %s", err, c[1])
		}
	}
}
