package topology

import (
	"errors"
	"slices"

	"aggsvc/column"
	"aggsvc/serde"
)

// tableEntryOverhead is about what a map entry costs beyond its bytes.
const tableEntryOverhead = 64

// Table is one instance's replica of a source with a primary key. Tasks may read
// it together, but not while Apply runs.
type Table struct {
	decoder    *recordDecoder
	keyColumns []*column.Vector
	rows       map[string][]byte
	// These pair each row's primary key with the key of the record that wrote it, so that a
	// tombstone finds its row. They are nil when the primary key is all in the record's key.
	primaryKeys, recordKeys map[string]string
	key, row                []byte
	size                    int
}

// NewTable returns an empty replica.
func NewTable(source *Source) *Table {
	t := &Table{decoder: newRecordDecoder(source, 0), rows: map[string][]byte{}}
	for _, position := range source.PrimaryKey {
		t.keyColumns = append(t.keyColumns, t.decoder.columns[position])
		if source.Columns[position].From != FromKey {
			t.primaryKeys, t.recordKeys = map[string]string{}, map[string]string{}
		}
	}
	return t
}

// Size estimates the bytes that the replica holds.
func (t *Table) Size() int { return t.size }

// Apply takes one partition's records in order, and returns how many it took:
// all, unless it is blocked on the schema registry. It skips a bad record,
// which the source's own task dead-letters.
func (t *Table) Apply(partition int, records []Record) (taken int, blocked error) {
	t.decoder.partition = partition
	for i := range records {
		record := &records[i]
		t.decoder.reset()
		switch err := t.decoder.decode(record, record.Timestamp); {
		case errors.Is(err, serde.ErrUnavailable):
			return i, err
		case err == nil:
			t.apply(record)
		}
	}
	return len(records), nil
}

func (t *Table) apply(record *Record) {
	t.key = column.AppendRow(t.key[:0], t.keyColumns, 0)
	key := string(t.key)
	if old, found := t.primaryKeys[string(record.Key)]; found && record.Key != nil {
		t.remove(old) // compaction keeps one record for each key, so a replay would not see the old row either
	}
	t.remove(key)
	if record.Value == nil {
		return
	}
	t.row = column.AppendRow(t.row[:0], t.decoder.columns, 0)
	t.rows[key] = slices.Clone(t.row)
	t.size += len(key) + len(t.row) + tableEntryOverhead
	if t.primaryKeys != nil && record.Key != nil {
		recordKey := string(record.Key)
		t.primaryKeys[recordKey], t.recordKeys[key] = key, recordKey
		t.size += len(recordKey) + 2*tableEntryOverhead
	}
}

func (t *Table) remove(key string) {
	if row, found := t.rows[key]; found {
		delete(t.rows, key)
		t.size -= len(key) + len(row) + tableEntryOverhead
	}
	if recordKey, found := t.recordKeys[key]; found {
		delete(t.recordKeys, key)
		delete(t.primaryKeys, recordKey)
		t.size -= len(recordKey) + 2*tableEntryOverhead
	}
}
