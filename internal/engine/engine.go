package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"aggsvc/internal/config"
	"aggsvc/internal/engine/report"
	"aggsvc/internal/wait"
	"aggsvc/topology"
)

// Mode says when a run ends.
type Mode string

// The modes.
const (
	Continuous Mode = ""          // when it is cancelled
	UntilEnd   Mode = "until-end" // once every stage has caught up with the input as it stood at the start
	Drain      Mode = "drain"     // as UntilEnd, after closing every window for good
)

// Options are what an instance is told beside its job file.
type Options struct {
	Mode   Mode
	Logger *slog.Logger // default: none
	// Address is the host:port at which other instances reach this one's HTTP server. It may be empty.
	Address string
	// AcceptDataLoss resumes at the earliest offset there is when input was lost to retention, a
	// recreated topic or expired offsets. Without it those stop the job.
	AcceptDataLoss bool
	// MinMembers makes the group hand out no task until it has had so many members, so that instances
	// started together share the work from the first record. Give all of them the same number.
	MinMembers int
}

// Engine is one instance of an application. Several may run in one process, on one Job and one state folder.
type Engine struct {
	*blueprint
	options Options
	log     *slog.Logger

	snapshot    atomic.Pointer[report.Snapshot]
	cluster     atomic.Pointer[cluster] // while connected
	inspections chan *inspection
}

// New returns an instance that has not yet touched Kafka or the disk. It keeps cfg and job, and changes neither.
func New(cfg *config.Job, job *topology.Job, options Options) (*Engine, error) {
	plan, err := newBlueprint(cfg, job)
	if err != nil {
		return nil, err
	}
	e := &Engine{blueprint: plan, options: options, log: options.Logger, inspections: make(chan *inspection)}
	if e.log == nil {
		e.log = slog.New(slog.DiscardHandler)
	}
	e.snapshot.Store(&report.Snapshot{Application: job.Application, At: time.Now(), State: report.Connecting})
	return e, nil
}

// stopLimit is how long Run waits for an instance that should be stopping. Only a stuck disk takes so long.
const stopLimit = 25 * time.Second

// errRunOver stops an instance whose bounded run is complete.
var errRunOver = errors.New("the bounded run is over")

// Run works until a bounded run is over or ctx is cancelled. Either way it commits, leaves the group
// and returns nil. Call it once.
func (e *Engine) Run(ctx context.Context) error {
	active, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(nil) })()
	defer e.markStopped()
	done := make(chan error, 1)
	go func() { done <- e.runInstance(active, stop) }()
	limit, release := wait.Outlive(active, stopLimit)
	defer release()
	select {
	case err := <-done:
		return err
	case <-limit.Done():
		return errors.Join(failure(active, nil), fmt.Errorf("the instance did not stop within %v", stopLimit))
	}
}

// failure returns the error, if any, with which work under active has ended. Being told to stop is none.
func failure(active context.Context, err error) error {
	if active.Err() != nil && (err == nil || errors.Is(err, context.Canceled)) {
		err = context.Cause(active)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, errRunOver) {
		return nil
	}
	return err
}

func (e *Engine) markStopped() {
	last := e.Snapshot()
	last.State, last.Ready = report.Stopped, false
	e.snapshot.Store(&last)
}

// Snapshot describes this instance. It is cheap, at most a fraction of a second behind, and may be called
// from any goroutine before, during and after Run. After Run it holds the final totals.
func (e *Engine) Snapshot() report.Snapshot { return *e.snapshot.Load() }

// IsConfigError reports whether err is a fault of the job file or the command line, for exit code 2.
// Any other error is a failure while running. Such an error holds a *config.Error.
func IsConfigError(err error) bool {
	return is[*config.Error](err)
}
