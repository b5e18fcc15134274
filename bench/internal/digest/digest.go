// Package digest reduces a query's output to a value that two systems share exactly when they gave the same rows.
//
// Invariants:
//  1. The order of rows and of fields, and the spelling of a timestamp, do not matter (TestSameRows).
//  2. A missing, repeated or changed row does (TestDifferentRows).
//  3. For an updating query only the final table counts (TestFinalTable).
package digest

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/buger/jsonparser"
	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/test/broker"
)

// Digest is the count of the rows and the sum of their hashes.
type Digest struct {
	Rows int
	Hash uint64 `json:",string"`
}

// Builder accumulates a Digest.
type Builder struct {
	Updating bool     // records upsert by key, and a nil value deletes
	Doubles  []string // columns that are compared to five digits, since rounding depends on the order of additions

	digest  Digest
	table   map[string]uint64
	scratch []byte
}

// Digest returns the digest of the records added so far.
func (b *Builder) Digest() Digest { return b.digest }

// Add takes one output record, whose value is a JSON object.
func (b *Builder) Add(key, value []byte) error {
	if b.Updating {
		b.remove(key)
		if value == nil {
			return nil
		}
	}
	hash, err := b.hashRow(value)
	if err != nil {
		return fmt.Errorf("output row %q: %w", value, err)
	}
	b.digest.Rows++
	b.digest.Hash += hash
	if b.Updating {
		b.table[string(key)] = hash
	}
	return nil
}

func (b *Builder) remove(key []byte) {
	if b.table == nil {
		b.table = map[string]uint64{}
	}
	if hash, found := b.table[string(key)]; found {
		b.digest.Rows--
		b.digest.Hash -= hash
		delete(b.table, string(key))
	}
}

func (b *Builder) hashRow(row []byte) (uint64, error) {
	var fields uint64
	err := jsonparser.ObjectEach(row, func(name, value []byte, kind jsonparser.ValueType, _ int) error {
		b.scratch = append(append(b.scratch[:0], name...), 0, byte(kind))
		if kind == jsonparser.Number && slices.Contains(b.Doubles, string(name)) {
			number, err := jsonparser.ParseFloat(value)
			if err != nil {
				return err
			}
			// asinh is linear near zero and logarithmic beyond, and puts no round number on a rounding edge.
			b.scratch = binary.AppendVarint(b.scratch, int64(math.Round(math.Asinh(number)*1e5)))
		} else {
			b.scratch = append(b.scratch, trimFraction(value)...)
		}
		fields += xxhash.Sum64(b.scratch)
		return nil
	})
	// Hashing the sum again ties the fields to their row.
	return xxhash.Sum64(binary.BigEndian.AppendUint64(b.scratch[:0], fields)), err
}

// trimFraction drops the trailing zeros of a timestamp's fraction, as Flink does.
func trimFraction(value []byte) []byte {
	const point = len("2006-01-02 15:04:05")
	if len(value) <= point || value[point] != '.' || value[point-3] != ':' {
		return value
	}
	return bytes.TrimSuffix(bytes.TrimRight(value, "0"), []byte("."))
}

// ReadTopic adds every committed record of a topic that is no longer written.
func (b *Builder) ReadTopic(ctx context.Context, seeds []string, topic string) error {
	return broker.ReadCommitted(ctx, seeds, topic, func(record *kgo.Record) error { return b.Add(record.Key, record.Value) })
}
