//go:build realkafka && linux

package chaos

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
)

var (
	faultCount = flag.Int("faults", len(faults), "how many faults to cause; the default is one of each kind")
	seed       = flag.Uint64("seed", 1, "fixes the records, the order of the faults, and where they strike")
)

func TestChaos(t *testing.T) {
	t.Logf("-faults %d -seed %d", *faultCount, *seed)
	front := startProxy(t)
	w := newWorld(t, front.brokerOptions())
	w.proxy = front
	w.endure(schedule(w.random, *faultCount))
}

// schedule deals faults in shuffled rounds. The first has each kind once, and the others have the racy kinds four times.
func schedule(random *rand.Rand, count int) (planned []fault) {
	racy := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !f.racy })
	for round := faults; len(planned) < count; round = slices.Concat(faults, racy, racy, racy) {
		for _, i := range random.Perm(len(round)) {
			planned = append(planned, round[i])
		}
	}
	return planned[:count]
}
