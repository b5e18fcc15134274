package avrofmt

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/linkedin/goavro/v2"

	"aggsvc/serde/internal/cell"
)

// codec encodes a schema's values from goavro's native form. goavro knows only some
// logical types and names, so it is given the same layout with none, and names of our own.
type codec struct {
	*goavro.Codec
	names map[*Schema]string
}

func newCodec(s *Schema) (*codec, error) {
	c := &codec{names: map[*Schema]string{}}
	text, err := json.Marshal(c.layout(s))
	if err != nil {
		return nil, err
	}
	if c.Codec, err = goavro.NewCodec(string(text)); err != nil {
		return nil, fmt.Errorf("invalid Avro schema: %w", err)
	}
	return c, nil
}

// Check has goavro parse the schema's layout. A registered schema is spared this: a reader has no choice of it.
func (s *Schema) Check() error {
	_, err := newCodec(s)
	return err
}

func fieldKey(position int) string { return "f" + strconv.Itoa(position) }

// name is what a union calls the schema.
func (c *codec) name(s *Schema) string {
	if name, ok := c.names[s]; ok {
		return name
	}
	return typeNames[s.base]
}

func (c *codec) layout(s *Schema) any {
	if c.names[s] != "" || s.base < recordType {
		return c.name(s)
	}
	tree, parts := map[string]any{"type": typeNames[s.base]}, []any{}
	if s.base <= fixedType {
		c.names[s] = "T" + strconv.Itoa(len(c.names))
		tree["name"] = c.names[s]
	}
	switch s.base {
	case unionType:
		for _, branch := range s.branches {
			parts = append(parts, c.layout(branch))
		}
		return parts
	case recordType:
		for i, f := range s.fields {
			parts = append(parts, map[string]any{"name": fieldKey(i), "type": c.layout(f.schema)})
		}
		tree["fields"] = parts
	case enumType:
		for _, symbol := range s.symbols {
			parts = append(parts, string(symbol))
		}
		tree["symbols"] = parts
	case fixedType:
		tree["size"] = s.size
	case arrayType:
		tree["items"] = c.layout(s.items)
	case mapType:
		tree["values"] = c.layout(s.items)
	}
	return tree
}

// encodeDefault returns a field's default as Avro, if it has a valid one.
func encodeDefault(f field) ([]byte, bool) {
	if !f.hasDefault {
		return nil, false
	}
	c, err := newCodec(f.schema)
	if err != nil {
		return nil, false
	}
	native, ok := c.fromDefault(f.schema, f.fallback, 0)
	data, err := c.BinaryFromNative(nil, native)
	return data, ok && err == nil
}

// fromDefault converts a default, and reports whether it is a value of the schema.
func (c *codec) fromDefault(s *Schema, tree any, depth int) (native any, ok bool) {
	for _, branch := range s.branches {
		if native, ok = c.fromDefault(branch, tree, depth); ok {
			return goavro.Union(c.name(branch), native), true
		}
	}
	switch tree := tree.(type) {
	case nil:
		return nil, s.base == nullType
	case bool:
		return tree, s.base == booleanType
	case json.Number:
		if n, err := tree.Int64(); s.base == intType || s.base == longType {
			return n, err == nil && s.holdsInteger(n)
		}
		f, err := tree.Float64()
		return f, err == nil && (s.base == floatType || s.base == doubleType)
	case string:
		if s.base != bytesType && s.base != fixedType {
			return tree, s.base == stringType || s.hasSymbol(tree)
		}
		raw := []byte{}
		for _, r := range tree {
			raw = append(raw, byte(r))
		}
		return raw, s.holdsBytes(raw)
	case []any:
		items := make([]any, len(tree))
		ok = s.base == arrayType
		for i := 0; ok && i < len(tree); i++ {
			items[i], ok = c.fromDefault(s.items, tree[i], depth+1)
		}
		return items, ok
	case map[string]any:
		return c.fromDefaultObject(s, tree, depth+1)
	}
	return nil, false
}

func (c *codec) fromDefaultObject(s *Schema, tree map[string]any, depth int) (any, bool) {
	native, ok := map[string]any{}, depth <= cell.MaxDepth && (s.base == recordType || s.base == mapType)
	for key, value := range tree {
		if ok && s.base == mapType {
			native[key], ok = c.fromDefault(s.items, value, depth)
		}
	}
	for i := 0; ok && i < len(s.fields); i++ {
		value, given := tree[s.fields[i].name]
		if !given {
			value = s.fields[i].fallback
		}
		native[fieldKey(i)], ok = c.fromDefault(s.fields[i].schema, value, depth)
	}
	return native, ok
}
