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
