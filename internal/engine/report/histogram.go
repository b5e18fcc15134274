package report

import "time"

// Bounds are the upper bounds of a Histogram's buckets.
var Bounds = [...]time.Duration{
	time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond,
	50 * time.Millisecond, 100 * time.Millisecond, 150 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 5 * time.Second, 10 * time.Second, 30 * time.Second,
}

// Histogram counts durations. Buckets are cumulative: Buckets[i] counts those up to Bounds[i].
type Histogram struct {
	Buckets [len(Bounds)]uint64 `json:"buckets"`
	Count   uint64              `json:"count"`
	Sum     time.Duration       `json:"sum"`
	Last    time.Duration       `json:"last"`
}

// Observe counts one duration.
func (h *Histogram) Observe(d time.Duration) {
	h.Count, h.Sum, h.Last = h.Count+1, h.Sum+d, d
	for i, bound := range Bounds {
		if d <= bound {
			h.Buckets[i]++
		}
	}
}
