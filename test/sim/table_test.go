package sim

import (
	"fmt"
	"testing"

	"aggsvc/topology"
)

func TestATableDoesNotGrowWithItsUpdates(t *testing.T) {
	w, err := NewWorld(`
application: app
sources:
  a: {columns: [k INT, pt AS PROCTIME()]}
  p: {columns: [k INT, v INT], primary_key: [k]}
queries: {q: {sql: SELECT p.v FROM a JOIN p FOR SYSTEM_TIME AS OF a.pt ON a.k = p.k}}`, Settings{})
	if err != nil {
		t.Fatal(err)
	}
	var sizes []int
	for round := range 3 {
		for k := range 100 {
			w.Produce("p", 0, topology.Record{Key: fmt.Appendf(nil, "%d-%d", round, k), Value: fmt.Appendf(nil, `{"k":%d,"v":1}`, k)})
		}
		sizes = append(sizes, w.deployment.Tables["p"].Size())
	}
	for k := range 100 {
		w.Produce("p", 0, topology.Record{Key: fmt.Appendf(nil, "2-%d", k)})
	}
	if left := w.deployment.Tables["p"].Size(); sizes[0] == 0 || sizes[2] != sizes[0] || left != 0 {
		t.Errorf("the table took %v bytes after each round of updates, and %d after its tombstones", sizes, left)
	}
}
