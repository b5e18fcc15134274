package trial

import (
	"math/rand/v2"
	"testing"
)

func TestLineIndex(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var uneven, even lineIndex
	lines := []int{1}
	for row := range 1000 {
		uneven.add(lines[row])
		even.add(2 + 7*row)
		lines = append(lines, lines[row]+random.IntN(3))
	}
	for row := range 1000 {
		if uneven.of(row) != lines[row] || even.of(row) != 2+7*row || len(even.runs) != 1 {
			t.Fatalf("row %d: lines %d and %d", row, uneven.of(row), even.of(row))
		}
	}
}
