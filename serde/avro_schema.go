package serde

import (
	"aggsvc/column"
	"aggsvc/serde/internal/avrofmt"
)

// AvroSchema is a schema that comes with its records, as a container file's does.
type AvroSchema struct{ parsed *avrofmt.Schema }

// ParseAvro reads the text of a schema.
func ParseAvro(text string) (*AvroSchema, error) {
	parsed, err := avrofmt.Parse(text)
	if err != nil {
		return nil, err
	}
	return &AvroSchema{parsed}, nil
}

// Columns returns a column for each field that SQL can type.
func (s *AvroSchema) Columns() ([]column.Field, error) { return schema{avro: s.parsed}.columns() }

// Cut returns the first of the records that follow each other in a block, and the others.
func (s *AvroSchema) Cut(block []byte) (record, rest []byte, err error) {
	size, err := s.parsed.Measure(block)
	return block[:size], block[size:], err
}
