package scaffold

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"aggsvc/column"
	"aggsvc/internal/inputfile"
	"aggsvc/internal/scalar"
	"aggsvc/serde"
)

const (
	maxRowDepth  = 8    // below it, an object stays JSON text
	maxRowFields = 100  // an object with more uses its keys as data, and is a MAP
	maxColumns   = 1000 // of a record; further ones are left out
)

// shape is the narrowest type that has held every value of a field so far.
type shape struct {
	kind     column.Kind
	digits   int  // of a timestamp's fraction
	notMoney bool // some number had a fraction of other than two digits, or was huge
	texts    int
	words    int // texts that spell no other type; they leave kind as it is
	names    []string
	fields   map[string]*shape
	element  *shape
}

// textRule says what a string may spell.
type textRule bool

const (
	jsonText textRule = false // a date or a timestamp
	csvCells textRule = true  // any single value, or NULL
)

// inferColumns types the fields of the records that are JSON objects.
func inferColumns(records []Record, rule textRule) []column.Field {
	var root shape
	for _, record := range records {
		value := record.Value
		if serde.IsFramed(value) {
			value = value[serde.FrameSize:]
		}
		value = bytes.TrimPrefix(value, []byte("\ufeff"))
		if object := gjson.ParseBytes(value); object.IsObject() && json.Valid(value) {
			root.seeFields(object, 0, rule)
		}
	}
	return root.rowFields()
}

func (s *shape) seeFields(object gjson.Result, depth int, rule textRule) {
	if s.fields == nil {
		s.fields = map[string]*shape{}
	}
	for key, value := range object.ForEach {
		field := s.fields[key.Str]
		if field == nil {
			if len(s.names) == maxColumns || !isUsableName(key.Str) {
				continue
			}
			field = &shape{}
			s.names, s.fields[key.Str] = append(s.names, key.Str), field
		}
		field.see(value, depth, rule)
	}
}

func isUsableName(name string) bool {
	return name != "" && len(name) <= 128 && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

func (s *shape) see(value gjson.Result, depth int, rule textRule) {
	switch {
	case value.Type == gjson.Null:
	case value.IsBool():
		s.widen(column.Boolean)
	case value.Type == gjson.Number:
		s.seeNumber(value.Raw)
	case value.Type == gjson.String:
		s.seeText(value.Str, rule)
	case depth == maxRowDepth:
		s.widen(column.String)
	case value.IsObject():
		s.widen(column.Row)
		s.seeFields(value, depth+1, jsonText)
	default:
		if s.widen(column.Array); s.element == nil {
			s.element = &shape{}
		}
		for _, element := range value.ForEach {
			s.element.see(element, depth+1, jsonText)
		}
	}
}

// A leading zero or plus marks a code, such as a postcode or a phone number.
var numberText = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

func (s *shape) seeText(text string, rule textRule) {
	cell := rule == csvCells
	_, nanos, hasOffset, isTimestamp := scalar.ParseTimestamp([]byte(text))
	_, isDate := scalar.ParseDate([]byte(text))
	s.texts++
	switch {
	case cell && inputfile.MeansNull(text):
	case cell && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		s.widen(column.Boolean)
	case cell && numberText.MatchString(inputfile.PlainNumber(text)):
		s.seeNumber(inputfile.PlainNumber(text))
	case isDate:
		s.widen(column.Date)
	case isTimestamp && hasOffset:
		s.widen(column.TimestampLTZ)
	case isTimestamp:
		s.widen(column.Timestamp)
	default:
		s.words++
	}
	if isTimestamp && nanos%1e6 != 0 {
		s.digits = 6
	}
}

func (s *shape) seeNumber(text string) {
	whole, fraction, _ := strings.Cut(text, ".")
	_, intErr := strconv.ParseInt(text, 10, 64)
	_, floatErr := strconv.ParseFloat(text, 64)
	exponent := strings.ContainsAny(text, "eE")
	s.notMoney = s.notMoney || fraction != "" && len(fraction) != 2 || len(whole) > 14 || exponent
	switch {
	case intErr == nil:
		s.widen(column.BigInt)
	case floatErr != nil || fraction == "" && !exponent: // so long a whole number is an identifier
		s.widen(column.String)
	default:
		s.widen(column.Double)
	}
}

// widen falls back on STRING, which takes the text of any JSON value.
func (s *shape) widen(kind column.Kind) {
	low, high := min(s.kind, kind), max(s.kind, kind)
	switch {
	case low == column.Null || low == high,
		low == column.BigInt && high == column.Double,
		(low == column.Date || low == column.Timestamp) && high.IsTimestamp():
		s.kind = high
	default:
		s.kind = column.String
	}
}

func (s *shape) rowFields() (fields []column.Field) {
	for _, name := range s.names {
		fields = append(fields, column.Field{Name: name, Type: s.fields[name].columnType()})
	}
	return fields
}

func (s *shape) columnType() column.Type {
	text := column.Of(column.String)
	switch {
	case s.kind == column.Null, s.words > 0 && !s.kind.IsTimestamp():
		return text
	case s.words*100 > s.texts: // fewer are bad records, which should not cost a job its event time
		return text
	case s.kind == column.Double && !s.notMoney:
		return column.DecimalOf(18, 2)
	case s.kind.IsTimestamp():
		return column.Type{Kind: s.kind, Precision: max(3, s.digits)}
	case s.kind == column.Array:
		return column.ArrayOf(s.element.columnType())
	case s.kind == column.Row && (len(s.names) == 0 || len(s.names) > maxRowFields):
		return column.MapOf(text, text)
	case s.kind == column.Row:
		return column.RowOf(s.rowFields()...)
	}
	return column.Of(s.kind)
}
