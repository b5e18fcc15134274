package rig

import (
	"strings"
	"testing"
)

// witness notes a failure, and keeps it from the test.
type witness struct {
	testing.TB
	failed bool
}

func (w *witness) Errorf(string, ...any) { w.failed = true }

func TestSame(t *testing.T) {
	for _, c := range []struct {
		got, want string
		same      bool
	}{
		{"a b b", "b a b", true},
		{"a", "a b", false},
		{"a b b", "a b", false},
		{"a a b", "a b b", false},
		{"a c", "a b", false},
		{"", "", false},
	} {
		w := &witness{TB: t}
		if Same(w, "rows", strings.Fields(c.got), strings.Fields(c.want)); w.failed == c.same {
			t.Errorf("comparing %q with %q failed: %v", c.got, c.want, w.failed)
		}
	}
}
