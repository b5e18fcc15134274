package serde

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"aggsvc/column"
	"aggsvc/serde/internal/avrofmt"
	"aggsvc/serde/internal/cell"
	"aggsvc/serde/internal/protofmt"
)

// schema is an Avro schema or a Protobuf message. The zero value is neither.
type schema struct {
	avro  *avrofmt.Schema
	proto protofmt.Message
}

// plan reads the records of one schema into a reader's columns.
type plan struct {
	newDecoder func() Decoder
	incomplete bool // the schema lacks a column
}

// resolve plans to read records of the schema. Columns that it lacks are looked for in latest.
func (s schema) resolve(latest schema, record *cell.Column) (plan, error) {
	if s.avro != nil {
		p, err := avrofmt.Resolve(s.avro, latest.avro, record)
		return plan{func() Decoder { return p.NewDecoder() }, p.Incomplete}, err
	}
	p, err := protofmt.Resolve(s.proto, latest.proto, record)
	return plan{func() Decoder { return p.NewDecoder() }, p.Incomplete}, err
}

func (s schema) columns() ([]column.Field, error) {
	var columns []column.Field
	if s.avro != nil {
		columns = s.avro.Columns()
	} else {
		columns = protofmt.Columns(s.proto)
	}
	if len(columns) == 0 {
		return nil, errors.New("the schema has no field that SQL can type; declare the source's columns")
	}
	return columns, nil
}

// ColumnsOfFile returns the columns of an Avro or Protobuf schema file.
func ColumnsOfFile(format Format, path, message string) ([]column.Field, error) {
	s, err := schemaOfFile(format, path, message)
	if err != nil {
		return nil, err
	}
	return s.columns()
}

func schemaOfFile(format Format, path, message string) (s schema, err error) {
	text, err := readText(path)
	switch {
	case err != nil:
		return s, fmt.Errorf("cannot read the schema file: %w", err)
	case format == Avro:
		if s.avro, err = avrofmt.Parse(text); err == nil {
			err = s.avro.Check()
		}
	case format == Protobuf:
		s.proto, err = messageOfFile(path, message)
	default:
		err = fmt.Errorf("format %s takes no schema file; set the format to avro or protobuf", format)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return string(data), err
}

// messageOfFile looks for imports in the file's folder and then in those above it, since they are named from a tree's root.
func messageOfFile(path, message string) (protofmt.Message, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := protofmt.Compile(filepath.Base(path), func(name string) (string, error) {
		for folder := filepath.Dir(path); ; folder = filepath.Dir(folder) {
			text, err := readText(filepath.Join(folder, name))
			if !errors.Is(err, fs.ErrNotExist) {
				return text, err
			} else if folder == filepath.Dir(folder) {
				return "", fmt.Errorf("import %q: %w; put it under the schema file's folder", name, fs.ErrNotExist)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return file.Named(message)
}
