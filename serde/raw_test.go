package serde_test

import (
	"testing"

	"aggsvc/column"
	"aggsvc/serde"
)

func TestRawKeys(t *testing.T) {
	for in, key := range map[string]column.Type{"né": text, "\x00\xff": column.Of(column.Bytes), "-12": bigint, "1.50": column.DecimalOf(4, 2)} {
		p := newProbe(serde.ReaderConfig{Format: serde.Raw, Fields: fields("k", key)})
		if err := p.decode([]byte(in)); err != nil {
			t.Fatal(err)
		}
		expect(t, string(must(p.encode(serde.WriterConfig{Format: serde.Raw}))), in)
	}
}
