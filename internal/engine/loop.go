package engine

import (
	"context"
	"errors"
	"time"

	"aggsvc/internal/kafka"
)

// longestSleep bounds how late the loop notices what no event tells it, such as an outage.
const longestSleep = 500 * time.Millisecond

// loop works until the instance is to stop, and then commits.
func (in *instance) loop() error {
	timer := time.NewTimer(longestSleep)
	defer timer.Stop()
	for in.active.Err() == nil {
		err := in.step(timer)
		// A start or a join that is cut short by the stop harms no running task.
		if err == nil || errors.Is(err, context.Canceled) && in.active.Err() != nil && !is[*kafka.CommitError](err) {
			continue
		}
		if err := in.recoverFrom(err); err != nil {
			return err
		}
	}
	return in.finish()
}

func (in *instance) step(timer *time.Timer) error {
	if in.generation == nil {
		return in.join()
	}
	followed, err := in.tables.apply(in.log)
	if err != nil {
		return err
	}
	moved, err := in.round(time.Now())
	if err != nil {
		return err
	}
	now := time.Now()
	nextCommit, err := in.commitIfDue(now)
	if err != nil {
		return err
	}
	if err := in.doChores(now); err != nil {
		return err
	}
	var idle time.Duration
	if !moved && !followed {
		idle = in.nextWake(now, nextCommit).Sub(now)
	}
	return in.await(timer, idle)
}

func (in *instance) nextWake(now, nextCommit time.Time) time.Time {
	wake := earliest(now.Add(longestSleep), nextCommit)
	if in.ledger.changed {
		wake = earliest(wake, in.chores.published.Add(publishEvery))
	}
	for _, t := range in.tasks {
		if t.begun() && !t.pressure.waiting {
			wake = earliest(wake, t.wakeAt)
		}
	}
	return wake
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// await waits for an event, though not beyond the time given, and handles all that have come.
func (in *instance) await(timer *time.Timer, wait time.Duration) error {
	timer.Reset(wait)
	select {
	case <-in.flight.finished():
	case event := <-in.generation.Events:
		return in.leaveGeneration(event)
	case <-in.watcher.grown:
		return in.leaveGeneration(kafka.Rebalance)
	case result := <-in.starter.done():
		if err := in.adopt(result); err != nil {
			return err
		}
	case asked := <-in.engine.inspections:
		in.receive(asked)
	case <-in.store.Failed():
		return in.store.Err()
	case <-in.watcher.heard:
	case <-in.inputs.Wake():
	case <-timer.C:
	case <-in.active.Done():
	}
	// A select picks at random, and these two should not wait for luck.
	for len(in.starter.done()) > 0 {
		if err := in.adopt(<-in.starter.done()); err != nil {
			return err
		}
	}
	select {
	case <-in.flight.finished():
		return in.awaitCommit()
	default:
		return nil
	}
}

func (in *instance) adopt(result started) error {
	if result.err != nil {
		return result.err
	}
	result.task.begin(result, in.inputs)
	in.ledger.restored(result.task)
	return nil
}

// leaveGeneration ends the work under the present assignment, so that the next step joins again.
func (in *instance) leaveGeneration(event kafka.Event) error {
	defer func() { in.generation = nil }()
	if event == kafka.Rebalance {
		return in.commitAll()
	}
	in.log.Warn("the group has dropped this instance, which goes back to its last commit and joins again")
	err := in.awaitCommit()
	in.closeTasks(everyTask)
	return err
}
