package rig

import (
	"fmt"
	"testing"
	"time"
)

// Patience is how long anything may take on a busy machine.
const Patience = 2 * time.Minute

// Until polls until check returns nil, and fails the test with its last error when patience runs out.
func Until(t testing.TB, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(100 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", Patience, err)
		}
	}
}

// Unless returns an error unless the condition holds.
func Unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
