package expr

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/functions.md")

const (
	referencePath   = "../docs/functions.md"
	referenceMarker = "<!-- The rest is written by: go test ./expr -run Reference -update -->\n"
)

func TestReferenceIsCurrent(t *testing.T) {
	current, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(current), referenceMarker)
	want, cells := prose+referenceMarker, strings.NewReplacer("|", `\|`, "\n", "`<br>`")
	for _, category := range categories {
		want += fmt.Sprintf("\n## %s\n\n| Form | Result |\n|---|---|\n", category.heading)
		for _, function := range category.functions {
			want += fmt.Sprintf("| `%s` | %s |\n", cells.Replace(function.Signature), cells.Replace(function.Doc))
		}
	}
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(current) != want {
		t.Error("docs/functions.md is out of date; run go test ./expr -run Reference -update")
	}
}
