package engine

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"time"

	"aggsvc/internal/engine/report"
	"aggsvc/test/system/rig"
)

// process is a running instance.
type process struct {
	*Engine
	f      *fixture
	cancel context.CancelFunc
	done   chan struct{}
	err    error
	logged rig.Output
}

func (f *fixture) start(options Options) *process {
	f.Helper()
	cfg, job := f.plan()
	ctx, cancel := context.WithCancel(context.Background())
	p := &process{f: f, cancel: cancel, done: make(chan struct{})}
	options.Logger = slog.New(slog.NewTextHandler(&p.logged, nil))
	p.Engine = must(New(cfg, job, options))
	go func() {
		defer close(p.done)
		p.err = p.Run(ctx)
	}()
	f.Cleanup(func() {
		cancel()
		if <-p.done; f.Failed() {
			f.Logf("instance %s ended with %v:\n%s", p.Snapshot().Instance, p.err, &p.logged)
		}
	})
	return p
}

// serve starts a continuous instance, and waits until it is ready.
func (f *fixture) serve() *process {
	f.Helper()
	p := f.start(Options{})
	p.until("ready", func(s report.Snapshot) bool { return s.Ready })
	return p
}

// run makes a bounded run that must succeed.
func (f *fixture) run(mode Mode) report.Snapshot {
	f.Helper()
	p := f.start(Options{Mode: mode})
	f.check(p.wait())
	return p.Snapshot()
}

func (p *process) wait() error {
	p.f.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.f.Fatalf("the instance did not end: %s", must(json.Marshal(p.Snapshot())))
	}
	return p.err
}

func (p *process) stop() {
	p.f.Helper()
	p.cancel()
	p.f.check(p.wait())
}

func (p *process) until(what string, holds func(report.Snapshot) bool) {
	p.f.Helper()
	p.f.eventually(what, func() bool {
		select {
		case <-p.done:
			p.f.Fatalf("waiting for %s, the instance ended with %v", what, p.err)
		default:
		}
		return holds(p.Snapshot())
	})
}

// fails waits for the instance to end with an error that has each of the phrases.
func (p *process) fails(badConfig bool, phrases ...string) {
	p.f.Helper()
	err := p.wait()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) || IsConfigError(err) != badConfig {
			p.f.Fatalf("got %v (bad configuration: %v), want %q (%v)", err, IsConfigError(err), phrase, badConfig)
		}
	}
}

func hasPhase(s report.Snapshot, phase report.Phase) bool {
	return slices.ContainsFunc(s.Tasks, func(t report.Task) bool { return t.Phase == phase })
}

// works waits until the instance has committed more input.
func (p *process) works() {
	p.f.Helper()
	taken := func(s report.Snapshot) (records int64) {
		for _, totals := range s.Totals {
			records += totals.RecordsIn
		}
		return records
	}
	before := taken(p.Snapshot())
	p.until("more work", func(s report.Snapshot) bool { return s.Ready && taken(s) > before })
}
