package engine

import (
	"math"
	"time"
)

// backPressure measures the share of recent time that a task has waited for commits.
type backPressure struct {
	waiting bool
	since   time.Time
	mean    float64 // as of since; it forgets with the time constant pressureMemory
}

const pressureMemory = 3 * time.Second

func (s *backPressure) note(now time.Time, waiting bool) {
	if waiting != s.waiting {
		s.mean, s.since, s.waiting = s.share(now), now, waiting
	}
}

func (s *backPressure) share(now time.Time) float64 {
	kept := math.Exp(-now.Sub(s.since).Seconds() / pressureMemory.Seconds())
	if s.waiting {
		return s.mean*kept + 1 - kept
	}
	return s.mean * kept
}
