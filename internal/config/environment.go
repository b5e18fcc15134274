package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/knadh/koanf/v2"
)

const (
	overridePrefix = "AGGSVC_"
	pathSeparator  = "\x00" // not a dot, which the names of sources may hold
)

var (
	// injected matches the last part of what Kubernetes adds for a Service named like aggsvc-a--b.
	injected       = regexp.MustCompile(`_(service_host|service_port(_\w+)?|port(_\d+_\w+)?)$`)
	notInVariables = regexp.MustCompile(`[^A-Z0-9]`)
	reference      = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)(:-[^}]*)?\})?`)
)

type environment map[string]string

func newEnvironment(environ []string) environment {
	env := environment{}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return env
}

// treeProvider hands koanf a file that is already parsed.
type treeProvider tree

func (p treeProvider) Read() (map[string]any, error) { return p, nil }

func (treeProvider) ReadBytes() ([]byte, error) { return nil, errors.ErrUnsupported }

// override lays the AGGSVC_ variables over the file's settings.
func (env environment) override(file tree) (tree, error) {
	layers := koanf.New(pathSeparator)
	if err := layers.Load(treeProvider(file), nil); err != nil {
		return nil, err
	}
	// In sorted order A__B comes before A__B__C, so the more specific one wins.
	for _, name := range slices.Sorted(maps.Keys(env)) {
		path := overriddenPath(name, file)
		if path == nil || env[name] == "" {
			continue
		}
		at := Place{File: name}
		value := setting{Key: at, Items: []atom{{Value: env[name], Place: at}}}
		if err := layers.Set(strings.Join(path, pathSeparator), value); err != nil {
			return nil, err
		}
	}
	return layers.Raw(), nil
}

// overriddenPath returns the keys that a variable names, or nil if it is no override.
func overriddenPath(variable string, file tree) []string {
	rest, ours := strings.CutPrefix(variable, overridePrefix)
	path := strings.Split(strings.ToLower(rest), "__")
	topLevel := path[0] == "application" || path[0] == "time_zone"
	if !ours || len(path) == 1 && !topLevel || injected.MatchString(path[len(path)-1]) || slices.Contains(path, self) {
		return nil
	}
	for i, part := range path {
		// The file's spelling of a name, such as Page-Views, cannot be a variable's.
		if _, exact := file[part]; !exact {
			for _, name := range slices.Sorted(maps.Keys(file)) {
				if variableName(name) == strings.ToUpper(part) {
					path[i] = name
				}
			}
		}
		file, _ = file[path[i]].(tree)
	}
	return path
}

// variableName spells a name as an environment variable does: Page-Views is PAGE_VIEWS.
func variableName(name string) string {
	return notInVariables.ReplaceAllString(strings.ToUpper(name), "_")
}

// substitution records that written[from:to] became length bytes.
type substitution struct{ from, to, length int }

// expand replaces ${NAME}, ${NAME:-default} and $${ in a text's written form.
// On failure it also returns the offset of the reference at fault.
func (env environment) expand(text *Text) (offset int, err error) {
	var value strings.Builder
	copied := 0
	for _, match := range reference.FindAllStringSubmatchIndex(text.written, -1) {
		replacement, err := env.resolve(text.written, match)
		if err != nil {
			return match[0], err
		}
		if value.Len()+len(replacement) > MaxFileSize {
			return match[0], fmt.Errorf("with its variables this value is larger than %d MiB; shorten it", MaxFileSize>>20)
		}
		value.WriteString(text.written[copied:match[0]] + replacement)
		text.substitutions = append(text.substitutions, substitution{match[0], match[1], len(replacement)})
		copied = match[1]
	}
	text.Value = value.String() + text.written[copied:]
	return 0, nil
}

func (env environment) resolve(written string, match []int) (string, error) {
	if written[match[0]:match[1]] == "$${" {
		return "${", nil
	}
	if match[2] < 0 {
		return "", errors.New("this ${ starts no variable; write ${NAME} or ${NAME:-default}, or $${ for the characters themselves")
	}
	name := written[match[2]:match[3]]
	value, set := env[name]
	if hasDefault := match[4] >= 0; hasDefault && value == "" {
		return written[match[4]+len(":-") : match[5]], nil
	}
	if !set {
		return "", fmt.Errorf("the environment variable %s is not set; set it, or write ${%s:-default}", name, name)
	}
	return value, nil
}
