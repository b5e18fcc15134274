package engine

import (
	"context"
	"slices"
	"time"

	"aggsvc/changelog"
	"aggsvc/internal/engine/control"
	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// commit is one transaction. Its goroutine owns it until done is closed, and touches no task.
type commit struct {
	began time.Time
	parts []part
	done  chan struct{}

	err       error
	committed time.Time // zero unless the transaction committed; err may still tell of the store
}

// part is one task's share of a commit.
type part struct {
	task *task
	kafka.Committed
	topology.Effects
	flushed    bool // else only the offset has moved
	caughtUp   bool
	intake     intake
	stateReads int64
	replica    *changelog.Replica
	asked      []*inspection
}

// finished is nil for a nil commit.
func (c *commit) finished() <-chan struct{} {
	if c == nil {
		return nil
	}
	return c.done
}

// beginCommit flushes the tasks, and leaves the transaction to a goroutine.
func (in *instance) beginCommit(tasks []*task) error {
	c := &commit{began: time.Now(), parts: make([]part, len(tasks)), done: make(chan struct{})}
	err := inParallel(tasks, func(i int, t *task) (err error) {
		c.parts[i], err = t.flush(in.admitted.topics[t.id.Topic].ID)
		return err
	})
	if err != nil {
		return err
	}
	in.flight = c
	generation, store := in.generation, in.store
	go func() {
		defer close(c.done)
		c.err = c.send(in.closing, in.committer, generation, store, &in.scratch)
	}()
	return nil
}

func (t *task) flush(topicID kafka.TopicID) (p part, err error) {
	p = part{task: t, flushed: t.needsFlush(), caughtUp: t.moment.CaughtUp, intake: t.unflushed, replica: t.replica}
	if !p.flushed {
		p.Progress = *t.progress
	} else if p.Effects, err = t.core.Flush(); err != nil {
		return p, err
	}
	p.Committed = kafka.Committed{Offset: t.stream.Position(), Metadata: p.Progress.Encode()}
	if t.replica != nil && (p.intake.records > 0 || len(p.Changes) > 0) {
		p.Changes = append(slices.Clip(p.Changes), topology.Change{Key: []byte(positionKey), Value: encodePosition(topicID, p.Committed)})
	}
	t.status = t.core.Status()
	p.stateReads, t.stateReads = t.status.StateReads-t.stateReads, t.status.StateReads
	t.flushed, t.flushedRun, t.unflushed = p.Offset, t.moment.Run.ID, intake{}
	if !t.status.Busy {
		p.asked, t.asked, t.held = t.asked, nil, len(t.asked) > 0
	}
	if p.flushed {
		t.wakeAt = time.Time{} // it may have been waiting for this
	}
	return p, nil
}

func (c *commit) send(ctx context.Context, committer *kafka.Committer, generation *kafka.Generation, store *changelog.Store, s *scratch) error {
	defer s.reset()
	positions, lastChange := kafka.Commits{}, make([]int, len(c.parts))
	s.addFrames(c.parts)
	for i, p := range c.parts {
		positions[p.task.id] = p.Committed
		for _, output := range p.Outputs {
			s.records = append(s.records, kafka.Record{
				Topic: output.Topic, Partition: kafka.AnyPartition, Key: output.Key, Value: output.Value, Headers: output.Headers,
			})
		}
		for _, change := range p.Changes {
			s.records = append(s.records, kafka.Record{
				Topic: p.task.unit.stage.Changelog, Partition: p.task.id.Partition, Key: change.Key, Value: change.Value,
			})
		}
		lastChange[i] = len(s.records) - 1
	}
	if err := committer.Commit(ctx, generation, s.records, positions); err != nil {
		return err
	}
	c.committed = time.Now()
	var updates []changelog.Update
	for i, p := range c.parts {
		if len(p.Changes) > 0 {
			updates = append(updates, changelog.Update{Replica: p.replica, Changes: p.Changes, Offset: s.records[lastChange[i]].Offset + 1, Current: c.began})
		}
	}
	if len(updates) == 0 {
		return nil
	}
	return store.Apply(updates...)
}

// awaitCommit waits for the commit in flight, if any, and tells its tasks.
func (in *instance) awaitCommit() error {
	c := in.flight
	if c == nil {
		return nil
	}
	<-c.done
	in.flight = nil
	in.ledger.record(c)
	for i := range c.parts {
		p := &c.parts[i]
		if !c.committed.IsZero() {
			in.noteCommitted(p)
		}
		if c.err == nil && p.flushed {
			p.task.core.Committed()
			p.task.status, p.task.wakeAt = p.task.core.Status(), time.Time{}
		}
		p.task.answer(p.asked, c.err == nil)
	}
	if c.err == nil {
		in.failures = 0
	}
	return c.err
}

func (in *instance) noteCommitted(p *part) {
	t := p.task
	t.mark, t.committed = mark{p.Offset, new(p.Progress)}, true
	if t.unit.source != nil {
		in.watcher.note(in.noteOf(t), !t.noted)
		t.noted = true
	}
}

// noteOf tells of a source task's last commit.
func (in *instance) noteOf(t *task) control.Note {
	return control.Note{Task: t.id, TopicID: in.state.Sources[t.id.Topic].TopicID, Offset: t.offset, Progress: t.progress.Encode()}
}
