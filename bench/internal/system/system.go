// Package system runs a workload on aggsvc or a peer, as a child process, and measures it from outside.
// The readings come from Linux's /proc.
package system

import (
	"context"

	"aggsvc/bench/internal/digest"
	"aggsvc/bench/internal/workload"
)

// Sample is what one run cost and gave. Times are in seconds.
type Sample struct {
	Seconds          float64
	CPU              float64 // without JIT
	JIT              float64 // CPU of a JVM's compiler threads
	BrokerCPU        float64
	PeakBytes        int64
	RepartitionBytes int64
	ChangelogBytes   int64
	Output           digest.Digest
}

// System is something to measure.
type System interface {
	Name() string
	// Settings describes the choices that make one measurement of the system differ from another.
	Settings() string
	// Records returns how much of the workload's input the system is given: zero if it does not run it.
	Records(w workload.Workload) int
	Measure(ctx context.Context, lab *Lab, w workload.Workload, runs int) ([]Sample, error)
}

// repeat collects the samples of a system that starts afresh for each.
func repeat(runs int, once func() (Sample, error)) ([]Sample, error) {
	samples := make([]Sample, runs)
	for i := range samples {
		var err error
		if samples[i], err = once(); err != nil {
			return nil, err
		}
	}
	return samples, nil
}
