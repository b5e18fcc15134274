package trial

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"aggsvc/topology"
)

// Results of up to so many rows and bytes are sorted. More are given as they were written.
const sortedRows, sortedBytes = 100_000, 64 << 20

// result is a row, and the columns of its key.
type result struct {
	windowEnd string
	key       []keyColumn
	row       []byte
}

// keyColumn sorts by its number, if it is one, and then by its text, which tells apart what a float64 cannot.
type keyColumn struct {
	number float64
	text   string
}

func newResult(record *topology.Record) result {
	r := result{row: bytes.Clone(record.Value)}
	for name, value := range gjson.ParseBytes(record.Key).ForEach {
		if r.key = append(r.key, keyColumn{value.Num, value.Raw}); name.Str == "window_end" {
			r.windowEnd = value.Str
		}
	}
	return r
}

func compareResults(a, b result) int {
	return cmp.Or(cmp.Compare(a.windowEnd, b.windowEnd), slices.CompareFunc(a.key, b.key, func(a, b keyColumn) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.text, b.text))
	}))
}

// Results gives the rows of a query's sink, by window and key: for an updating query, its final table.
func (t *Trial) Results(ctx context.Context, sink *topology.Sink, visit func(row []byte) error) error {
	if sink.Updating {
		return t.finalTable(ctx, sink, visit)
	}
	var held []result
	rows, size := 0, 0
	err := t.read(ctx, sink.Topic, func(record *topology.Record) error {
		if rows, size = rows+1, size+len(record.Value); rows <= sortedRows && size <= sortedBytes {
			held = append(held, newResult(record))
			return nil
		}
		if err := visitSorted(held, visit); err != nil {
			return err
		}
		held = nil
		return visit(record.Value)
	})
	if err != nil {
		return err
	}
	return visitSorted(held, visit)
}

func (t *Trial) finalTable(ctx context.Context, sink *topology.Sink, visit func(row []byte) error) error {
	table := map[string]result{}
	err := t.read(ctx, sink.Topic, func(record *topology.Record) error {
		if record.Value == nil {
			delete(table, string(record.Key))
		} else {
			table[string(record.Key)] = newResult(record)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return visitSorted(slices.Collect(maps.Values(table)), visit)
}

func visitSorted(results []result, visit func(row []byte) error) error {
	slices.SortStableFunc(results, compareResults)
	for _, r := range results {
		if err := visit(r.row); err != nil {
			return err
		}
	}
	return nil
}
