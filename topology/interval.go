package topology

import (
	"aggsvc/windows"
)

// interval is a closed range of times.
type interval struct{ from, to int64 }

var emptyInterval = interval{windows.Forever, windows.Never}

func (i *interval) include(t int64) { i.from, i.to = min(i.from, t), max(i.to, t) }

func (i interval) contains(t int64) bool { return i.from <= t && t <= i.to }

func (i interval) intersect(other interval) interval {
	return interval{max(i.from, other.from), min(i.to, other.to)}
}

func (i interval) isEmpty() bool { return i.from > i.to }
