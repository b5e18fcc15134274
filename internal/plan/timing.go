package plan

import (
	"time"

	"aggsvc/topology"
)

// timing ties a time attribute to the watermark of the task that holds its row.
// The attribute is later than that watermark, turned into the local time of
// zone if there is one, less lag. Straight from a source, a row that is not is judged for lateness.
type timing struct {
	clock topology.Clock
	zone  *time.Location
	lag   int64
	reach int64 // how far the attribute may lie after the task's event time
}

func (t timing) exchange(to *topology.Stage, side int) *topology.Exchange {
	return &topology.Exchange{To: to, Side: side, Clock: t.clock, Zone: t.zone, Lag: t.lag, Reach: t.reach}
}

// merge returns a timing that holds for the rows of both, if there is one.
func (t timing) merge(other timing) (timing, bool) {
	t.lag, t.reach = max(t.lag, other.lag), max(t.reach, other.reach)
	return t, t.clock == other.clock && sameZone(t.zone, other.zone)
}

// window describes the window that each row of a relation has. Its columns
// point to it, and one of them is always its window_time, never NULL.
type window struct {
	shape  string         // equal for the same windows; empty when they are sessions or of several kinds
	span   int64          // of the longest; 0 when there is no limit
	fixed  bool           // all have that length
	zone   *time.Location // of the bounds, when window_time is an instant
	timing timing         // of window_time
}

// role says which of a window's columns one is.
type role uint8

const (
	windowStart role = iota
	windowEnd
	windowTime
)

var roleNames = [...]string{"window_start", "window_end", "window_time"}

// fired returns the window as it is in the rows that a stage emits for it.
func (w *window) fired() *window {
	after := *w
	after.timing = timing{clock: w.timing.clock}
	return &after
}

// merge returns a window that describes the rows of both, if there is one.
func (w *window) merge(other *window) (*window, bool) {
	both := &window{zone: w.zone, fixed: w.sameLength(other)}
	if w.shape == other.shape {
		both.shape = w.shape
	}
	if w.span > 0 && other.span > 0 {
		both.span = max(w.span, other.span)
	}
	var ok bool
	both.timing, ok = w.timing.merge(other.timing)
	return both, ok && sameZone(w.zone, other.zone)
}

func (w *window) sameLength(other *window) bool {
	return w.fixed && other.fixed && w.span == other.span
}

// timingOf returns nil for a column that is not a time attribute.
func (w *window) timingOf(r role) *timing {
	t := w.timing
	if r == windowTime {
		return &t
	}
	t.reach++
	if w.zone != nil {
		t.zone = w.zone
		if t.lag > 0 {
			t.lag += clockChange(w.zone) // the lag was elapsed time, and is now local
		}
	}
	if r == windowStart {
		if w.span == 0 {
			return nil
		}
		t.lag += w.span - 1
	}
	return &t
}

// distance returns the range of a column less window_time, on the window's own clock.
func (w *window) distance(r role) interval {
	switch {
	case r == windowTime:
		return interval{0, 0}
	case r == windowEnd:
		return interval{1, 1}
	case w.fixed:
		return interval{1 - w.span, 1 - w.span}
	}
	return w.extent()
}

// extent returns the range of a time in the window less window_time.
func (w *window) extent() interval {
	if w.span == 0 {
		return interval{-unbounded, 0}
	}
	return interval{1 - w.span, 0}
}

// clockChange returns how far a length of local time can differ from the elapsed
// time. It is the same for all zones that change, so that new zone data changes no plan.
func clockChange(zone *time.Location) int64 {
	if zone == nil {
		return 0
	}
	if _, next := time.Date(2000, 1, 1, 0, 0, 0, 0, zone).ZoneBounds(); next.IsZero() {
		return 0
	}
	return (2 * time.Hour).Milliseconds()
}

func zoneName(zone *time.Location) string {
	if zone == nil {
		return ""
	}
	return zone.String()
}

func sameZone(a, b *time.Location) bool { return zoneName(a) == zoneName(b) }

// unbounded is longer than any interval, and short enough that a few can be added.
const unbounded = int64(1) << 58

// interval is a closed range of milliseconds.
type interval struct{ low, high int64 }

func (i interval) plus(other interval) interval {
	return interval{i.low + other.low, i.high + other.high}
}

func (i interval) negated() interval { return interval{-i.high, -i.low} }

func (i interval) widened(by int64) interval { return interval{i.low - by, i.high + by} }

func (i interval) finite() bool { return i.low > -unbounded/2 && i.high < unbounded/2 }
