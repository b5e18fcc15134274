package flinksql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aggsvc/internal/sql"
)

func quoteAll(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = sql.QuoteName(name)
	}
	return quoted
}

// withColumns returns a query's text, wrapped if need be so that its columns are
// known by the given names and the result is the outputs.
func withColumns(query sql.QueryText, given, outputs []string) (string, error) {
	text := tidy(query)
	own, known := columnNames(query.Query)
	switch {
	case len(given) == 0, known && slices.Equal(own, given) && slices.Equal(quoteAll(given), outputs):
		return text, nil
	case known && len(own) != len(given):
		return "", sql.Errorf(query, "the query gives %d columns where %d are expected (%s); make them match",
			len(own), len(given), strings.Join(given, ", "))
	}
	if !hasLineBreakInString(query.Query) {
		text = "  " + strings.ReplaceAll(text, "\n", "\n  ")
	}
	return fmt.Sprintf("SELECT %s\nFROM (\n%s\n) AS q (%s)", strings.Join(outputs, ", "), text, strings.Join(quoteAll(given), ", ")), nil
}

// columnNames returns a query's own names for its columns, unless a * hides them.
func columnNames(query sql.Query) (names []string, known bool) {
	switch q := query.(type) {
	case *sql.With:
		return columnNames(q.Body)
	case *sql.UnionAll:
		return columnNames(q.Inputs[0])
	}
	for _, item := range query.(*sql.Select).Items {
		name := item.Alias.Text
		switch e := item.Expr.(type) {
		case *sql.Star:
			return nil, false
		case *sql.Ident:
			name = cmp.Or(name, e.Parts[len(e.Parts)-1])
		}
		names = append(names, name)
	}
	return names, true
}

// tidy removes the script's indentation, and the trailing spaces that a YAML block cannot hold.
func tidy(query sql.QueryText) string {
	if hasLineBreakInString(query.Query) {
		return query.Text
	}
	lines := strings.Split(query.Text, "\n")
	indent := query.Column - 1
	for i, line := range lines {
		line = strings.TrimRight(line, " \t")
		content := strings.TrimLeft(line, " \t")
		lines[i] = strings.ReplaceAll(line[:len(line)-len(content)], "\t", "  ") + content
		if i > 0 && content != "" {
			indent = min(indent, len(lines[i])-len(content))
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, strings.Repeat(" ", indent))
	}
	return strings.Join(lines, "\n")
}

func hasLineBreakInString(query sql.Query) (found bool) {
	sql.Inspect(query, func(node sql.Node) bool {
		literal, ok := node.(*sql.Literal)
		found = found || ok && strings.Contains(literal.Text, "\n")
		return !found
	})
	return found
}
