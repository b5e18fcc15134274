package config

import (
	"fmt"
	"strings"
	"testing"
)

// In errors.txt a case is a line "old => new" that edits the minimal job, with \n
// for a line break, or "+ lines" to add to it, or "$ VARIABLE=value". Its errors follow.
func TestErrors(t *testing.T) {
	var rewritten []string
	for block := range strings.SplitSeq(strings.TrimSpace(read(t, "testdata/errors.txt")), "\n\n") {
		change, _, _ := strings.Cut(block, "\n")
		edit := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\xe9`, "\xe9", `\u00a0`, "\u00a0").Replace(change)
		text, environ := minimal, []string(nil)
		if added, ok := strings.CutPrefix(edit, "+ "); ok {
			text += added
		} else if variable, ok := strings.CutPrefix(edit, "$ "); ok {
			environ = append(environ, variable)
		} else {
			old, replacement, _ := strings.Cut(edit, " => ")
			text = strings.Replace(text, old, replacement, 1)
		}
		_, err := ParseWithEnv("job.yaml", []byte(text), environ)
		if err == nil {
			t.Errorf("%s was accepted", change)
		}
		rewritten = append(rewritten, fmt.Sprintf("%s\n%v\n", change, err))
	}
	checkFile(t, "testdata/errors.txt", strings.Join(rewritten, "\n"))
}

func TestLimits(t *testing.T) {
	queries, bomb := minimal, "a0: &a0 {x: 1}\n"
	for i := 1; i <= MaxQueries; i++ {
		queries += fmt.Sprintf("  q%d: {sql: x}\n", i)
		if i == MaxQueries-1 {
			parse(t, queries)
		}
	}
	for i := range 10 {
		bomb += fmt.Sprintf("a%d: &a%[1]d {a: *a%d, b: *a%[2]d, c: *a%[2]d, d: *a%[2]d}\n", i+1, i)
	}
	for text, want := range map[string]string{
		queries:                            "job.yaml:61:3: the job has 51 queries and the limit is 50",
		bomb:                               "more than 100000 values",
		"a: &a {b: *a}":                    "nest more than 16 deep",
		"a: &a {<<: *a}":                   "nest more than 16 deep",
		strings.Repeat("#", MaxFileSize+1): "larger than 4 MiB",
		"# nothing":                        "the file is empty",
		"CREATE TABLE t (a INT);":          "`aggsvc import`",
		minimal + "kafka: {brokers: [" + strings.Repeat("a,", 25) + "]}": "and 5 more",
	} {
		if _, err := ParseWithEnv("job.yaml", []byte(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
