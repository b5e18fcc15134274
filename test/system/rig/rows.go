package rig

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"
)

// Fields are a row's columns.
type Fields map[string]any

// Row writes the fields as JSON, ordered by name.
func Row(fields Fields) string {
	text, err := json.Marshal(fields)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Normal rewrites a JSON object as Row would.
func Normal(t testing.TB, text []byte) string {
	t.Helper()
	var fields Fields
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		t.Fatalf("row %q: %v", text, err)
	}
	return Row(fields)
}

// Timestamp writes Unix milliseconds as a TIMESTAMP in UTC.
func Timestamp(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.000")
}

// Same fails the test unless got holds each item exactly as often as want does, and want holds some.
func Same(t testing.TB, what string, got, want []string) {
	t.Helper()
	if len(want) == 0 {
		t.Errorf("%s: nothing is expected, so nothing is tested", what)
	}
	surplus := map[string]int{}
	for _, item := range got {
		surplus[item]++
	}
	for _, item := range want {
		surplus[item]--
	}
	maps.DeleteFunc(surplus, func(_ string, n int) bool { return n == 0 })
	if len(surplus) == 0 {
		return
	}
	t.Errorf("%s: got %d, want %d, and %d differ", what, len(got), len(want), len(surplus))
	for _, item := range slices.Sorted(maps.Keys(surplus))[:min(len(surplus), 10)] {
		t.Logf("  %+d  %s", surplus[item], item)
	}
}
