package engine

import (
	"time"

	"aggsvc/internal/engine/report"
)

func (in *instance) ready() bool {
	for _, t := range in.tasks {
		if !t.begun() {
			return false
		}
	}
	return in.generation != nil
}

func (in *instance) becameReady() bool {
	last := in.engine.snapshot.Load()
	return last.State != in.stateName() || !last.Ready && in.ready()
}

// publish replaces the snapshot.
func (in *instance) publish(now time.Time) {
	s := &report.Snapshot{
		Application: in.job.Application, Instance: in.id, At: now, State: in.stateName(), Ready: in.ready(),
		Members: len(in.assigned.Addresses), Tables: in.tables.describe(in.job), DiskBytes: in.chores.diskBytes,
		Memory: report.Memory{
			Fetched: report.Share{Used: in.inputs.Queued(), Limit: in.budget.fetched},
			Pending: report.Share{Used: in.pendingBytes(), Limit: in.budget.pending},
			Cached:  report.Share{Used: int64(in.cacheUse().used), Limit: in.budget.cached},
		},
	}
	in.ledger.fill(s)
	if heard := in.watcher.latest.Load(); heard != nil && in.options.Mode != Continuous {
		s.Bounded = heard.run
	}
	for _, t := range in.tasks {
		s.Tasks = append(s.Tasks, in.describeTask(t, now))
	}
	in.engine.snapshot.Store(s)
	in.chores.published = now
}

func (in *instance) describeTask(t *task, now time.Time) report.Task {
	task := t.unit.describe(t.id.Partition)
	task.Owner, task.Offset, task.Phase = in.id, t.offset, report.Starting
	task.SetProgress(t.progress)
	if t.core == nil {
		if task.Restore = t.restore.Load(); task.Restore != nil {
			task.Phase = report.Restoring
		}
		return task
	}
	task.End = max(t.stream.Status().LastStable, t.stream.Position())
	task.Lag = task.End - t.stream.Position()
	task.PendingBytes, task.CachedBytes, task.BackPressure = int64(t.status.Pending), int64(t.status.Cached), t.pressure.share(now)
	switch {
	case !t.begun():
	case t.status.Blocked != nil:
		task.Phase, task.Blocked = report.Blocked, t.status.Blocked.Error()
	case in.options.Mode != Continuous && t.ended(in.assigned.Run):
		task.Phase = report.Finished
	case t.paused:
		task.Phase = report.Paused
	default:
		task.Phase = report.Running
	}
	return task
}
