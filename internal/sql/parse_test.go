package sql

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata")

// A case in testdata is "rule: text", continued on lines that start with a space,
// and then its answer after "=> ". Cases are set apart by blank lines.
func cases(t testing.TB, path string) (inputs, answers []string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for block := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
		input, answer, _ := strings.Cut(block, "\n=> ")
		inputs, answers = append(inputs, input), append(answers, answer)
	}
	return inputs, answers
}

var rules = map[string]func(string) (any, error){
	"query":  func(text string) (any, error) { return ParseQuery(text) },
	"expr":   func(text string) (any, error) { return ParseExpr(text) },
	"type":   func(text string) (any, error) { return parseWhole(text, (*parser).dataType) },
	"column": func(text string) (any, error) { return ParseColumn(text) },
	"script": func(text string) (any, error) { return ParseScript(text) },
}

func runCases(t *testing.T, path string, wantErrors bool) {
	inputs, answers := cases(t, path)
	var rewritten []string
	for i, input := range inputs {
		rule, text, _ := strings.Cut(input, ": ")
		tree, err := rules[rule](text)
		got := fmt.Sprint(err)
		if err == nil {
			got = show(reflect.ValueOf(tree))
		}
		if (err != nil) != wantErrors || got != answers[i] && !*update {
			t.Errorf("%s\n got %s\nwant %s", input, got, answers[i])
		}
		rewritten = append(rewritten, input+"\n=> "+got+"\n")
	}
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(rewritten, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTrees(t *testing.T) { runCases(t, "testdata/trees.txt", false) }

func TestErrors(t *testing.T) { runCases(t, "testdata/errors.txt", true) }

var literalPrefixes = map[LiteralKind]string{DecimalLiteral: "decimal:", DoubleLiteral: "double:",
	DateLiteral: "date:", TimeLiteral: "time:", TimestampLiteral: "timestamp:"}

// show writes a tree without its positions and empty fields.
func show(v reflect.Value) string {
	switch n := v.Interface().(type) {
	case Name:
		return n.Text
	case Ident:
		return strings.Join(n.Parts, ".")
	case Symbol:
		return ":" + n.Name
	case Literal:
		if n.Kind == StringLiteral || n.Kind == BinaryLiteral {
			return fmt.Sprintf("%q", n.Text)
		}
		return literalPrefixes[n.Kind] + n.Text
	case Call:
		return "(" + strings.Join(append([]string{n.Name}, append(elements(v.FieldByName("Args")), fields(v, 3)...)...), " ") + ")"
	case SelectItem:
		return strings.TrimSuffix(show(v.Field(0))+" as "+n.Alias.Text, " as ")
	case QueryText:
		return fmt.Sprintf("%q", n.Text)
	case ColumnText:
		return fmt.Sprintf("%q", n.Text)
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return show(v.Elem())
	case reflect.Slice:
		return "[" + strings.Join(elements(v), ", ") + "]"
	case reflect.Struct:
		return v.Type().Name() + "{" + strings.Join(fields(v, 0), " ") + "}"
	}
	return fmt.Sprint(v.Interface())
}

func elements(v reflect.Value) (shown []string) {
	for i := range v.Len() {
		shown = append(shown, show(v.Index(i)))
	}
	return shown
}

func fields(v reflect.Value, from int) (shown []string) {
	for i := from; i < v.NumField(); i++ {
		if name := v.Type().Field(i).Name; name != "Pos" && !v.Field(i).IsZero() {
			shown = append(shown, name+"="+show(v.Field(i)))
		}
	}
	return shown
}

func TestPositions(t *testing.T) {
	for _, lineBreak := range []string{"\n", "\r\n", "\r"} {
		query, err := ParseQuery(strings.ReplaceAll("SELECT 'é€' || b -- c\n  /* d\n */ FROM\tt", "\n", lineBreak))
		if err != nil {
			t.Fatal(err)
		}
		var got []Pos
		Inspect(query, func(node Node) bool {
			got = append(got, node.Position())
			return true
		})
		if want := []Pos{{1, 1}, {1, 13}, {1, 8}, {1, 16}, {3, 10}}; !reflect.DeepEqual(got, want) {
			t.Errorf("with %q: got %v, want %v", lineBreak, got, want)
		}
	}
}

func TestPastedSpacesAreSpaces(t *testing.T) {
	if _, err := ParseQuery("\ufeffSELECT\u00a0a\u200b FROM\u3000t"); err != nil {
		t.Error(err)
	}
}

func TestLimits(t *testing.T) {
	nest := func(open, middle, closing string, n int) string {
		return strings.Repeat(open, n) + middle + strings.Repeat(closing, n)
	}
	const deep, many = "levels deep", MaxDepth + 1
	for name, c := range map[string]struct{ rule, text, want string }{
		"longest chain":   {"expr", nest("", "a", " OR a", MaxDepth-1), ""},
		"long list":       {"expr", "a IN (" + nest("", "1", ",1", 100_000) + ")", ""},
		"chain":           {"expr", nest("", "a", " OR a", MaxDepth), deep},
		"chains in turn":  {"expr", nest("(", "a", strings.Repeat("+a", 200)+")", 6), deep},
		"parentheses":     {"expr", nest("(", "a", ")", 400_000), deep},
		"signs":           {"expr", nest("- ", "a", "", many), deep},
		"accessors":       {"column", "c AS " + nest("", "a", "[1]", many), deep},
		"subqueries":      {"query", nest("SELECT * FROM (", "SELECT * FROM t", ")", many), deep},
		"joins":           {"query", "SELECT * FROM " + nest("", "t", ",t", many), deep},
		"enclosed joins":  {"query", "SELECT * FROM " + nest("(", "t", ")", many), deep},
		"types":           {"type", nest("ARRAY<", "INT", ">", many), deep},
		"type suffixes":   {"type", nest("", "INT", " ARRAY", many), deep},
		"shared subjects": {"expr", nest("CASE ", "a", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 60), "expands to more than"},
		"cube":            {"query", "SELECT 1 FROM t GROUP BY CUBE(" + nest("", "a", ",a", 12) + ")", "at most 12 columns"},
		"sets":            {"query", "SELECT 1 FROM t GROUP BY GROUPING SETS(" + nest("", "a", ",a", 4096) + ")", "more than 4096"},
		"name":            {"expr", strings.Repeat("a", MaxName+1), "name is longer"},
		"length":          {"query", strings.Repeat(" ", MaxLength+1), "bytes long"},
	} {
		_, err := rules[c.rule](c.text)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestErrorsHideStrings(t *testing.T) {
	for _, option := range []string{`'password' 'hunter2'`, `'password' = "hunter2"`, `'password' = 'hunter2`} {
		if _, err := ParseScript("CREATE TABLE t WITH (" + option + ")"); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", option, err)
		}
	}
}

func FuzzQuoteName(f *testing.F) {
	for _, name := range []string{"a", "a b", "from", "end", "1st", "a`b", "current_date", "interval", "all", "größe"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || len(name) > MaxName || strings.ToValidUTF8(name, "") != name {
			return
		}
		query, err := ParseQuery(fmt.Sprintf("SELECT %[1]s, %[1]s FROM t", QuoteName(name)))
		if err != nil {
			t.Fatal(err)
		}
		if got := show(reflect.ValueOf(query.(*Select).Items[0].Expr)); got != name {
			t.Errorf("%q was read back as %q", name, got)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, path := range []string{"testdata/trees.txt", "testdata/errors.txt"} {
		inputs, _ := cases(f, path)
		for _, input := range inputs {
			_, text, _ := strings.Cut(input, ": ")
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		inside := func(p Pos) bool { return p.Line >= 1 && p.Column >= 1 && p.Line+p.Column <= len(text)+2 }
		for name, rule := range rules {
			tree, err := rule(text)
			var placed *Error
			if err != nil && (!errors.As(err, &placed) || !inside(placed.Pos)) {
				t.Fatalf("%s: %v is not placed in the text", name, err)
			}
			if root, ok := tree.(Node); ok && err == nil {
				Inspect(root, func(node Node) bool {
					if !inside(node.Position()) {
						t.Fatalf("%s: a %T is at %v", name, node, node.Position())
					}
					return true
				})
			}
		}
	})
}
