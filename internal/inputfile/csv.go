package inputfile

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"aggsvc/column"
)

// csvRows turns the rows under a header into objects.
type csvRows struct {
	source rationed
	reader *csv.Reader
	header header
	fields []column.Field
	width  int // cells that a row must have: up to the last that the header names
	line   int
	object []byte

	decimalCommas bool // some number near the start has one
}

func openCSV(head []byte, r io.Reader, columns []column.Field) (func() (Row, error), error) {
	h, err := findHeader(head, columns)
	if err != nil {
		return nil, err
	}
	c := &csvRows{source: rationed{Reader: r}, header: h, width: filledWidth(h.cells)}
	c.reader = newCSVReader(&c.source, h.separator)
	c.reader.ReuseRecord = true
	if c.fields, err = h.fields(columns); err != nil {
		return nil, err
	}
	for _, row := range firstRows(head, h.separator, nil) {
		c.decimalCommas = c.decimalCommas || c.findNumber(row.cells, hasDecimalComma) >= 0
	}
	return c.next, nil
}

// findNumber returns the first cell of a numeric column that passes a test, or -1.
func (c *csvRows) findNumber(cells []string, test func(string) bool) int {
	for i, cell := range cells[:min(len(cells), len(c.fields))] {
		if c.fields[i].Type.Kind.IsNumeric() && test(strings.TrimSpace(cell)) {
			return i
		}
	}
	return -1
}

func (c *csvRows) next() (Row, error) {
	for {
		c.source.refill()
		cells, err := c.reader.Read()
		if err != nil {
			var syntax *csv.ParseError
			if !errors.As(err, &syntax) {
				return Row{Line: c.line + 1}, err
			}
			if syntax.StartLine < c.header.line {
				continue
			}
			return Row{Line: syntax.StartLine}, fmt.Errorf(`%w; put the whole cell in quotes, and write a quote inside it as ""`, syntax.Err)
		}
		c.line, _ = c.reader.FieldPos(0)
		if c.line <= c.header.line || filledWidth(cells) == 0 || c.repeatsHeader(cells) {
			continue
		}
		if fault := c.check(cells); fault != nil {
			return Row{Data: []byte(strings.Join(cells, string(c.header.separator))), Line: c.line, Fault: fault}, nil
		}
		return Row{Data: c.toObject(cells), Line: c.line}, nil
	}
}

func filledWidth(cells []string) int {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}

// repeatsHeader recognises where one export was appended to another.
func (c *csvRows) repeatsHeader(cells []string) bool {
	return len(cells) > 1 && slices.EqualFunc(cells, c.header.cells, func(cell, name string) bool {
		return strings.TrimSpace(strings.TrimPrefix(cell, "\ufeff")) == name
	})
}

// check returns why a row's cells cannot be taken for its columns, if they cannot.
func (c *csvRows) check(cells []string) error {
	const counts = "the header has %d cells and this row has %d; "
	switch {
	case filledWidth(cells) > len(c.fields):
		return fmt.Errorf(counts+"put quotes around a value that holds %q", c.width, len(cells), string(c.header.separator))
	case len(cells) < c.width:
		return fmt.Errorf(counts+"give it a cell for each column, even an empty one, or delete it", c.width, len(cells))
	case !c.decimalCommas:
		return nil
	}
	if i := c.findNumber(cells, pointOrThousands.MatchString); i >= 0 {
		return fmt.Errorf("column %s: the point in %q may mark thousands, since other numbers have a decimal comma; write it without one",
			c.fields[i].Name, cells[i])
	}
	return nil
}

func (c *csvRows) toObject(cells []string) []byte {
	object := append(c.object[:0], '{')
	for i, field := range c.fields[:c.width] {
		if field.Name == "" {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(appendString(object, field.Name), ':')
		object = AppendCell(object, strings.TrimSpace(cells[i]), field.Type.Kind)
	}
	c.object = append(object, '}')
	return c.object
}

// AppendCell appends a CSV cell as JSON, for a column of the given kind. The kind NULL stands for no column.
func AppendCell(dst []byte, cell string, kind column.Kind) []byte {
	switch {
	case cell == "" || kind != column.String && kind != column.Null && MeansNull(cell):
		return append(dst, "null"...)
	case kind.IsNested() && json.Valid([]byte(cell)):
		return append(dst, cell...)
	case kind.IsNumeric():
		cell = PlainNumber(cell)
	}
	return appendString(dst, cell)
}

// MeansNull reports whether a CSV cell is how databases and statistics tools write a missing value.
// In a STRING column it is text like any other.
func MeansNull(cell string) bool {
	switch cell {
	case "NULL", "null", "None", "NA", "N/A", "n/a", "#N/A", `\N`:
		return true
	}
	return false
}

// appendString leaves bytes that are not UTF-8 for the reader to refuse. A library would replace them silently.
func appendString(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\':
			dst = append(dst, '\\', b)
		case b < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, b)
		default:
			dst = append(dst, b)
		}
	}
	return append(dst, '"')
}
