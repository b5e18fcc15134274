package trial

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

const (
	fetchBytes = 16 << 20
	// Results of up to so many rows and bytes are sorted. More are given as they were written.
	sortedRows, sortedBytes = 100_000, 64 << 20
)

// Rejection is a late or dead row.
type Rejection struct {
	Place  string // the file and line; empty for a result row
	Reason string
	Row    []byte // valid during the call that is given it
}

// Rejections gives the records of the job's late or dead-letter topic.
func (t *Trial) Rejections(ctx context.Context, topic string, visit func(Rejection) error) error {
	headers := map[string]string{}
	return t.read(ctx, topic, func(record *topology.Record) error {
		clear(headers)
		topology.EachHeader(record.Headers, func(key, value []byte) { headers[string(key)] = string(value) })
		return visit(Rejection{Place: t.placeOf(headers), Reason: headers[topology.HeaderReason], Row: record.Value})
	})
}

// placeOf returns the file and line that a rejection's headers point to, or "" if it came from no file.
func (t *Trial) placeOf(headers map[string]string) string {
	partition, partitionErr := strconv.Atoi(headers[topology.HeaderPartition])
	offset, offsetErr := strconv.Atoi(headers[topology.HeaderOffset])
	if in := t.inputs[headers[topology.HeaderTopic]]; in != nil && partitionErr == nil && offsetErr == nil {
		return in.place(partition, offset)
	}
	return ""
}

// result is a row and its identity.
type result struct {
	windowEnd, key string
	row            []byte
}

func newResult(record *topology.Record) result {
	return result{gjson.GetBytes(record.Key, "window_end").Str, string(record.Key), bytes.Clone(record.Value)}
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
		if latest := newResult(record); record.Value == nil {
			delete(table, latest.key)
		} else {
			table[latest.key] = latest
		}
		return nil
	})
	if err != nil {
		return err
	}
	return visitSorted(slices.Collect(maps.Values(table)), visit)
}

func visitSorted(results []result, visit func(row []byte) error) error {
	slices.SortStableFunc(results, func(a, b result) int {
		return cmp.Or(cmp.Compare(a.windowEnd, b.windowEnd), compareKeys(a.key, b.key))
	})
	for _, r := range results {
		if err := visit(r.row); err != nil {
			return err
		}
	}
	return nil
}

// compareKeys orders JSON text, and runs of digits by their value, so that rank 9 comes before rank 10.
func compareKeys(a, b string) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	a, b = a[same:], b[same:]
	return cmp.Or(leadingDigits(a)-leadingDigits(b), cmp.Compare(a, b))
}

func leadingDigits(text string) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// read gives the committed records of a topic, partition by partition. Each is valid during the call.
func (t *Trial) read(ctx context.Context, topic string, visit func(*topology.Record) error) error {
	ends, err := t.broker.Client.EndOffsets(ctx, topic)
	if err != nil {
		return err
	}
	fetcher, err := t.broker.Client.NewFetcher(fetchBytes)
	if err != nil {
		return err
	}
	defer fetcher.Close()
	for partition := range int32(len(ends)) {
		end := ends[kafka.TopicPartition{Topic: topic, Partition: partition}]
		err := fetcher.Read(ctx, topic, partition, 0, end, func(records []topology.Record) error {
			for i := range records {
				if err := visit(&records[i]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
