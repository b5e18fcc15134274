package cli

import (
	"strings"
	"testing"

	"aggsvc/column"
)

func TestTableEscapesControls(t *testing.T) {
	var out strings.Builder
	table := newResultTable(&out, []column.Field{{Name: "shop", Type: column.Of(column.String)}, {Name: "n", Type: column.Of(column.Int)}})
	for _, row := range []string{`{"shop":"\u001b[2J\n\u202e","n":100}`, `{"shop":"東京","n":null}`} {
		must(t, table.addResult([]byte(row)))
	}
	must(t, table.flush())
	want := `shop                n
\x1b[2J\n\u202e   100
東京             NULL
`
	if out.String() != want {
		t.Errorf("got\n%s", &out)
	}
}
