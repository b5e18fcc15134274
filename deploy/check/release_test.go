package check

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestReleaseArchive(t *testing.T) {
	const version = "v0.0.0-check"
	dir, name := t.TempDir(), "aggsvc-"+version+"-"+runtime.GOOS+"-"+runtime.GOARCH
	run := func(program string, arguments ...string) string {
		t.Helper()
		command := exec.Command(program, arguments...)
		command.Dir = dir
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", command, err, output)
		}
		return string(output)
	}
	t.Setenv("DIST", dir)
	// With its paths left in, the build can use the packages that other tests have compiled.
	t.Setenv("GOFLAGS", strings.TrimSpace(run("go", "env", "GOFLAGS"))+" -trimpath=false")
	run(must(filepath.Abs("../release.sh")), version, runtime.GOOS+"/"+runtime.GOARCH)
	run("shasum", "--check", "aggsvc-"+version+".sha256")
	run("tar", "-xzf", name+".tar.gz")

	dir = filepath.Join(dir, name)
	must(os.Stat(filepath.Join(dir, "docs", "cli.md")))
	if got := run("./aggsvc", "--version"); got != "aggsvc version "+version+"\n" {
		t.Errorf("--version gave %q", got)
	}
	if got := run("./aggsvc", "try", "-c", "configs/first.yaml", "--input", "configs/data/first.csv"); !strings.Contains(got, `"revenue":`) {
		t.Errorf("the sample job gave %q", got)
	}
	awaitDemoResult(t, filepath.Join(dir, "aggsvc"))
}

// awaitDemoResult runs the demo in an empty folder, and stops it at its first result.
func awaitDemoResult(t *testing.T, binary string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var log strings.Builder
	demo := exec.CommandContext(ctx, binary, "demo", "--listen", "127.0.0.1:0")
	demo.Dir, demo.Stderr = t.TempDir(), &log
	results := bufio.NewScanner(must(demo.StdoutPipe()))
	if err := demo.Start(); err != nil {
		t.Fatal(err)
	}
	seen := false
	for results.Scan() {
		if !seen && strings.HasPrefix(results.Text(), "window_start") {
			seen = demo.Process.Signal(os.Interrupt) == nil
		}
	}
	if err := demo.Wait(); err != nil || !seen || !strings.Contains(log.String(), "Status page: http://127.0.0.1:") {
		t.Errorf("the demo gave a result: %v; it ended with %v:\n%s", seen, err, &log)
	}
}
