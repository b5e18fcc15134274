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
	added, err := b.idleCost(ctx)
	if err != nil {
		return nil, err
	}
	mean, standardError := report.MeanRatio(ratios)
	return []report.Figure{
		figure("records per CPU-second with logs, scrapes and an open status page, against none of them",
			fmt.Sprintf("%.3fx, with a standard error of %.1f%% (%d pairs, from %.3fx to %.3fx)",
				mean, 100*standardError, b.Runs, slices.Min(ratios), slices.Max(ratios)), "at least 0.98x"),
		figure(fmt.Sprintf("CPU for %d records, with and without", w.Records()),
			report.Summarize(watched, cpu).Format(report.Seconds)+" and "+report.Summarize(unwatched, cpu).Format(report.Seconds), ""),
		figure("CPU that the same watchers add to an idle instance", fmt.Sprintf("%.2f%% of a core", 100*added), "under 2%"),
	}, nil
}

// idleCost returns the share of a core that watchers add to an idle instance. With no other work, it has little noise.
func (b Bench) idleCost(ctx context.Context) (cores float64, err error) {
	without, err := b.unwatched().idleUse(ctx, idleRecords)
	if err != nil {
		return 0, err
	}
	var with usage
	err = b.watched(ctx, func(b Bench) (seconds float64, err error) {
		with, err = b.idleUse(ctx, idleRecords)
		return b.Duration.Seconds(), err
	})
	return with.cores - without.cores, err
}

func (b Bench) drainUnwatched(ctx context.Context, w workload.Workload) (system.Sample, error) {
	return b.unwatched().Aggsvc.Drain(ctx, b.Lab, w)
}

func (b Bench) drainWatched(ctx context.Context, w workload.Workload) (sample system.Sample, err error) {
	err = b.watched(ctx, func(b Bench) (seconds float64, err error) {
		sample, err = b.Aggsvc.Drain(ctx, b.Lab, w)
		return sample.Seconds, err
	})
	return sample, err
}

func (b Bench) unwatched() Bench {
	b.Aggsvc.LogLevel = "error"
	return b
}

// watched sets watchers on the instance that run starts, and checks that they were answered all along.
func (b Bench) watched(ctx context.Context, run func(Bench) (seconds float64, err error)) (err error) {
	if b.Aggsvc.Listen, err = broker.FreeAddr(); err != nil {
		return err
	}
	stop := startWatchers(ctx, "http://"+b.Aggsvc.Listen, time.Second)
	seconds, err := run(b)
	rounds, watchErr := stop()
	if err := errors.Join(err, watchErr); err != nil {
		return err
	}
	if rounds < max(1, int(seconds/2)) {
		return fmt.Errorf("a run of %s answered its watchers only %d times: is it too short, or the machine busy?", report.Seconds(seconds), rounds)
	}
	return nil
}
