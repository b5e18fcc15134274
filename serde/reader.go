package serde

import (
	"fmt"
	"time"

	"aggsvc/column"
	"aggsvc/serde/internal/cell"
	"aggsvc/serde/internal/jsonfmt"
)

// ReaderConfig says what records hold, and which of it is wanted.
type ReaderConfig struct {
	Format Format
	Fields []column.Field // only those in use; there may be none
	// SchemaFile makes Avro and Protobuf plain. Without it they are framed for Registry.
	SchemaFile string
	Message    string      // Protobuf message in SchemaFile; default: the first
	AvroSchema *AvroSchema // in place of SchemaFile
	Registry   *Registry
	// Subject's latest schema gives defaults and aliases to records whose own
	// schema lacks a column. The default is a subject that holds their schema.
	Subject string
	// Zone is that of a TIMESTAMP_LTZ written with no offset, and the clock to
	// which a TIMESTAMP written with one is turned. The default is UTC.
	Zone *time.Location
}

// Reader makes decoders. It is safe for concurrent use.
type Reader struct {
	format     Format
	record     *cell.Column
	newDecoder func() Decoder
}

// Decoder decodes records on one goroutine.
type Decoder interface {
	// Decode appends one row to each vector; for nil data, such as an absent key, a row of
	// NULLs. It never blocks. After an error the caller truncates the vectors.
	Decode(data []byte, into []*column.Vector) error
}

// NewReader checks files and type mappings. It never contacts the registry.
func NewReader(config ReaderConfig) (*Reader, error) {
	record, err := cell.NewRecord(config.Fields, config.Zone)
	if err != nil {
		return nil, err
	}
	r := &Reader{format: config.Format, record: record}
	switch {
	case config.Format == JSON:
		r.newDecoder = func() Decoder { return jsonfmt.NewDecoder(record) }
	case config.Format == Raw:
		r.newDecoder = func() Decoder { return &rawDecoder{record: record} }
		if len(config.Fields) > 0 {
			err = checkRaw(config.Fields)
		}
	case !config.Format.NeedsSchema():
		err = fmt.Errorf("unknown format %q; use json, avro, protobuf or raw", config.Format)
	case config.AvroSchema != nil:
		r.newDecoder, err = schema{avro: config.AvroSchema.parsed}.soleDecoders(record)
	case config.SchemaFile != "":
		r.newDecoder, err = fileDecoders(config, record)
	case config.Registry == nil:
		err = fmt.Errorf("format %s needs a schema; set schema_file, or schema_registry.url", config.Format)
	default:
		r.newDecoder = newResolver(config, record).newDecoder
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// NewDecoder returns a decoder for one goroutine.
func (r *Reader) NewDecoder() Decoder {
	return &guard{format: r.newDecoder(), dropsFrame: r.format == JSON}
}

// Unseen describes each column that no record has had so far, with the nearest field that one has.
func (r *Reader) Unseen() (messages []string) {
	for _, c := range r.record.Unseen() {
		messages = append(messages, fmt.Sprintf("column %s: no record has had a field %q, so it is always NULL%s", c.Path, c.Name, c.Hint))
	}
	return messages
}

// guard applies the rules that hold in every format.
type guard struct {
	format     Decoder
	dropsFrame bool // JSON describes itself, so its schema is never looked up
}

func (g *guard) Decode(data []byte, into []*column.Vector) error {
	switch {
	case data == nil:
		for _, v := range into {
			v.AppendNull()
		}
		return nil
	case len(data) > MaxRowBytes:
		return fmt.Errorf("the record has %d bytes, which is more than 16 MiB; split it at the producer", len(data))
	case g.dropsFrame && IsFramed(data):
		data = data[FrameSize:]
	}
	return g.format.Decode(data, into)
}

// soleDecoders is for records that all have one schema, so a column that it lacks is a mistake.
func (s schema) soleDecoders(record *cell.Column) (func() Decoder, error) {
	p, err := s.resolve(schema{}, record)
	if absent := record.Unseen(); err == nil && len(absent) > 0 {
		err = absent[0].Errorf("the schema has no field %q%s", absent[0].Name, absent[0].Hint)
	}
	return p.newDecoder, err
}

func fileDecoders(config ReaderConfig, record *cell.Column) (func() Decoder, error) {
	s, err := schemaOfFile(config.Format, config.SchemaFile, config.Message)
	if err != nil {
		return nil, err
	}
	newDecoder, err := s.soleDecoders(record)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", config.SchemaFile, err)
	}
	return func() Decoder { return fileDecoder{newDecoder()} }, nil
}

// fileDecoder names the usual cause of a failure with a schema file.
type fileDecoder struct{ format Decoder }

func (d fileDecoder) Decode(data []byte, into []*column.Vector) error {
	err := d.format.Decode(data, into)
	if err != nil && IsFramed(data) {
		return fmt.Errorf("%w (it starts like a schema registry's frame: if so, remove schema_file and set schema_registry.url)", err)
	}
	return err
}
