package cli

import (
	"os"
	"strings"
	"testing"
)

func TestOutputsKeepInputs(t *testing.T) {
	files := []string{"job.yaml", revenueJob, "o.jsonl", orders, "old", "of an earlier run"}
	inFolder(t, files...)
	must(t, os.Symlink("o.jsonl", "link"))
	for _, flags := range []string{
		"--late ./o.jsonl", "--dead link", "--dead job.yaml", "--late x --dead ./x", "--late old --dead ./old", "--late old --dead none/x",
	} {
		command(t, exitUsage, "try -c job.yaml --input orders=o.jsonl "+flags)
	}
	_, log := command(t, exitUsage, "run -c job.yaml --cpu-profile ./job.yaml")
	contains(t, log, "would overwrite an input")
	for i := 0; i < len(files); i += 2 {
		if contentOf(t, files[i]) != files[i+1] {
			t.Errorf("a command that was refused changed %s", files[i])
		}
	}
}

func TestOutputsAreEmptiedFirst(t *testing.T) {
	inFolder(t, "job.yaml", revenueJob, "late", strings.Repeat("of an earlier run\n", 100))
	if command(t, 0, "try -c job.yaml --input - --late late --dead "+os.DevNull, orders); contentOf(t, "late") != lines(orders)[5]+"\n" {
		t.Error(contentOf(t, "late"))
	}
}
