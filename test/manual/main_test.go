package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"aggsvc"
	"aggsvc/test/broker"
)

// binary is this test's own program under the name aggsvc. One built apart would let `go test` keep a result that
// the code has since made stale.
var binary string

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "aggsvc" {
		aggsvc.Main(aggsvc.Extensions{})
	}
	if err := linkAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func linkAndRun(m *testing.M) error {
	// The pages use the same topic names, so they cannot share a broker.
	if err := os.Unsetenv(broker.Variable); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "aggsvc-manual")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "aggsvc")
	if err = os.Symlink(self, binary); err == nil {
		m.Run()
	}
	return err
}
