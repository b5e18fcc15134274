package solo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"aggsvc/bench/internal/report"
	"aggsvc/bench/internal/system"
	"aggsvc/bench/internal/workload"
)

// measure drains a workload several times, and checks that the runs agree.
func (b Bench) measure(ctx context.Context, w workload.Workload) ([]system.Sample, error) {
	samples, err := b.Aggsvc.Measure(ctx, b.Lab, w, b.Runs)
	return samples, errors.Join(err, sameRows(samples))
}

// cores pins aggsvc to one core and to two. The broker is not pinned.
func (b Bench) cores(ctx context.Context) ([]report.Figure, error) {
	w := byShop("cores", "MINUTE", cmp.Or(b.Records, 20e6))
	on := func(cores string) ([]system.Sample, error) {
		pinned := b.Aggsvc
		pinned.Wrapper = []string{"taskset", "-c", cores}
		return pinned.Measure(ctx, b.Lab, w, b.Runs)
	}
	one, oneErr := on("0")
	two, twoErr := on("0,1")
	if err := errors.Join(oneErr, twoErr, sameRows(slices.Concat(one, two))); err != nil {
		return nil, err
	}
	return []report.Figure{
		figure("time on one core", report.Summarize(one, seconds).Format(report.Seconds), ""),
		figure("time on two cores", report.Summarize(two, seconds).Format(report.Seconds), ""),
		figure("two cores against one", report.Times(median(one, seconds)/median(two, seconds)), "1.7x, unless the broker is the limit"),
		figure("cores busy with aggsvc and with the broker, given two", fmt.Sprintf("%.2f and %.2f",
			median(two, func(s system.Sample) float64 { return s.CPU / s.Seconds }),
			median(two, func(s system.Sample) float64 { return s.BrokerCPU / s.Seconds })), ""),
	}, nil
}

// growth runs ten times the input, which has ten times the windows and the same keys.
func (b Bench) growth(ctx context.Context) ([]report.Figure, error) {
	records := cmp.Or(b.Records, 2e6)
	small, smallErr := b.measure(ctx, byShop("growth", "MINUTE", records))
	large, largeErr := b.measure(ctx, byShop("growth", "MINUTE", 10*records))
	if err := errors.Join(smallErr, largeErr); err != nil {
		return nil, err
	}
	change := func(read func(system.Sample) float64, unit func(float64) string) string {
		return fmt.Sprintf("%s (%s to %s)", report.Times(median(large, read)/median(small, read)),
			report.Summarize(small, read).Format(unit), report.Summarize(large, read).Format(unit))
	}
	return []report.Figure{
		figure(fmt.Sprintf("time for ten times %d records", records), change(seconds, report.Seconds), "at most 11x"),
		figure("peak memory for the same", change(peak, report.MiB), "grows only with open state"),
	}, nil
}

// shuffle compares the repartition topic with the three columns that the query uses, at eight bytes each.
func (b Bench) shuffle(ctx context.Context) ([]report.Figure, error) {
	const usedBytes = 3 * 8
	w := byShop("shuffle", "MINUTE", cmp.Or(b.Records, 4e6))
	samples, err := b.measure(ctx, w)
	if err != nil {
		return nil, err
	}
	sent := report.Summarize(samples, func(s system.Sample) float64 { return float64(s.RepartitionBytes) })
	if sent.Median == 0 {
		return nil, errors.New("no bytes were found in a topic named <application>-…-repartition")
	}
	all := float64(usedBytes * w.Records())
	return []report.Figure{
		figure("repartition bytes with 1,000 keys, against the used columns of every record (24 bytes, not compressed)",
			fmt.Sprintf("%.1f%% fewer (%s of %s)", 100*(1-sent.Median/all), sent.Format(report.MiB), report.MiB(all)), "95% fewer"),
	}, nil
}
