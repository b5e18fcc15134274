// Package solo measures aggsvc alone, against the goals that are not ratios to a peer.
//
// Invariants:
//  1. A mode gives figures only if aggsvc's rows were right, by another run's rows or by what was sent
//     (TestLedgerFindsWrongCounts).
//  2. A run counts as watched only if it answered what a scraper and an open page ask (TestWatchersAskAsThePageDoes,
//     TestARefusalVoidsTheWatch).
package solo

import (
	"context"
	"fmt"
	"time"

	"aggsvc/bench/internal/dataset"
	"aggsvc/bench/internal/report"
	"aggsvc/bench/internal/system"
	"aggsvc/bench/internal/workload"
	"aggsvc/internal/wait"
)

// Bench is what a mode works with.
type Bench struct {
	Lab      *system.Lab
	Aggsvc   system.Aggsvc
	Runs     int
	Records  int           // replaces a mode's input size, or the latency mode's rate, unless zero
	Duration time.Duration // of the latency and idle readings
}

// Mode is one experiment.
type Mode struct {
	Name    string
	Measure func(Bench, context.Context) ([]report.Figure, error)
}

// Modes lists every experiment.
var Modes = []Mode{
	{"latency", Bench.latency},
	{"cores", Bench.cores},
	{"growth", Bench.growth},
	{"idle", Bench.idle},
	{"monitoring", Bench.monitoring},
	{"shuffle", Bench.shuffle},
	{"spill", Bench.spill},
	{"restore", Bench.restore},
	{"failover", Bench.failover},
}

func figure(what, measured, goal string) report.Figure {
	return report.Figure{What: what, Measured: measured, Goal: goal}
}

// byShop counts and sums clicks by 1,000 keys.
func byShop(name, unit string, records int) workload.Workload {
	window := fmt.Sprintf("TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' %s)", unit)
	return workload.Workload{
		Name:    name,
		SQL:     workload.Windowed(window, "shop_id", "COUNT(*) AS n, SUM(amount) AS total"),
		Sources: []dataset.Source{{Table: dataset.Clicks, Records: records}},
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	wait.Sleep(ctx, d)
	return context.Cause(ctx)
}

func seconds(s system.Sample) float64 { return s.Seconds }
func cpu(s system.Sample) float64     { return s.CPU }
func peak(s system.Sample) float64    { return float64(s.PeakBytes) }

func median(samples []system.Sample, read func(system.Sample) float64) float64 {
	return report.Summarize(samples, read).Median
}

func sameRows(samples []system.Sample) error {
	for _, sample := range samples {
		if sample.Output != samples[0].Output || sample.Output.Rows == 0 {
			return fmt.Errorf("runs over the same input gave different rows, or none: %v and %v", samples[0].Output, sample.Output)
		}
	}
	return nil
}
