package cli

import (
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"aggsvc/internal/engine/report"
)

func TestRestoreNeverGoesBack(t *testing.T) {
	task := func(partition int32, phase report.Phase, at int64) report.Task {
		task := report.Task{Kind: report.StageTask, Name: "q-1", Partition: partition, Phase: phase}
		if phase == report.Restoring {
			task.Restore = &report.Restore{At: at, To: 100}
		}
		return task
	}
	var now report.Snapshot
	next := stepsOf(func() report.Snapshot { return now })
	for i, c := range []struct {
		first, second report.Task
		want          step
	}{
		{task(0, report.Restoring, 90), task(1, report.Starting, 0), step{"restoring", 900, 2000}},
		{task(0, report.Running, 0), task(1, report.Restoring, 10), step{"restoring", 1100, 2000}},
		{task(0, report.Running, 0), task(1, report.Running, 0), step{}},
		{task(0, report.Running, 0), task(2, report.Restoring, 50), step{"restoring", 500, 1000}},
	} {
		now.Tasks = []report.Task{c.first, c.second}
		if got := next(); got != c.want {
			t.Errorf("step %d is %v, want %v", i, got, c.want)
		}
	}
}

func TestBoundedRunStartsAtNothingAndFollowsItsStages(t *testing.T) {
	var now report.Snapshot
	next := stepsOf(func() report.Snapshot { return now })
	for i, c := range []struct {
		read, frames, lag int64
		want              step
	}{
		{900, 0, 0, step{"running", 0, 100}},
		{950, 10, 5, step{"running", 50, 100}},
		{1000, 100, 50, step{"finishing", 1450, 2000}},
		{1000, 200, 150, step{"finishing", 1450, 2000}},
		{1000, 200, 0, step{"finishing", 1900, 2000}},
	} {
		now.Bounded = &report.Bounded{Done: c.read, Total: 1000, TasksDone: int(c.read / 1000), TasksTotal: 2}
		now.Tasks = []report.Task{{Kind: report.StageTask, Phase: report.Running, End: c.frames, Lag: c.lag}}
		if got := next(); got != c.want {
			t.Errorf("step %d is %v, want %v", i, got, c.want)
		}
	}
}

func TestBarFitsALine(t *testing.T) {
	var out strings.Builder
	(&progress{w: &out}).show(step{"reading " + strings.Repeat("東京/", 40), 1, 2})
	for line := range strings.SplitSeq(out.String(), "\r") {
		if width := runewidth.StringWidth(line); width >= 80 {
			t.Errorf("%q is %d wide", line, width)
		}
	}
	contains(t, out.String(), "reading 東京/")
}
