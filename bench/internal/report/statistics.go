package report

import (
	"fmt"
	"math"
	"slices"

	"aggsvc/bench/internal/system"
)

// Quantile returns the value below which the share q of the values lie, interpolating between neighbours.
func Quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	whole, fraction := math.Modf(q * float64(len(sorted)-1))
	below, above := sorted[int(whole)], sorted[min(int(whole)+1, len(sorted)-1)]
	return below + (above-below)*fraction
}

func geometricMean(values []float64) float64 {
	var logs float64
	for _, value := range values {
		logs += math.Log(value)
	}
	return math.Exp(logs / float64(len(values)))
}

// MeanRatio returns the geometric mean of two or more ratios, and its standard error as a share of it.
func MeanRatio(ratios []float64) (mean, standardError float64) {
	mean, n := geometricMean(ratios), float64(len(ratios))
	var squares float64
	for _, ratio := range ratios {
		deviation := math.Log(ratio / mean)
		squares += deviation * deviation
	}
	return mean, math.Sqrt(squares / (n - 1) / n)
}

// Summary is a median, and half the range as a share of it.
type Summary struct{ Median, Spread float64 }

// Summarize takes one reading from each sample.
func Summarize(samples []system.Sample, read func(system.Sample) float64) Summary {
	values := make([]float64, len(samples))
	for i, sample := range samples {
		values[i] = read(sample)
	}
	median := Quantile(values, 0.5)
	if median == 0 {
		return Summary{}
	}
	return Summary{median, (slices.Max(values) - slices.Min(values)) / 2 / median}
}

// Format shows the median, and the spread if there is any.
func (s Summary) Format(unit func(float64) string) string {
	if s.Spread == 0 {
		return unit(s.Median)
	}
	return fmt.Sprintf("%s ±%.0f%%", unit(s.Median), 100*s.Spread)
}

func (r Result) perCPUSecond() Summary {
	return Summarize(r.Samples, func(s system.Sample) float64 { return float64(r.Records) / s.CPU })
}

func (r Result) perSecond() Summary {
	return Summarize(r.Samples, func(s system.Sample) float64 { return float64(r.Records) / s.Seconds })
}

func (r Result) peak() Summary {
	return Summarize(r.Samples, func(s system.Sample) float64 { return float64(s.PeakBytes) })
}

// MiB formats a number of bytes.
func MiB(bytes float64) string { return fmt.Sprintf("%.1f MiB", bytes/(1<<20)) }

// Seconds formats a time.
func Seconds(seconds float64) string { return fmt.Sprintf("%.2f s", seconds) }

// Times formats a ratio.
func Times(ratio float64) string { return fmt.Sprintf("%.2fx", ratio) }

func count(n float64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.2fM", n/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%.0fk", n/1e3)
	}
	return fmt.Sprintf("%.0f", n)
}
