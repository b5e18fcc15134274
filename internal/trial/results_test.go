package trial

import (
	"testing"

	"aggsvc/topology"
)

func TestResultsSortByWindowAndKey(t *testing.T) {
	var sorted []result
	for _, key := range []string{
		`{"k":"a","n":-10}`, `{"k":"a","n":-2}`, `{"k":"a","n":1.25}`, `{"k":"a","n":1.5}`, `{"k":"a","n":9}`, `{"k":"a","n":10}`,
		`{"k":"a","n":9007199254740992}`, `{"k":"a","n":9007199254740993}`, `{"k":"b","n":1}`,
		`{"k":"b","window_end":"2025-03-14 09:01:00.000"}`, `{"k":"a","window_end":"2025-03-14 09:02:00.000"}`,
	} {
		sorted = append(sorted, newResult(&topology.Record{Key: []byte(key), Value: []byte(key)}))
	}
	for pair := range len(sorted) - 1 {
		if a, b := sorted[pair], sorted[pair+1]; compareResults(a, b) >= 0 {
			t.Errorf("%s does not come before %s", a.row, b.row)
		}
	}
}
