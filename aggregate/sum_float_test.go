package aggregate

import (
	"math"
	"testing"
)

func TestFloatSumsDoNotShowTheirOrder(t *testing.T) {
	for want, orders := range map[float64][][]float64{
		10000000000.3: {{0.1, 0.2, 1e10}, {0.1, 1e10, 0.2}, {1e10, 0.2, 0.1}},
		1:             {{1e100, 1, -1e100}, {1, 1e100, -1e100}},
		math.Inf(1):   {{1, math.Inf(1), 2}, {math.MaxFloat64, math.MaxFloat64}},
	} {
		for _, order := range orders {
			var total floatTotal
			for _, f := range order {
				total.add(f)
			}
			if got := total.value(); got != want {
				t.Errorf("the sum of %v is %v, not %v", order, got, want)
			}
		}
	}
}
