package serde_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// mutate changes, adds or drops a few bytes.
func mutate(random *rand.Rand, data []byte) []byte {
	data = bytes.Clone(data)
	for range 1 + random.IntN(2) {
		at, b := random.IntN(len(data)), data[random.IntN(len(data))]
		switch random.IntN(4) {
		case 0:
			data[at] = byte(random.Uint32())
		case 1:
			data[at] = b
		case 2:
			data = append(data[:at+1], data[at:]...)
			data[at] = b
		default:
			data = append(data[:at], data[at+1:]...)
		}
	}
	return data
}

// checkMutations fails unless a fair share of the mutants were whole enough to compare.
func checkMutations(t *testing.T, seeds [][]byte, check func(*testing.T, []byte) bool) {
	const mutants = 5000
	random, compared := rand.New(rand.NewPCG(5, 6)), 0
	for i := range mutants {
		if check(t, mutate(random, seeds[i%len(seeds)])) {
			compared++
		}
	}
	if compared < mutants/20 {
		t.Errorf("only %d mutants were compared", compared)
	}
}
