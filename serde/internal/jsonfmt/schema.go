package jsonfmt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aggsvc/column"
	"aggsvc/serde/internal/cell"
)

// schema is the part of a JSON Schema that says what type a value has.
type schema struct {
	Ref                  string `json:"$ref"`
	Type                 any
	Format               string
	Title                string
	Properties           json.RawMessage
	Items                json.RawMessage
	AdditionalProperties json.RawMessage
	OneOf, AnyOf, AllOf  []json.RawMessage
}

// Columns returns a column for each property of a JSON Schema. References holds other schemas by name.
func Columns(text string, references map[string]string) ([]column.Field, error) {
	r := schemaReader{references: references}
	t := r.typeOf([]byte(text), text, anyJSON)
	if t.Kind != column.Row {
		return nil, errors.New("the JSON Schema describes no object with properties; declare the source's columns")
	}
	return t.Fields, nil
}

type schemaReader struct {
	references map[string]string
	inference  cell.Inference
}

// anyJSON is the type of a value that nothing fits better.
var anyJSON = column.Of(column.String)

// typeOf types a part of a document. One that names no type, such as {"required": ["a"]}, is given untyped.
func (r *schemaReader) typeOf(part json.RawMessage, document string, untyped column.Type) column.Type {
	var s schema
	if json.Unmarshal(part, &s) != nil || !r.inference.Enter([2]string{string(part), document}) {
		return anyJSON
	}
	defer r.inference.Leave()
	if s.Ref != "" {
		part, document = r.follow(s.Ref, document)
		return r.typeOf(part, document, untyped)
	}
	choices := r.choices(&s, document, untyped)
	if len(choices) == 0 {
		return untyped
	}
	var common column.Type
	for _, choice := range choices {
		var ok bool
		if common, ok = cell.Common(common, choice); !ok {
			return anyJSON
		}
	}
	return common
}

// choices returns the types that a schema names. A part that only narrows them is NULL, which adds nothing.
func (r *schemaReader) choices(s *schema, document string, untyped column.Type) (choices []column.Type) {
	for _, name := range s.typeNames() {
		choices = append(choices, r.named(name, s, document))
	}
	for _, part := range s.AllOf {
		choices = append(choices, r.typeOf(part, document, column.Type{}))
	}
	if len(choices) > 0 {
		untyped = column.Type{}
	}
	for _, part := range slices.Concat(s.OneOf, s.AnyOf) {
		choices = append(choices, r.typeOf(part, document, untyped))
	}
	return choices
}

func (s *schema) typeNames() []any {
	if names, ok := s.Type.([]any); ok {
		return names
	}
	switch {
	case s.Properties != nil && s.Type == nil:
		return []any{"object"}
	case s.Type == nil || s.Type == "object" && s.Properties == nil && len(s.OneOf)+len(s.AnyOf)+len(s.AllOf) > 0:
		return nil
	}
	return []any{s.Type}
}

// refinedTypes go by a string's format, or by the title that Kafka Connect gives its logical types.
var refinedTypes = map[[2]any]column.Type{
	{"string", "date-time"}: column.TimestampLTZOf(3),
	{"string", "date"}:      column.Of(column.Date),

	{"integer", "org.apache.kafka.connect.data.Timestamp"}: column.TimestampLTZOf(3),
	{"integer", "org.apache.kafka.connect.data.Date"}:      column.Of(column.Date),
	{"integer", "org.apache.kafka.connect.data.Time"}:      column.Of(column.Time),
}

var plainKinds = map[string]column.Kind{"null": column.Null, "boolean": column.Boolean, "integer": column.BigInt, "number": column.Double}

func (r *schemaReader) named(typeName any, s *schema, document string) column.Type {
	name, _ := typeName.(string)
	for _, refinement := range []string{s.Format, s.Title} {
		if t, ok := refinedTypes[[2]any{name, refinement}]; ok {
			return t
		}
	}
	if kind, ok := plainKinds[name]; ok {
		return column.Of(kind)
	}
	switch fields := r.properties(s.Properties, document); {
	case name == "array":
		return column.ArrayOf(r.valueType(s.Items, document))
	case name == "object" && len(fields) > 0:
		return column.RowOf(fields...)
	case name == "object":
		return column.MapOf(column.Of(column.String), r.valueType(s.AdditionalProperties, document))
	}
	return anyJSON
}

func (r *schemaReader) valueType(part json.RawMessage, document string) column.Type {
	if t := r.typeOf(part, document, anyJSON); t.Kind != column.Null {
		return t
	}
	return anyJSON
}

// properties keeps the order in which they are written.
func (r *schemaReader) properties(object json.RawMessage, document string) (fields []column.Field) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		name, _ := decoder.Token()
		var part json.RawMessage
		if decoder.Decode(&part) != nil {
			break
		}
		fields = append(fields, column.Field{Name: fmt.Sprint(name), Type: r.valueType(part, document)})
	}
	return fields
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// follow returns what a $ref names, or nothing, and the document that holds it.
func (r *schemaReader) follow(ref, document string) (json.RawMessage, string) {
	name, pointer, _ := strings.Cut(ref, "#")
	if name != "" {
		document = r.references[name]
	}
	part := json.RawMessage(document)
	for _, step := range strings.Split(pointer, "/")[1:] {
		var object map[string]json.RawMessage
		if json.Unmarshal(part, &object) != nil {
			return nil, document
		}
		part = object[pointerEscapes.Replace(step)]
	}
	return part, document
}
