package engine

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"aggsvc/changelog"
	"aggsvc/internal/engine/control"
	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// starter brings tasks to their last commit, beside the loop. It changes no task but for its restore progress.
type starter struct {
	*admission
	log        *slog.Logger
	store      *changelog.Store
	inputs     *kafka.Fetcher
	watcher    *watcher
	deployment topology.Deployment
	sources    map[string]control.Source

	// What Kafka held once the tasks' earlier owners could no longer commit:
	notes        map[taskID]control.Note
	commits      kafka.Commits
	starts, ends kafka.Offsets
	at           time.Time

	cancel  context.CancelFunc
	running sync.WaitGroup
	results chan started // has room for all
}

// started is a task that is ready to run, or why it is not.
type started struct {
	task    *task
	core    topology.Task
	replica *changelog.Replica
	mark
	committed bool // mark is the group's offset
	err       error
}

func newStarter(in *instance, tasks []*task) *starter {
	ctx, cancel := context.WithCancel(in.active)
	s := &starter{
		admission: in.admitted, log: in.log, store: in.store, inputs: in.inputs, watcher: in.watcher,
		deployment: in.deployment, sources: in.state.Sources, cancel: cancel, results: make(chan started, len(tasks)),
	}
	absent := slices.DeleteFunc(slices.Clone(in.state.Instances), func(instance string) bool {
		_, live := in.assigned.Addresses[instance]
		return live
	})
	s.running.Go(func() { s.fenceAbsent(ctx, absent) })
	s.running.Go(func() {
		if err := s.lookUp(ctx, tasks); err != nil {
			s.results <- started{err: err}
			return
		}
		for _, t := range tasks {
			s.running.Go(func() { s.results <- s.start(ctx, t) })
		}
	})
	return s
}

// done is nil for a nil starter.
func (s *starter) done() <-chan started {
	if s == nil {
		return nil
	}
	return s.results
}

func (s *starter) stop() {
	if s == nil {
		return
	}
	s.cancel()
	s.running.Wait()
	close(s.results)
	for result := range s.results {
		if result.err == nil {
			result.core.Close()
		}
	}
}

// fenceAbsent aborts what instances that have gone left open, which would hold up offsets and readers until it timed out.
func (s *starter) fenceAbsent(ctx context.Context, absent []string) {
	fenced, err := s.fence(ctx, absent)
	switch {
	case len(fenced) > 0:
		s.log.Info("aborted the open transactions of instances that have gone", "transactional_ids", fenced)
	case err != nil && ctx.Err() == nil:
		s.log.Warn("cannot abort the transactions of instances that have gone, so their tasks may wait for the timeout", "cause", err)
	}
}

// lookUp keeps this order: a note follows the commit that it tells of, and a log's end follows its last commit.
func (s *starter) lookUp(ctx context.Context, tasks []*task) (err error) {
	var ids []taskID
	var topics []string
	for _, t := range tasks {
		ids, topics = append(ids, t.id), append(topics, t.id.Topic)
		if t.unit.stage != nil {
			topics = append(topics, t.unit.stage.Changelog)
		}
	}
	topics = slices.Compact(slices.Sorted(slices.Values(topics)))
	if _, s.notes, err = s.control.Read(ctx); err != nil {
		return err
	}
	if s.commits, err = s.client.StableCommits(ctx, s.job.Application, ids); err != nil {
		return err
	}
	if s.starts, err = s.client.StartOffsets(ctx, topics...); err != nil {
		return err
	}
	s.at = time.Now()
	s.ends, err = s.client.EndOffsets(ctx, topics...)
	return err
}

func (s *starter) start(ctx context.Context, t *task) started {
	result := started{task: t}
	if t.unit.source != nil {
		result.err = s.startSource(&result)
	} else {
		result.err = s.startStage(ctx, &result)
	}
	commit, ok := s.commits[t.id]
	result.committed = ok && commit.Offset == result.offset && commit.Metadata != ""
	return result
}

func (s *starter) startSource(r *started) (err error) {
	if r.mark, err = s.sourceMark(r.task.id); err != nil {
		return err
	}
	r.core = topology.NewSourceTask(s.job, r.task.unit.source, int(r.task.id.Partition), s.deployment, r.progress)
	return nil
}

func (s *starter) startStage(ctx context.Context, r *started) (err error) {
	if r.replica, err = s.restore(ctx, r.task); err != nil {
		return err
	}
	if r.mark, err = s.stageMark(r.task.id, r.replica); err != nil {
		return err
	}
	r.core, err = topology.NewStageTask(s.job, r.task.unit.stage, int(r.task.id.Partition), s.deployment, r.progress, taskState{r.replica})
	return err
}
