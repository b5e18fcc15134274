package windows

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

type window struct{ start, end int64 }

// listing is every window near a time, found by counting from the offset.
type listing []window

func list(stride, step, size, offset, near int64) listing {
	var all listing
	first := offset + (near-offset)/stride*stride
	for start := first - 200*stride; start < first+200*stride; start += stride {
		for length := step; length <= size; length += step {
			all = append(all, window{start, start + length})
		}
	}
	return all
}

func (l listing) holding(t int64) []window {
	return slices.DeleteFunc(slices.Clone(l), func(w window) bool { return t < w.start || t >= w.end })
}

func (l listing) check(t *testing.T, a Assigner, at int64) {
	t.Helper()
	next := l[slices.IndexFunc(l, func(w window) bool { return w.end > at })]
	if end := a.NextWindow(at); end != next.end || a.WindowStart(end) != next.start {
		t.Fatalf("%v: the window after %d is [%d, %d), want %v", a, at, a.WindowStart(end), end, next)
	}
	want := l.holding(at)
	var got []window
	for end := a.NextWindow(at); end <= a.LastWindow(at); end = a.NextWindow(end) {
		got = append(got, window{a.WindowStart(end), end})
	}
	if !slices.Equal(got, want) || len(want) == 0 && a.LastWindow(at) > at {
		t.Fatalf("%v: %d is in %v, want %v", a, at, got, want)
	}
	start, end := a.Slice(at)
	same := func(other int64) bool { return slices.Equal(l.holding(other), want) }
	if at < start || at >= end || !same(start) || !same(end-1) || same(start-1) || same(end) {
		t.Fatalf("%v: the slice of %d is [%d, %d)", a, at, start, end)
	}
}

func TestAssignersAgreeWithListing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	must := func(a Assigner, err error) Assigner {
		if err != nil {
			t.Fatal(err)
		}
		return a
	}
	for range 400 {
		unit := []int64{1, 1, 1000, MaxSpan / 60}[random.IntN(4)]
		stride, size := unit*(1+random.Int64N(12)), unit*(1+random.Int64N(40))
		whole, offset := stride*(1+random.Int64N(5)), random.Int64N(200*unit)-100*unit
		for _, near := range []int64{0, -1 << 33, MinTime - 2*MaxSpan, MaxTime + 2*MaxSpan} {
			at := near + random.Int64N(40*unit) - 20*unit
			list(size, size, size, offset, at).check(t, must(Tumble(size, offset)), at)
			list(stride, size, size, offset, at).check(t, must(Hop(stride, size, offset)), at)
			list(whole, stride, whole, offset, at).check(t, must(Cumulate(stride, whole, offset)), at)
			list(1, 1, 1, 0, at).check(t, Instants, at)
		}
	}
}

func TestDescriptionsAndRefusals(t *testing.T) {
	text := func(a Assigner, err error) string {
		if err != nil {
			return err.Error()
		}
		return a.String() + " spans " + describe(a.Span())
	}
	for _, c := range [][2]string{
		{text(Tumble(60_000, 120_000)), "TUMBLE(size 1m) spans 1m"},
		{text(Tumble(day, -3_600_000)), "TUMBLE(size 1d, offset 23h)"},
		{text(Tumble(10, Never)), "offset 2ms"},
		{text(Hop(4000, 10_500, 5000)), "HOP(slide 4s, size 10500ms, offset 1s) spans 10500ms"},
		{text(Cumulate(5000, 20_000, 5000)), "CUMULATE(step 5s, size 20s, offset 5s) spans 20s"},
		{text(Hop(1, maxWindowsPerRow, 0)), "spans 100s"},
		{text(Hop(2, 2*maxWindowsPerRow+1, 0)), "100001 windows, and the limit is 100000; use a longer slide"},
		{text(Cumulate(1, day, 0)), "use a longer step"},
		{text(Cumulate(20_000, 5000, 0)), "must be a multiple of its step, which comes first"},
		{text(Tumble(0, 0)), "the size of a TUMBLE must be from 1 millisecond to 1,000 years, but it is 0ms"},
		{text(Tumble(MaxSpan+1, 0)), "1,000 years"},
		{text(Hop(-1000, 1000, 0)), "the slide of a HOP must be"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %q, want %q in it", c[0], c[1])
		}
	}
}

func TestLimitsAndAdd(t *testing.T) {
	year := func(y int) int64 { return time.Date(y, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli() }
	if MinTime != year(0) || MaxTime != year(10_000)-1 {
		t.Errorf("event times run from %d to %d", MinTime, MaxTime)
	}
	if Add(Never, -5) != Never || Add(Forever, -5) != Forever || Add(7, -5) != 2 {
		t.Error("Add must move times, and only times")
	}
}
