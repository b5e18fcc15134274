package solo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"aggsvc/bench/internal/report"
	"aggsvc/bench/internal/system"
	"aggsvc/bench/internal/workload"
	"aggsvc/test/broker"
)

// monitoring compares runs that are watched with runs that are not. A ratio within a pair cancels the machine's
// drift, and taking turns to go first cancels what one run leaves to the next.
func (b Bench) monitoring(ctx context.Context) ([]report.Figure, error) {
	if b.Runs < 2 {
		return nil, errors.New("one pair of runs has no spread: give -runs 2 or more")
	}
	w := byShop("monitoring", "MINUTE", cmp.Or(b.Records, 20e6))
	warmUp, err := b.drainUnwatched(ctx, w) // loads the input, and warms the broker
	if err != nil {
		return nil, err
	}
	unwatched, watched, ratios := make([]system.Sample, b.Runs), make([]system.Sample, b.Runs), make([]float64, b.Runs)
	for pair := range b.Runs {
		for turn := range 2 {
			if turn == pair%2 {
				unwatched[pair], err = b.drainUnwatched(ctx, w)
			} else {
				watched[pair], err = b.drainWatched(ctx, w)
			}
			if err != nil {
				return nil, err
			}
		}
		ratios[pair] = unwatched[pair].CPU / watched[pair].CPU
	}
	if err := sameRows(append(slices.Concat(unwatched, watched), warmUp)); err != nil {
		return nil, err
	}
	mean, standardError := report.MeanRatio(ratios)
	return []report.Figure{
		figure("records per CPU-second with logs, scrapes and an open status page, against none of them",
			fmt.Sprintf("%.3fx, with a standard error of %.1f%% (%d pairs, from %.3fx to %.3fx)",
				mean, 100*standardError, b.Runs, slices.Min(ratios), slices.Max(ratios)), "at least 0.98x"),
		figure(fmt.Sprintf("CPU for %d records, with and without", w.Records()),
			report.Summarize(watched, cpu).Format(report.Seconds)+" and "+report.Summarize(unwatched, cpu).Format(report.Seconds), ""),
	}, nil
}

func (b Bench) drainUnwatched(ctx context.Context, w workload.Workload) (system.Sample, error) {
	b.Aggsvc.LogLevel = "error"
	return b.Aggsvc.Drain(ctx, b.Lab, w)
}

func (b Bench) drainWatched(ctx context.Context, w workload.Workload) (system.Sample, error) {
	addr, err := broker.FreeAddr()
	if err != nil {
		return system.Sample{}, err
	}
	b.Aggsvc.Listen = addr
	stop := startWatchers(ctx, "http://"+addr, time.Second)
	sample, err := b.Aggsvc.Drain(ctx, b.Lab, w)
	rounds, watchErr := stop()
	if err := errors.Join(err, watchErr); err != nil {
		return system.Sample{}, err
	}
	if rounds < max(1, int(sample.Seconds/2)) {
		return system.Sample{}, fmt.Errorf("a run of %s answered its watchers only %d times: is it too short, or the machine busy?",
			report.Seconds(sample.Seconds), rounds)
	}
	return sample, nil
}
