package config

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// tree is a YAML mapping as koanf holds it. Each value is a tree or a setting,
// and the setting under self says where the mapping itself was written.
type tree = map[string]any

const self = ""

// setting is what one key was given. Its fields are exported because koanf
// copies values by reflection.
type setting struct {
	Key    Place
	Order  int // among all keys of the file
	Items  []atom
	IsList bool // otherwise there is one item, or none for an empty value
	// AfterComma names the key before this one, when this is a lone word in braces:
	// most likely the rest of that key's value.
	AfterComma string
}

// atom is one value as YAML read it.
type atom struct {
	Value    string
	Place    Place
	Style    yaml.Style
	Nested   bool // a list item that is itself a mapping or a list
	Brackets bool // an unquoted item of a [a, b] list
}

func settingOf(value any) setting {
	if mapping, ok := value.(tree); ok {
		value = mapping[self]
	}
	s, _ := value.(setting)
	return s
}

// document is a job file, parsed but not yet checked against the keys.
type document struct {
	name   string
	lines  []string
	root   tree
	values int
}

// lineBreak is what YAML counts lines by.
var lineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

func readDocument(name string, content []byte) (*document, error) {
	file := Place{File: name}
	if len(content) > MaxFileSize {
		return nil, file.Errorf("the job file is larger than %d MiB; is it the right file?", MaxFileSize>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	if err != nil {
		return nil, file.Errorf("%w; save the file as UTF-8", err)
	}
	doc := &document{name: name, lines: lineBreak.Split(text, -1)}
	node, err := doc.onlyMapping(text)
	if err != nil {
		return nil, err
	}
	doc.root, err = doc.mapping(node, Place{File: name, Line: node.Line}, 0)
	return doc, err
}

func (d *document) place(node *yaml.Node) Place { return Place{d.name, node.Line, node.Column} }

func (d *document) onlyMapping(text string) (*yaml.Node, error) {
	const needs = "a job needs the keys application, sources and queries"
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, Place{File: d.name}.Errorf("the file is empty; %s, and `aggsvc init` writes one", needs)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, d.syntaxError(err)
		case isNull(node.Content[0]):
		case root != nil:
			return nil, d.place(&node).Errorf("a second YAML document starts here; a file holds one job, so remove the ---")
		case node.Content[0].Kind != yaml.MappingNode:
			return nil, d.place(node.Content[0]).Errorf("this is not a job file; %s, and `aggsvc import` converts a SQL script", needs)
		default:
			root = node.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// follow resolves an alias, and counts the node against the limits.
func (d *document) follow(node *yaml.Node, depth int) (*yaml.Node, error) {
	at := d.place(node)
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch d.values++; {
	case depth > maxNesting:
		return nil, at.Errorf("keys nest more than %d deep here; check the indentation and the aliases", maxNesting)
	case d.values > maxValues:
		return nil, at.Errorf("the file holds more than %d values; split the job", maxValues)
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		return nil, at.Errorf("YAML reads a value that starts with ! as a tag; put the value in quotes")
	}
	return node, nil
}

func (d *document) mapping(node *yaml.Node, at Place, depth int) (tree, error) {
	result := tree{self: setting{Key: at, Order: d.values}}
	var merged []*yaml.Node
	previous := ""
	for pair := range slices.Chunk(node.Content, 2) {
		name, place := pair[0].Value, d.place(pair[0])
		switch first, repeated := result[name]; {
		case pair[0].Tag == "!!merge":
			merged = append(merged, pair[1])
			continue
		case pair[0].Kind != yaml.ScalarNode || name == self || strings.Contains(name, pathSeparator):
			return nil, place.Errorf("expected a key's name here; put a value that starts with { or ? in quotes")
		case repeated:
			return nil, place.Errorf("the key %q was already given on line %d; keep one of them", name, settingOf(first).Key.Line)
		}
		value, err := d.value(pair[1], place, depth+1)
		if err != nil {
			return nil, err
		}
		if s, ok := value.(setting); ok && node.Style&yaml.FlowStyle != 0 && isNull(pair[1]) {
			s.AfterComma = previous
			value = s
		} else {
			previous = name
		}
		result[name] = value
	}
	return result, d.merge(result, merged, depth+1)
}

// merge adds the keys of `<<: *anchor` that the mapping does not have.
func (d *document) merge(into tree, nodes []*yaml.Node, depth int) error {
	for _, written := range nodes {
		node, err := d.follow(written, depth)
		var from tree
		switch {
		case err != nil:
		case node.Kind == yaml.SequenceNode:
			err = d.merge(into, node.Content, depth+1)
		case node.Kind == yaml.MappingNode:
			from, err = d.mapping(node, d.place(node), depth)
		default:
			err = d.place(written).Errorf("<< copies keys; give it the alias of a mapping")
		}
		if err != nil {
			return err
		}
		for name, value := range from {
			if _, own := into[name]; !own {
				into[name] = value
			}
		}
	}
	return nil
}

func (d *document) value(written *yaml.Node, key Place, depth int) (any, error) {
	node, err := d.follow(written, depth)
	if err != nil {
		return nil, err
	}
	s := setting{Key: key, Order: d.values, IsList: node.Kind == yaml.SequenceNode}
	switch {
	case node.Kind == yaml.MappingNode:
		return d.mapping(node, key, depth)
	case !s.IsList && !isNull(node):
		s.Items = []atom{d.atom(node)}
	}
	for _, element := range node.Content {
		if element, err = d.follow(element, depth); err != nil {
			return nil, err
		}
		item := d.atom(element)
		item.Brackets = node.Style&yaml.FlowStyle != 0 && element.Style == 0
		s.Items = append(s.Items, item)
	}
	return s, nil
}

func (d *document) atom(node *yaml.Node) atom {
	return atom{Value: node.Value, Place: d.place(node), Style: node.Style, Nested: node.Kind != yaml.ScalarNode}
}
