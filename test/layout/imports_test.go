// Package layout holds tests of the repository's shape.
package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the product's packages from the top down. A package may import
// only its own sub-packages and those of a lower line.
var layers = []string{
	"cmd examples",
	".",
	"internal/cli",
	"internal/web internal/trial internal/demo internal/scaffold internal/flinksql configs",
	"internal/engine internal/embedded internal/inputfile internal/explain",
	"internal/kafka internal/plan changelog",
	"topology internal/config internal/sql",
	"serde aggregate expr windows",
	"internal/scalar internal/keytable internal/suggest",
	"column",
	"internal/room internal/wait",
}

// locate returns the line and the entry of layers that a package is under, or -1.
func locate(path string) (line int, root string) {
	path = strings.TrimPrefix(strings.TrimPrefix(path, "aggsvc"), "/")
	for line, roots := range layers {
		for root := range strings.FieldsSeq(roots) {
			if path == root || strings.HasPrefix(path, root+"/") || root == "." && path == "" {
				return line, root
			}
		}
	}
	return -1, strings.Split(path, "/")[0]
}

func imports(t *testing.T) map[string][]string {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "aggsvc/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		all[paths[0]] = paths[1:]
	}
	return all
}

func TestImportsPointDown(t *testing.T) {
	for path, imported := range imports(t) {
		line, root := locate(path)
		if line < 0 {
			if !slices.Contains([]string{"test", "bench", "deploy", "docs"}, root) {
				t.Errorf("%s has no layer; add it to this test and to docs/architecture.md", path)
			}
			continue
		}
		for _, other := range imported {
			if otherLine, otherRoot := locate(other); strings.HasPrefix(other, "aggsvc") && otherRoot != root && otherLine <= line {
				t.Errorf("%s imports %s, which is not below it", path, other)
			}
		}
	}
}

func TestTasksCannotDoIO(t *testing.T) {
	imported := imports(t)["aggsvc/topology"]
	if len(imported) == 0 {
		t.Fatal("topology was not listed")
	}
	for _, path := range imported {
		if path == "os" || strings.HasPrefix(path, "net") || strings.Contains(path, "franz-go") || strings.Contains(path, "pebble") {
			t.Errorf("topology imports %s", path)
		}
	}
}
