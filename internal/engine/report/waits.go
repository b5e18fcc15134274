package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"aggsvc/topology"
	"aggsvc/windows"
)

const (
	// quietAfter is how long a partition has had no record when that is worth telling.
	quietAfter = 3 * time.Second
	// stalledAfter is how long it has had none when that is more than a gap in thin traffic.
	stalledAfter = 15 * time.Second
)

// waiting words what one query's next result waits for.
type waiting struct {
	*Application
	query   *topology.Query
	id      uint32
	sources []Task
	stages  []Task
	zone    *time.Location
	pending
}

func (a *Application) waits(query *topology.Query, epoch int64) (sentence string, stalled bool) {
	w := waiting{Application: a, query: query, id: topology.QueryID(query.Name, epoch), pending: pending{due: windows.Forever}, zone: time.UTC}
	for _, input := range query.Inputs {
		w.sources = append(w.sources, a.tasksOf(SourceTask, input.Source.Name)...)
	}
	for _, stage := range query.Stages {
		tasks := a.tasksOf(StageTask, stage.Name)
		w.stages = append(w.stages, tasks...)
		w.zone = cmp.Or(zoneOf(stage.Operator), w.zone)
		// A join's pairs give no result yet if a later stage gathers them.
		if next := pendingIn(stage, tasks); next.due < w.due || w.pairs && next.due != windows.Forever {
			w.pending = next
		}
	}
	switch {
	case !a.Started:
		return "the application has not started", true
	case a.Drained:
		return "the application is drained, and gives no more results until it is reset", false
	case epoch == 0:
		return "the query is not part of the job that was last started", true
	}
	cause, stalled := w.cause()
	return w.subject() + " waits for " + cause, stalled
}

func zoneOf(operator topology.Operator) *time.Location {
	switch operator := operator.(type) {
	case *topology.WindowAggregate:
		return operator.Zone
	case *topology.SessionAggregate:
		return operator.Zone
	}
	return nil
}

func (w *waiting) subject() string {
	if w.due == windows.Forever || w.due == windows.Never {
		return "the next result"
	}
	if w.pairs {
		return "the join's next result"
	}
	return "the window ending " + w.time(w.last+1)
}

func (w *waiting) cause() (string, bool) {
	restoring := slices.IndexFunc(w.stages, func(t Task) bool { return t.Restore != nil })
	switch blocked := w.blocked(); {
	case len(w.Members) == 0:
		return "an instance, as none is running", true
	case w.GroupState != "Stable":
		return "the instances to finish sharing out their tasks", true
	case !slices.ContainsFunc(w.Members, func(m Member) bool { return !m.Superseded }):
		return "an instance of the newest job, as those running have an older one; start one, or restart these to go back", true
	case restoring >= 0:
		task := w.stages[restoring]
		return fmt.Sprintf("%s, which is restoring its state (%d%%)", task.place(), int(100*task.Restore.Share())), true
	case blocked != nil:
		return blocked.place() + ", which is blocked: " + blocked.Blocked, true
	case w.due == windows.Forever || len(w.sources) == 0:
		return w.records()
	case len(w.query.EventTimeSources()) == 0:
		return "the clock", false
	}
	return w.watermark()
}

// blocked returns a task that takes no records, of the query's sources or of the tables that it looks up.
func (w *waiting) blocked() *Task {
	var sources []*topology.Source
	for _, input := range w.query.Inputs {
		sources = append(append(sources, input.Source), topology.TablesOf(input.Steps)...)
	}
	for _, stage := range w.query.Stages {
		sources = append(sources, topology.TablesOf(stage.Steps)...)
	}
	for _, source := range sources {
		for _, task := range w.tasksOf(SourceTask, source.Name) {
			if task.Blocked != "" {
				return &task
			}
		}
	}
	return nil
}

// records is the cause when no result is pending.
func (w *waiting) records() (string, bool) {
	var lag int64
	var counts topology.Counts
	for _, task := range w.sources {
		lag += task.Lag
		counts.Add(task.progress().Counts)
	}
	cause := "new records in " + w.sourceNames()
	if lag > 0 {
		cause = toRead(w.sourceNames(), lag)
	} else if held := slices.IndexFunc(w.sources, w.isHeldBack); held >= 0 {
		return w.openTransaction(w.sources[held])
	}
	if counts.Used == 0 && counts.Filtered+counts.Late+counts.Dead > 0 {
		return fmt.Sprintf("%s; none so far was used: %d filtered, %d late, %d dead", cause, counts.Filtered, counts.Late, counts.Dead), true
	}
	return cause, false
}

func (w *waiting) sourceNames() string {
	var names []string
	for _, input := range w.query.Inputs {
		names = append(names, input.Source.Name)
	}
	return strings.Join(names, " or ")
}

