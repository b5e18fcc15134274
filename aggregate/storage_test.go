package aggregate

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRunsAgreeWithSlices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var r runs[int]
	var want [40][]int
	r.Grow(len(want))
	for step := range 20_000 {
		id, more := random.Int32N(int32(len(want))), slices.Repeat([]int{step}, random.IntN(60))
		switch random.IntN(4) {
		case 0:
			r.Clear(id)
			want[id] = nil
		case 1:
			r.set(id, more)
			want[id] = more
		default:
			r.extend(id, more...)
			want[id] = append(want[id], more...)
		}
		if id = random.Int32N(int32(len(want))); !slices.Equal(r.get(id), want[id]) {
			t.Fatalf("step %d: run %d is %v, want %v", step, id, r.get(id), want[id])
		}
	}
	if r.Size() > 1<<18 {
		t.Errorf("%d bytes are held: cleared runs are not freed", r.Size())
	}
}
