package web

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"aggsvc/column"
	"aggsvc/serde"
	"aggsvc/topology"
)

// rowReader gives the text of each column of a result, with nil for a NULL, or nil if the value cannot be read.
// Numbers go to the page as text because a browser would round a BIGINT or a DECIMAL.
type rowReader func(value []byte) []*string

// newRowReader reads an Avro sink by way of JSON, so that the page shows a value alike in either format.
func newRowReader(sink *topology.Sink) rowReader {
	if sink.Value.Schema() == "" {
		return func(value []byte) []*string { return jsonCells(value, sink.Fields) }
	}
	framed := sink.Value.Subject() != ""
	toJSON, fields, err := avroToJSON(sink)
	if err != nil {
		return func([]byte) []*string { return nil }
	}
	// A derived schema has the sink's columns in order, some under other names. A schema file has them by name.
	if !framed {
		fields = sink.Fields
	}
	return func(value []byte) []*string {
		if value == nil {
			return nil
		}
		if framed {
			value = value[min(serde.FrameSize, len(value)):]
		}
		return jsonCells(toJSON(value), fields)
	}
}

// avroToJSON returns a converter, which gives nil for a value that it cannot read, and the fields that it writes.
func avroToJSON(sink *topology.Sink) (convert func([]byte) []byte, fields []column.Field, err error) {
	schema, err := serde.ParseAvro(sink.Value.Schema())
	if err != nil {
		return nil, nil, err
	}
	if fields, err = schema.Columns(); err != nil {
		return nil, nil, err
	}
	for _, own := range sink.Fields { // a schema file need not say whether a timestamp has a zone
		if i := slices.IndexFunc(fields, func(f column.Field) bool { return f.Name == own.Name }); i >= 0 && own.Type.Kind.IsTimestamp() {
			fields[i] = own
		}
	}
	reader, readerErr := serde.NewReader(serde.ReaderConfig{Format: serde.Avro, AvroSchema: schema, Fields: fields})
	writer, writerErr := serde.NewWriter(serde.WriterConfig{Format: serde.JSON, Fields: fields})
	return func(value []byte) []byte {
		vectors := column.NewVectors(column.Types(fields))
		if reader.NewDecoder().Decode(value, vectors) != nil {
			return nil
		}
		object, _ := writer.NewEncoder().Encode(nil, vectors, 0) // half an object is no JSON
		return object
	}, fields, errors.Join(readerErr, writerErr)
}

func jsonCells(value []byte, fields []column.Field) (cells []*string) {
	var row map[string]json.RawMessage
	if json.Unmarshal(value, &row) != nil {
		return nil
	}
	for _, field := range fields {
		var text *string
		if json.Unmarshal(row[field.Name], &text) != nil {
			text = new(string(row[field.Name]))
		}
		cells = append(cells, text)
	}
	return cells
}

var keepQuotes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// printable escapes, as Go does, whatever would not show: control characters, and bytes that are not UTF-8.
func printable(data []byte) string {
	quoted := strconv.QuoteToGraphic(string(data))
	return keepQuotes.Replace(quoted[1 : len(quoted)-1])
}
