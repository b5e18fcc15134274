package topology

import (
	"fmt"

	"aggsvc/column"
	"aggsvc/internal/keytable"
	"aggsvc/serde"
)

// recordDecoder turns a source's records into rows of its columns.
type recordDecoder struct {
	source    *Source
	partition int
	columns   []*column.Vector
	rows      int

	values, keys             serde.Decoder
	valueColumns, keyColumns []*column.Vector
	metadata                 []int // positions of the other columns

	headerKeys   keytable.Table
	headerValues [][]byte
}

func newRecordDecoder(source *Source, partition int) *recordDecoder {
	d := &recordDecoder{source: source, partition: partition, values: source.Value.NewDecoder()}
	if source.Key != nil {
		d.keys = source.Key.NewDecoder()
	}
	for i, c := range source.Columns {
		v := column.NewVector(c.Type)
		d.columns = append(d.columns, v)
		switch c.From {
		case FromValue:
			d.valueColumns = append(d.valueColumns, v)
		case FromKey:
			d.keyColumns = append(d.keyColumns, v)
		default:
			d.metadata = append(d.metadata, i)
		}
	}
	return d
}

func (d *recordDecoder) reset() {
	column.Truncate(d.columns, 0)
	d.rows = 0
}

// decode adds a record's row, or nothing if it fails. A tombstone's value columns are NULL.
func (d *recordDecoder) decode(record *Record, clock int64) error {
	err := decodeOrNull(d.values, record.Value, d.valueColumns)
	if err == nil && d.keys != nil {
		if err = decodeOrNull(d.keys, record.Key, d.keyColumns); err != nil {
			err = fmt.Errorf("in its key: %w", err)
		}
	}
	if err != nil {
		column.Truncate(d.columns, d.rows)
		return err
	}
	for _, position := range d.metadata {
		d.appendMetadata(d.columns[position], d.source.Columns[position].From, record, clock)
	}
	d.rows++
	return nil
}

func decodeOrNull(decoder serde.Decoder, data []byte, into []*column.Vector) error {
	if data != nil {
		return decoder.Decode(data, into)
	}
	appendNulls(into)
	return nil
}

func appendNulls(vectors []*column.Vector) {
	for _, v := range vectors {
		v.AppendNull()
	}
}

func (d *recordDecoder) appendMetadata(v *column.Vector, from Origin, record *Record, clock int64) {
	switch from {
	case FromTimestamp:
		if record.Timestamp < 0 {
			v.AppendNull()
		} else {
			v.AppendInt(record.Timestamp)
		}
	case FromTopic:
		v.Data = append(v.Data, d.source.Topic...)
		v.EndBytes()
	case FromPartition:
		v.AppendInt(int64(d.partition))
	case FromOffset:
		v.AppendInt(record.Offset)
	case FromClock:
		v.AppendInt(clock)
	case FromHeaders:
		d.appendHeaderMap(v, record.Headers)
	}
}

// appendHeaderMap adds the headers as one MAP, in which the last of a repeated key wins.
func (d *recordDecoder) appendHeaderMap(v *column.Vector, headers []byte) {
	d.headerKeys.Reset()
	d.headerValues = d.headerValues[:0]
	EachHeader(headers, func(key, value []byte) {
		if id := int(d.headerKeys.Intern(0, key)); id < len(d.headerValues) {
			d.headerValues[id] = value
		} else {
			d.headerValues = append(d.headerValues, value)
		}
	})
	keys, values := v.Children[0], v.Children[1]
	for id, value := range d.headerValues {
		keys.AppendBytes(d.headerKeys.Key(int32(id)))
		if value == nil {
			values.AppendNull()
		} else {
			values.AppendBytes(value)
		}
	}
	clear(d.headerValues)
	v.EndNested()
}