// watermark is the cause when a result is pending: the slowest source partition, or else a stage behind them all.
func (w *waiting) watermark() (string, bool) {
	behind := slices.MaxFunc(w.stages, func(a, b Task) int { return cmp.Compare(a.Lag, b.Lag) })
	if w.isPastDue(slices.MinFunc(w.sources, w.byWatermark)) && behind.Lag > 0 {
		return toRead(behind.place(), behind.Lag), false
	}
	// An idle partition follows the others, so it is never the cause.
	active := slices.DeleteFunc(slices.Clone(w.sources), func(t Task) bool { return t.progress().Idle && t.Lag == 0 })
	if len(active) == 0 {
		return w.quietInput()
	}
	slowest := slices.MinFunc(active, w.byWatermark)
	switch progress, quiet := slowest.progress(), w.quietFor(slowest); {
	case slowest.Progress == nil:
		return slowest.place() + ", which has not been read yet", true
	case slowest.Lag > 0 && (progress.Lagging || quiet >= quietAfter):
		return toRead(slowest.place(), slowest.Lag), false
	case w.isHeldBack(slowest):
		return w.openTransaction(slowest)
	case quiet < quietAfter && progress.EventTime != windows.Never:
		return fmt.Sprintf("%s, whose event time is %s, to reach %s", slowest.place(), w.time(progress.EventTime), w.needed(slowest)), false
	case !slices.ContainsFunc(w.sources, w.isPastDue) && w.inputQuietFor() >= quietAfter:
		return w.quietInput()
	}
	return w.quietPartition(slowest)
}

func (w *waiting) isHeldBack(task Task) bool {
	return task.HeldBack && task.Progress != nil && w.quietFor(task) >= quietAfter
}

func (w *waiting) openTransaction(task Task) (string, bool) {
	return task.place() + ", where a producer has left a transaction open", w.quietFor(task) >= stalledAfter
}

// quietPartition is a stall only once another partition has gone far enough for the result.
func (w *waiting) quietPartition(task Task) (string, bool) {
	quiet, empty := w.quietFor(task), task.progress().EventTime == windows.Never
	state, ending := "quiet", "and idle_timeout is off"
	if empty {
		state = "empty"
	}
	if timeout := w.ruleOf(task).IdleTimeout; timeout > 0 {
		ending = "idle in " + span(max(timeout-quiet, 0))
	}
	stalled := slices.ContainsFunc(w.sources, w.isPastDue) && (empty || quiet >= stalledAfter)
	return fmt.Sprintf("%s, %s for %s, %s", task.place(), state, span(quiet), ending), stalled
}

// quietInput is a stall only once the result would have come, had event time kept pace with the clock.
func (w *waiting) quietInput() (string, bool) {
	furthest := slices.MaxFunc(w.sources, w.byWatermark)
	rule, quiet := w.ruleOf(furthest), w.inputQuietFor()
	ending := "event time stands still, as advance_when_quiet is off"
	switch {
	case rule.QuietAfter > quiet:
		ending = "event time follows the clock in " + span(rule.QuietAfter-quiet)
	case rule.QuietAfter > 0:
		return "the clock, which event time follows while the input is quiet", false
	}
	stalled := quiet >= stalledAfter && windows.Add(w.watermarkOf(furthest), quiet.Milliseconds()) >= w.due
	return fmt.Sprintf("a record in %s dated %s or later: the input has been quiet for %s, and %s",
		w.sourceNames(), w.needed(furthest), span(quiet), ending), stalled
}

func (w *waiting) quietFor(task Task) time.Duration {
	return w.At.Sub(time.UnixMilli(task.progress().LastValid))
}

func (w *waiting) inputQuietFor() time.Duration {
	return w.quietFor(slices.MinFunc(w.sources, func(a, b Task) int { return cmp.Compare(w.quietFor(a), w.quietFor(b)) }))
}

func (w *waiting) byWatermark(a, b Task) int { return cmp.Compare(w.watermarkOf(a), w.watermarkOf(b)) }

func (w *waiting) isPastDue(task Task) bool { return w.watermarkOf(task) >= w.due }

func (w *waiting) watermarkOf(task Task) int64 {
	if query := task.progress().Query(w.id); query != nil {
		return query.Watermark
	}
	return windows.Never
}

func (w *waiting) ruleOf(task Task) topology.Watermark {
	for _, input := range w.query.Inputs {
		if input.Source.Name == task.Name && input.Source.Watermark != nil {
			return *input.Source.Watermark
		}
	}
	return topology.Watermark{}
}

// needed is the event time in a source partition that makes the next result due.
func (w *waiting) needed(task Task) string {
	return w.time(w.due + 1 + w.ruleOf(task).Delay.Milliseconds())
}
