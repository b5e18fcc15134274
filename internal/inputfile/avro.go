package inputfile

import (
	"bufio"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"aggsvc/column"
	"aggsvc/serde"
)

// avroRows takes records from a container file, and types them by the rules of an Avro topic.
type avroRows struct {
	container *container
	schema    *serde.AvroSchema
	block     []byte
	left      int64 // records in the block
	count     int

	whole   *projection // every field, so that a rejected row is shown in full
	wanted  *projection // only the columns asked for: no other field may fail a row
	written *projection // every field in its own type, to show a faulty row
}

func openAvro(r *bufio.Reader, options Options) (next func() (Row, error), own []column.Field, err error) {
	a := &avroRows{}
	if a.container, err = openContainer(r); err != nil {
		return nil, nil, err
	}
	if a.schema, err = serde.ParseAvro(a.container.schema); err != nil {
		return nil, nil, err
	}
	if own, err = a.schema.Columns(); err != nil {
		return nil, nil, err
	}
	whole, wanted := slices.Clone(own), []column.Field(nil)
	for _, c := range options.Columns {
		if at := slices.IndexFunc(own, func(f column.Field) bool { return f.Name == c.Name }); at >= 0 {
			whole[at], wanted = c, append(wanted, c)
		}
	}
	if a.whole, err = newProjection(a.schema, whole, options.Zone); err != nil {
		return nil, nil, err
	}
	if a.wanted, err = newProjection(a.schema, wanted, options.Zone); err != nil {
		return nil, nil, err
	}
	a.written, err = newProjection(a.schema, own, options.Zone)
	return a.next, own, err
}

func (a *avroRows) next() (Row, error) {
	a.count++
	row := Row{Line: a.count}
	record, err := a.nextRecord()
	if err != nil {
		return row, err
	}
	if row.Data, row.Partial = a.whole.toObject(record); row.Partial != nil {
		row.Data, row.Fault = a.wanted.toObject(record)
	}
	if row.Fault != nil {
		if row.Data, err = a.written.toObject(record); err != nil {
			row.Data = hex.AppendEncode(nil, record)
		}
	}
	return row, nil
}

func (a *avroRows) nextRecord() (record []byte, err error) {
	for a.left == 0 {
		if len(a.block) > 0 {
			return nil, damaged(errors.New("bytes are left over in a block"))
		}
		if a.block, a.left, err = a.container.nextBlock(); err != nil {
			return nil, err
		}
	}
	a.left--
	record, a.block, err = a.schema.Cut(a.block)
	return record, err
}

// projection writes some fields of a record as a JSON object.
type projection struct {
	decoder serde.Decoder
	encoder serde.Encoder
	vectors []*column.Vector
	object  []byte
}

func newProjection(schema *serde.AvroSchema, fields []column.Field, zone *time.Location) (*projection, error) {
	reader, err := serde.NewReader(serde.ReaderConfig{Format: serde.Avro, AvroSchema: schema, Fields: fields, Zone: zone})
	if err != nil {
		return nil, err
	}
	writer, err := serde.NewWriter(serde.WriterConfig{Format: serde.JSON, Fields: fields})
	if err != nil {
		return nil, err
	}
	return &projection{decoder: reader.NewDecoder(), encoder: writer.NewEncoder(), vectors: column.NewVectors(column.Types(fields))}, nil
}

// toObject returns bytes that are valid until its next call.
func (p *projection) toObject(record []byte) (_ []byte, err error) {
	column.Truncate(p.vectors, 0)
	if err := p.decoder.Decode(record, p.vectors); err != nil {
		return nil, err
	}
	p.object, err = p.encoder.Encode(p.object[:0], p.vectors, 0)
	return p.object, err
}
