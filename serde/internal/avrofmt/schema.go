package avrofmt

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aggsvc/internal/suggest"
)

type avroType uint8

const (
	nullType avroType = iota
	booleanType
	intType
	longType
	floatType
	doubleType
	bytesType
	stringType
	recordType
	enumType
	fixedType
	arrayType
	mapType
	unionType
)

var typeNames = [...]string{
	"null", "boolean", "int", "long", "float", "double", "bytes", "string", "record", "enum", "fixed", "array", "map", "union",
}

// Schema is a parsed Avro schema, which may contain itself.
type Schema struct {
	base     avroType
	fields   []field   // of a record
	items    *Schema   // of an array or map
	branches []*Schema // of a union
	symbols  [][]byte  // of an enum
	size     int       // of a fixed
	empty    bool      // its values take no bytes
	logical
}

type field struct {
	name       string
	aliases    []string
	schema     *Schema
	fallback   any // the default, as JSON
	hasDefault bool
}

func (s *Schema) String() string {
	if s.logicalName != "" {
		return s.logicalName
	}
	return typeNames[s.base]
}

// Parse reads a schema, after the schemas that define the names it refers to.
func Parse(text string, references ...string) (schema *Schema, err error) {
	p := parser{named: map[string]*Schema{}}
	for _, text := range append(slices.Clip(references), text) {
		tree, err := treeOf(text)
		if err != nil {
			return nil, err
		}
		if schema, err = p.parse(tree, ""); err != nil {
			return nil, fmt.Errorf("invalid Avro schema: %w", err)
		}
	}
	return schema, nil
}

// treeOf keeps numbers as text, since a default may need all 64 bits.
func treeOf(text string) (tree any, err error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		line := 1 + strings.Count(text[:max(syntax.Offset-1, 0)], "\n")
		return nil, fmt.Errorf("the Avro schema is not JSON at line %d: %w", line, syntax)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

type parser struct{ named map[string]*Schema }

func (p *parser) parse(tree any, namespace string) (*Schema, error) {
	switch tree := tree.(type) {
	case string:
		return p.lookUp(tree, namespace)
	case []any:
		return p.union(tree, namespace)
	case map[string]any:
		return p.object(tree, namespace)
	}
	return nil, fmt.Errorf("%v is not a type", tree)
}

func (p *parser) lookUp(name, namespace string) (*Schema, error) {
	primitives := typeNames[:recordType]
	if base := slices.Index(primitives, name); base >= 0 {
		return &Schema{base: avroType(base), empty: name == "null"}, nil
	}
	for _, full := range []string{namespace + "." + name, name} {
		if schema := p.named[full]; schema != nil {
			return schema, nil
		}
	}
	return nil, fmt.Errorf("unknown type %q%s", name, suggest.Hint(name, slices.AppendSeq(slices.Clone(primitives), maps.Keys(p.named))))
}

func (p *parser) union(branches []any, namespace string) (*Schema, error) {
	s := &Schema{base: unionType}
	for _, tree := range branches {
		branch, err := p.parse(tree, namespace)
		if err != nil {
			return nil, err
		}
		if branch.base == unionType {
			return nil, errors.New("a union holds another union")
		}
		s.branches = append(s.branches, branch)
	}
	return s, nil
}

func (p *parser) object(tree map[string]any, namespace string) (s *Schema, err error) {
	name, _ := tree["type"].(string)
	base := slices.Index(typeNames[:unionType], name)
	if base < 0 {
		return p.parse(tree["type"], namespace)
	}
	s = &Schema{base: avroType(base), empty: name == "null"}
	switch s.base {
	case recordType:
		err = p.record(s, tree, p.define(s, tree, namespace))
	case enumType:
		p.define(s, tree, namespace)
		for _, symbol := range stringsOf(tree["symbols"]) {
			s.symbols = append(s.symbols, []byte(symbol))
		}
	case fixedType:
		p.define(s, tree, namespace)
		if s.size = intOf(tree["size"], -1); s.size < 0 {
			err = fmt.Errorf("fixed %v needs a size", tree["name"])
		}
		s.empty = s.size == 0
	case arrayType:
		s.items, err = p.parse(tree["items"], namespace)
	case mapType:
		s.items, err = p.parse(tree["values"], namespace)
	}
	s.logical = logicalOf(s.base, tree)
	return s, err
}

// define names a type, and returns the namespace of what it contains.
func (p *parser) define(s *Schema, tree map[string]any, namespace string) string {
	name, _ := tree["name"].(string)
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	} else if own, ok := tree["namespace"].(string); ok {
		namespace = own
	}
	p.named[strings.TrimPrefix(namespace+"."+name, ".")] = s
	return namespace
}

func (p *parser) record(s *Schema, tree map[string]any, namespace string) (err error) {
	fields, ok := tree["fields"].([]any)
	if !ok {
		return fmt.Errorf("record %v needs a list of fields", tree["name"])
	}
	empty, names := true, map[string]bool{}
	for _, item := range fields {
		tree, _ := item.(map[string]any)
		f := field{aliases: stringsOf(tree["aliases"])}
		if f.name, _ = tree["name"].(string); f.name == "" || names[f.name] {
			return fmt.Errorf("the field name %q is empty or repeated", f.name)
		}
		f.fallback, f.hasDefault = tree["default"]
		if f.schema, err = p.parse(tree["type"], namespace); err != nil {
			return fmt.Errorf("field %s: %w", f.name, err)
		}
		s.fields, empty, names[f.name] = append(s.fields, f), empty && f.schema.empty, true
	}
	s.empty = empty
	return nil
}

func stringsOf(tree any) (all []string) {
	items, _ := tree.([]any)
	for _, item := range items {
		text, _ := item.(string)
		all = append(all, text)
	}
	return all
}

func intOf(tree any, otherwise int) int {
	number, _ := tree.(json.Number)
	if n, err := number.Int64(); err == nil {
		return int(n)
	}
	return otherwise
}

// alternatives returns the branches of a union, or the schema alone.
func (s *Schema) alternatives() []*Schema {
	if s.base == unionType {
		return s.branches
	}
	return []*Schema{s}
}

// asRecord wraps a schema that holds no record, as a key's often is, in one with a single field.
func (s *Schema) asRecord(name string) *Schema {
	if slices.ContainsFunc(s.alternatives(), func(s *Schema) bool { return s.base == recordType }) {
		return s
	}
	return &Schema{base: recordType, fields: []field{{name: name, schema: s}}}
}
