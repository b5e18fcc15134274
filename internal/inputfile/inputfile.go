// Package inputfile reads the files that people give to try and init, and hands on each row as a JSON object.
//
// Invariants:
//  1. The same rows give the same objects however the file was saved (TestSavedForms).
//  2. A row that cannot be split into fields is handed on with its fault, never skipped (TestFaultyRows).
//  3. A file that cannot be read further gives an error with its name, the line and the remedy (TestRefusals).
//  4. One row is held at a time, of at most MaxRowBytes, or one block of Avro (TestRefusals, TestDamagedAvro).
//  5. In Avro, a field that is not asked for cannot fail a row (TestAvroUnusedFields).
//
// Values are not parsed here. They reach the same JSON reader as a topic's records, so that one set of rules holds.
package inputfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"aggsvc/column"
	"aggsvc/serde"
)

// MaxRowBytes is the size of the largest row.
const MaxRowBytes = serde.MaxRowBytes

// headBytes is how much of a file's start shows its format and its header.
const headBytes = 256 << 10

var errLongRow = errors.New("the row is larger than 16 MiB; check for an unclosed quote or missing line breaks")

// Format is the kind of a file.
type Format string

// The formats.
const (
	JSON Format = "JSON"
	CSV  Format = "CSV"
	Avro Format = "Avro"
)

// Options say what is wanted of a file.
type Options struct {
	// Columns type the cells of CSV and the fields of Avro. Any other cell is text.
	Columns []column.Field
	Zone    *time.Location // as in serde.ReaderConfig
}

// Row is one row of a file.
type Row struct {
	// Data is a JSON object, unless the file holds something else in its place. It is valid until the next row.
	Data []byte
	// Line is where the row starts, from 1. In Avro it counts records.
	Line int
	// Fault says why the row could not be made into an object. Data is then the row as it was written:
	// in Avro as JSON, or failing that in hexadecimal.
	Fault error
	// Partial says why Data has only the fields that were asked for: another could not be read.
	Partial error
}

// File is an open file.
type File struct {
	Name   string
	Format Format
	Schema []column.Field // of Avro: its columns
	next   func() (Row, error)
}

// Open finds the format of what r holds. The name is for messages, and its ending settles what the content leaves open.
func Open(name string, r io.Reader, options Options) (*File, error) {
	f := &File{Name: name}
	if err := f.open(bufio.NewReader(r), options); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// Next returns the next row, or io.EOF.
func (f *File) Next() (Row, error) {
	row, err := f.next()
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return row, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the file ends in the middle of a row; it was cut short, so copy it again")
	}
	return row, fmt.Errorf("%s: %w", f.Place(row.Line), err)
}

// Place names a Row's Line for a message.
func (f *File) Place(line int) string {
	if f.Format == Avro {
		return fmt.Sprintf("%s, record %d", f.Name, line)
	}
	return fmt.Sprintf("%s:%d", f.Name, line)
}

func (f *File) open(r *bufio.Reader, options Options) (err error) {
	if startsWith(r, "\x1f\x8b") {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return fmt.Errorf("the gzip header is damaged (%w); compress the file again", err)
		}
		r = bufio.NewReader(unzipped)
	}
	switch {
	case startsWith(r, containerMagic):
		f.Format = Avro
		f.next, f.Schema, err = openAvro(r, options)
		return err
	case startsWith(r, "PK\x03\x04"):
		return errors.New("this is a zip archive or a workbook; unpack it, or save the sheet as CSV")
	}
	return f.openText(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), options)
}

func (f *File) openText(text io.Reader, options Options) error {
	r := bufio.NewReaderSize(text, headBytes)
	head, err := r.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot read the file: %w", err)
	}
	var rest io.Reader = r
	firstLine, _, _ := bytes.Cut(head, []byte("\n"))
	if bytes.Contains(firstLine, []byte("\r")) && !bytes.Contains(head, []byte("\r\n")) {
		head, rest = bytes.ReplaceAll(head, []byte("\r"), []byte("\n")), lineFeeds{r}
	}
	switch {
	case isJSON(f.Name, head):
		f.Format, f.next = JSON, openJSON(head, rest)
	case bytes.Contains(firstLine, []byte{0}):
		return errors.New("this is not JSON, CSV or an Avro container file; save it as one of those, and text as UTF-8")
	default:
		f.Format = CSV
		f.next, err = openCSV(head, rest, options.Columns)
		return err
	}
	return nil
}

// lineFeeds mends a file whose lines end in a carriage return alone, as Excel's "CSV (Macintosh)" does.
// It works on bytes, since a mapping of runes would hide those that are not UTF-8.
type lineFeeds struct{ io.Reader }

func (r lineFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

func isJSON(name string, head []byte) bool {
	head = bytes.TrimSpace(head)
	if len(head) == 0 {
		return true
	}
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) {
	case ".json", ".jsonl", ".ndjson":
		return true
	}
	return head[0] == '{' || startsArray.Match(head)
}

func startsWith(r *bufio.Reader, magic string) bool {
	start, _ := r.Peek(len(magic))
	return string(start) == magic
}

// rationed fails once a row has taken more than it may.
type rationed struct {
	io.Reader
	left int
}

// refill starts a row. The margin is for a parser that reads ahead.
func (r *rationed) refill() { r.left = MaxRowBytes + headBytes }

func (r *rationed) Read(p []byte) (int, error) {
	if r.left <= 0 {
		return 0, errLongRow
	}
	n, err := r.Reader.Read(p[:min(len(p), headBytes)])
	r.left -= n
	return n, err
}
