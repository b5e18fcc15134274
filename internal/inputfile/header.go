package inputfile

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"aggsvc/column"
)

// headerSearchRows is how far down a header may be, under titles and notes.
const headerSearchRows = 30

// header is the row of a CSV file that names its columns.
type header struct {
	separator rune
	line      int
	cells     []string
	known     int // cells that name a column
	filled    int
	alike     int  // rows near the start that have as many cells, if that is more than one
	isData    bool // it has values, in the same cells as the row below
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	// A tab-separated file seldom quotes, and there leading space would swallow empty cells.
	reader.LazyQuotes, reader.TrimLeadingSpace = separator == '\t', separator != '\t'
	reader.Comma, reader.FieldsPerRecord = separator, -1
	return reader
}

// findHeader takes the first row, under any separator, that names the most columns.
// With no columns to look for, it takes the first that is about as wide as the rows below it.
func findHeader(head []byte, columns []column.Field) (header, error) {
	var best header
	for _, separator := range ",;\t|" {
		rows := firstRows(head, separator, columns)
		for i, row := range rows {
			below := rows[i+1:]
			if row.known == 0 && (row.isTitle(below) || row.groupsNames(below)) {
				continue
			}
			row.isData = row.hasValue() && len(below) > 0 && slices.Equal(row.values(), below[0].values())
			if best.line == 0 || row.known > best.known || separator != best.separator && row.fitsBetter(best) {
				best = row
			}
			if len(columns) == 0 {
				break
			}
		}
	}
	foreign := slices.IndexFunc(best.cells, func(cell string) bool { return !utf8.ValidString(cell) })
	if foreign >= 0 && (len(columns) == 0 || best.known < len(columns)) {
		return best, fmt.Errorf("the header on line %d has %.60q, which is not UTF-8; save the file as UTF-8", best.line, best.cells[foreign])
	}
	if best.line == 0 || best.known == 0 && (len(columns) > 0 || best.isData) {
		first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
		return best, fmt.Errorf("read as CSV, it has no header that names a column: it starts %.60q; add a first line such as %q",
			bytes.TrimSpace(first), exampleHeader(columns))
	}
	return best, nil
}

func firstRows(head []byte, separator rune, columns []column.Field) (rows []header) {
	reader := newCSVReader(bytes.NewReader(head), separator)
	for range headerSearchRows {
		cells, err := reader.Read()
		if err != nil {
			continue
		}
		row := header{separator: separator, cells: cells}
		row.line, _ = reader.FieldPos(0)
		for i, cell := range cells {
			if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
				row.filled++
			}
		}
		for _, c := range columns {
			if len(row.naming(c.Name)) > 0 {
				row.known++
			}
		}
		if row.filled > 0 {
			rows = append(rows, row)
		}
	}
	for i := range rows {
		for _, other := range rows {
			if len(other.cells) > 1 && len(other.cells) == len(rows[i].cells) {
				rows[i].alike++
			}
		}
	}
	return rows
}

// fitsBetter chooses between separators.
func (h header) fitsBetter(other header) bool {
	return cmp.Or(h.known-other.known, h.alike-other.alike, h.filled-other.filled) > 0
}

// isTitle spares a header that leaves only its first cell empty, as pandas and R do above an index.
func (h header) isTitle(below []header) bool {
	overIndex := h.cells[0] == "" && h.filled == len(h.cells)-1
	return h.filled <= 2 && !overIndex && slices.ContainsFunc(below, func(other header) bool { return other.filled >= 2*h.filled })
}

// groupsNames recognises the upper of two rows of names, whose cells each span several columns.
func (h header) groupsNames(below []header) bool {
	return len(below) > 1 && below[0].filled > h.filled && !below[0].hasValue() && below[1].hasValue()
}

var numberOrTime = regexp.MustCompile(`^[-+]?\d[\d .,:/+\-TZ]*$`)

// values returns the cells that look like no name.
func (h header) values() (positions []int) {
	for i, cell := range h.cells {
		if numberOrTime.MatchString(cell) || MeansNull(cell) {
			positions = append(positions, i)
		}
	}
	return positions
}

func (h header) hasValue() bool { return len(h.values()) > 0 }

// naming returns the cells that spell a name exactly or, failing that, as people do: "Order ID" for order_id.
func (h header) naming(name string) (positions []int) {
	for _, spell := range []func(string) string{func(s string) string { return s }, plainSpelling} {
		for i, cell := range h.cells {
			if spell(cell) == spell(name) && spell(name) != "" {
				positions = append(positions, i)
			}
		}
		if positions != nil {
			break
		}
	}
	return positions
}

func plainSpelling(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// fields gives each cell its column, or else its own name and no type.
func (h header) fields(columns []column.Field) ([]column.Field, error) {
	fields := make([]column.Field, len(h.cells))
	for i, cell := range h.cells {
		fields[i].Name = cell
	}
	for _, c := range columns {
		switch positions := h.naming(c.Name); {
		case len(positions) > 1:
			return nil, fmt.Errorf("the header on line %d names column %s twice, in cells %d and %d; rename one",
				h.line, c.Name, positions[0]+1, positions[1]+1)
		case len(positions) == 1 && (fields[positions[0]].Type.Kind == column.Null || h.cells[positions[0]] == c.Name):
			fields[positions[0]] = c
		}
	}
	return fields, nil
}

func exampleHeader(columns []column.Field) string {
	if len(columns) == 0 {
		return "shop,amount,ts"
	}
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return strings.Join(names, ",")
}
