package cli

import (
	"context"
	"io"
	"maps"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/schollz/progressbar/v3"

	"aggsvc/internal/engine/report"
	"aggsvc/internal/wait"
)

// step is how far a piece of work has got. One with no label shows nothing, and one with no total a spinner.
type step struct {
	label       string
	done, total int64
}

// stepsOf follows an instance. It prefers a restore, since nothing else moves until that is over.
func stepsOf(snapshot func() report.Snapshot) func() step {
	restore, run := restoreShares{}, boundedRun{from: -1}
	return func() step {
		switch s := snapshot(); {
		case restore.update(s.Tasks):
			return restore.step()
		case s.Bounded != nil:
			return run.step(s.Bounded, s.Tasks)
		}
		return step{}
	}
}

// whole is a task's share of a bar.
const whole = 1000

// boundedRun follows the sources' offsets from where it first saw them, and then the stages.
type boundedRun struct {
	from, finished int64
}

func (r *boundedRun) step(run *report.Bounded, tasks []report.Task) step {
	if r.from < 0 || run.Done < r.from {
		r.from = run.Done
	}
	if run.Done < run.Total {
		return step{"running", run.Done - r.from, run.Total - r.from}
	}
	finished := whole * int64(run.TasksDone)
	for _, task := range tasks {
		if task.Kind == report.StageTask && task.Phase == report.Running && task.End > 0 {
			finished += whole * 9 / 10 * (task.End - task.Lag) / task.End // the last tenth is for its windows
		}
	}
	r.finished = min(max(r.finished, finished), whole*int64(run.TasksTotal))
	return step{"finishing", r.finished, whole * int64(run.TasksTotal)}
}

// restoreShares is how far each stage task of one restore has got. Tasks count alike, since one that waits its turn has
// no size yet, and one that has finished stays until all have, so that the bar never goes back.
type restoreShares map[stageTask]float64

type stageTask struct {
	stage     string
	partition int32
}

// update reports whether a restore is under way.
func (r restoreShares) update(tasks []report.Task) (restoring bool) {
	before := maps.Clone(r)
	for id := range r {
		r[id] = 1
	}
	unfinished := false
	for _, task := range tasks {
		switch id := (stageTask{task.Name, task.Partition}); {
		case task.Restore != nil:
			r[id], unfinished, restoring = task.Restore.Share(), true, true
		case task.Kind == report.StageTask && task.Phase == report.Starting:
			r[id], unfinished = before[id], true
		}
	}
	if !unfinished {
		clear(r)
	}
	return restoring
}

func (r restoreShares) step() step {
	s := step{label: "restoring", total: whole * int64(len(r))}
	for _, share := range r {
		s.done += int64(whole * share)
	}
	return s
}

// progress is standard error, with a bar under whatever is written to it.
type progress struct {
	mu    sync.Mutex
	w     io.Writer
	bar   *progressbar.ProgressBar
	label string
}

const (
	progressAfter = 500 * time.Millisecond // quick work shows no bar
	progressEvery = 100 * time.Millisecond
	// A bar that wraps cannot be wiped, so it and its label fit 80 columns.
	barWidth, labelWidth = 24, 28
)

// follow shows a bar, on a terminal only, until stop is called.
func (p *progress) follow(poll func() step) (stop func()) {
	if !isTerminal(p.w) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer p.show(step{})
		for pause := progressAfter; wait.Sleep(ctx, pause); pause = progressEvery {
			p.show(poll())
		}
	})
	return func() { cancel(); drawing.Wait() }
}

func (p *progress) show(s step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	total := s.total + 1 // a full bar would end itself
	if s.total <= 0 {
		total = -1
	}
	if p.bar != nil && (s.label != p.label || total != p.bar.GetMax64() && total > 0) {
		_ = p.bar.Clear()
		p.bar = nil
	}
	if p.label = s.label; s.label == "" {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(p.w), progressbar.OptionSetWidth(barWidth),
			progressbar.OptionSetDescription(runewidth.Truncate(printable(s.label), labelWidth, "...")),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionThrottle(progressEvery/2))
	}
	// Set64 draws only a new percentage, and so neither 0% nor a bar that a log line has wiped.
	_, _ = p.bar.Set64(s.done), p.bar.RenderBlank() // they fail only if the terminal has gone
}

func (p *progress) Write(line []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	return p.w.Write(line)
}
