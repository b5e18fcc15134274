package layout

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// sources returns the text of the repository's Go and Markdown files, by path.
func sources(t *testing.T) map[string]string {
	root, texts := os.DirFS("../.."), map[string]string{}
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch extension := filepath.Ext(path); {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case extension == ".go" || extension == ".md":
			text, err := fs.ReadFile(root, path)
			texts[path] = string(text)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

// Invariants and docs name the tests that guard them.
func TestNamedTestsExist(t *testing.T) {
	const name = `\b((?:Test|Fuzz|Benchmark)[A-Z]\w+)`
	declaration, mention := regexp.MustCompile(`(?m)^func `+name), regexp.MustCompile(name)
	texts, declared := sources(t), map[string]bool{}
	for _, text := range texts {
		for _, match := range declaration.FindAllStringSubmatch(text, -1) {
			declared[match[1]] = true
		}
	}
	mentions := 0
	for path, text := range texts {
		for line := range strings.Lines(text) {
			if filepath.Ext(path) == ".go" {
				_, line, _ = strings.Cut(line, "// ")
			}
			for _, test := range mention.FindAllString(line, -1) {
				if mentions++; !declared[test] {
					t.Errorf("%s names %s, which does not exist", path, test)
				}
			}
		}
	}
	if mentions == 0 {
		t.Error("no test is named anywhere")
	}
}
