package windows

import "fmt"

// Limits on the built-in assigners.
const (
	// maxWindowsPerRow is the most windows that one row may belong to.
	maxWindowsPerRow = 100_000
	// MaxSpan, 1,000 years, is the longest size, slide or step.
	MaxSpan int64 = 365_250 * day
)

// Instants has one window, [t, t+1), for each millisecond.
var Instants Assigner = tumble{newGrid(1, 0)}

// Tumble returns windows that follow one another, and start at offset plus a multiple of size.
func Tumble(size, offset int64) (Assigner, error) {
	if err := checkLength("TUMBLE", "size", size); err != nil {
		return nil, err
	}
	return tumble{newGrid(size, offset)}, nil
}

// Hop returns windows of one size that start at offset plus a multiple of slide.
// If size is less than slide, some times have no window.
func Hop(slide, size, offset int64) (Assigner, error) {
	if err := checkOverlap("HOP", "slide", slide, size); err != nil {
		return nil, err
	}
	starts := newGrid(slide, offset)
	return hop{starts: starts, ends: newGrid(slide, starts.phase+size), size: size}, nil
}

// Cumulate returns windows that start at offset plus a multiple of size, and grow by step up to size.
func Cumulate(step, size, offset int64) (Assigner, error) {
	if err := checkOverlap("CUMULATE", "step", step, size); err != nil {
		return nil, err
	}
	if size%step != 0 {
		return nil, fmt.Errorf("the size of a CUMULATE must be a multiple of its step, which comes first, but the step is %s and the size %s",
			describe(step), describe(size))
	}
	return cumulate{tumble: tumble{newGrid(step, offset)}, starts: newGrid(size, offset)}, nil
}

func checkLength(kind, name string, length int64) error {
	if length <= 0 || length > MaxSpan {
		return fmt.Errorf("the %s of a %s must be from 1 millisecond to 1,000 years, but it is %s", name, kind, describe(length))
	}
	return nil
}

func checkOverlap(kind, strideName string, stride, size int64) error {
	if err := checkLength(kind, strideName, stride); err != nil {
		return err
	}
	if err := checkLength(kind, "size", size); err != nil {
		return err
	}
	if count := (size + stride - 1) / stride; count > maxWindowsPerRow {
		return fmt.Errorf("a %s of size %s and %s %s puts a row in %d windows, and the limit is %d; use a longer %s",
			kind, describe(size), strideName, describe(stride), count, maxWindowsPerRow, strideName)
	}
	return nil
}

// describe writes a length in the largest unit that divides it.
func describe(length int64) string {
	for _, unit := range []struct {
		name   string
		length int64
	}{{"d", day}, {"h", 3_600_000}, {"m", 60_000}, {"s", 1000}} {
		if length != 0 && length%unit.length == 0 {
			return fmt.Sprint(length/unit.length, unit.name)
		}
	}
	return fmt.Sprint(length, "ms")
}

func describeOffset(starts grid) string {
	if starts.phase == 0 {
		return ""
	}
	return ", offset " + describe(starts.phase)
}

type tumble struct{ bounds grid }

func (w tumble) Slice(t int64) (start, end int64) {
	start = w.bounds.floor(t)
	return start, start + w.bounds.period
}

func (w tumble) NextWindow(t int64) int64    { return w.bounds.floor(t) + w.bounds.period }
func (w tumble) WindowStart(end int64) int64 { return end - w.bounds.period }
func (w tumble) LastWindow(t int64) int64    { return w.NextWindow(t) }
func (w tumble) Span() int64                 { return w.bounds.period }

func (w tumble) String() string {
	return fmt.Sprintf("TUMBLE(size %s%s)", describe(w.Span()), describeOffset(w.bounds))
}

type hop struct {
	starts, ends grid
	size         int64
}

func (w hop) Slice(t int64) (start, end int64) {
	lastStart, lastEnd := w.starts.floor(t), w.ends.floor(t)
	return max(lastStart, lastEnd), min(lastStart, lastEnd) + w.starts.period
}

func (w hop) NextWindow(t int64) int64    { return w.ends.floor(t) + w.ends.period }
func (w hop) WindowStart(end int64) int64 { return end - w.size }
func (w hop) LastWindow(t int64) int64    { return w.starts.floor(t) + w.size }
func (w hop) Span() int64                 { return w.size }

func (w hop) String() string {
	return fmt.Sprintf("HOP(slide %s, size %s%s)", describe(w.starts.period), describe(w.size), describeOffset(w.starts))
}

// cumulate has the slices and window ends of a TUMBLE of its step.
type cumulate struct {
	tumble
	starts grid
}

func (w cumulate) WindowStart(end int64) int64 { return w.starts.floor(end - 1) }
func (w cumulate) LastWindow(t int64) int64    { return w.starts.floor(t) + w.starts.period }
func (w cumulate) Span() int64                 { return w.starts.period }

func (w cumulate) String() string {
	return fmt.Sprintf("CUMULATE(step %s, size %s%s)", describe(w.bounds.period), describe(w.Span()), describeOffset(w.starts))
}
