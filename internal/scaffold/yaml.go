package scaffold

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// putConnection writes variables as the keys that they override. A secret stays a reference to its variable.
func putConnection(root *yaml.Node, variables map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		path, section := strings.Split(strings.ToLower(strings.TrimPrefix(name, "AGGSVC_")), "__"), root
		for _, key := range path[:len(path)-1] {
			if last := len(section.Content) - 1; last < 0 || section.Content[last-1].Value != key {
				put(section, key, mapping(), "")
			}
			section = section.Content[len(section.Content)-1]
			section.Kind, section.Tag = yaml.MappingNode, "" // tls: true gives way to tls.ca_file
		}
		key, value := path[len(path)-1], text(variables[name])
		switch key {
		case "password", "client_secret", "token":
			value.Value = "${" + name + "}"
		case "brokers", "scopes":
			value = &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
			for item := range strings.SplitSeq(variables[name], ",") {
				value.Content = append(value.Content, text(strings.TrimSpace(item)))
			}
		}
		put(section, key, value, "")
	}
}

func mapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

// text keeps the job file from reading a ${ as a variable.
func text(value string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: strings.ReplaceAll(value, "${", "$${")}
	if value == "~" || strings.EqualFold(value, "null") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// put adds a key to a mapping, and returns its value.
func put(section *yaml.Node, key string, value *yaml.Node, comment string) *yaml.Node {
	value.LineComment = comment
	section.Content = append(section.Content, text(key), value)
	return value
}
