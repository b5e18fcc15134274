package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"aggsvc/changelog"
	"aggsvc/internal/kafka"
	"aggsvc/internal/wait"
	"aggsvc/topology"
)

// recoverFrom returns every task to its last commit, or returns an error if that cannot help.
func (in *instance) recoverFrom(cause error) error {
	inFlight := in.awaitCommit()
	if err := cmp.Or(incurable(cause), incurable(inFlight)); err != nil {
		return err
	}
	cause = errors.Join(cause, inFlight)
	in.closeTasks(everyTask)
	if in.active.Err() != nil {
		in.log.Warn("the last work was not committed, and is left to the next start", "cause", cause)
		return nil
	}
	in.log.Warn("going back to the last commit", "cause", cause)
	if untrusted(cause) {
		if err := in.replaceStore(cause); err != nil {
			return err
		}
	}
	wait.Sleep(in.active, min(time.Duration(in.failures*in.failures)*20*time.Millisecond, 3*time.Second))
	in.failures++
	if failed, ok := errors.AsType[*kafka.CommitError](cause); ok {
		if failed.Stale {
			in.generation = nil
		}
		if err := in.committer.Settle(in.active); err != nil {
			return err
		}
	}
	if in.generation != nil {
		in.startTasks()
	}
	return nil
}

// incurable returns nil for an error that starting the tasks again will cure, and else the error with its remedy.
func incurable(err error) error {
	switch {
	case errors.Is(err, kafka.ErrFenced):
		return fmt.Errorf("%w; give each instance its own runtime.instance_id, and do not copy state folders", err)
	case errors.Is(err, kafka.ErrRecreated), errors.Is(err, kafka.ErrNoTopic):
		return fmt.Errorf("%w; what it held unread is lost; for a source that exists again, %s", err, wayOn("the start of the new topic"))
	case is[*kafka.TruncatedError](err):
		return fmt.Errorf("%w; results may include those records; start again to go on from the last commit", err)
	case is[*kafka.OutOfRangeError](err): // the task's start says how much is missing, and whether to go on
		return nil
	case is[*kafka.CommitError](err), untrusted(err):
		return nil
	}
	return err
}

func untrusted(err error) bool {
	return errors.Is(err, changelog.ErrUntrusted) || errors.Is(err, topology.ErrState)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// A store that must be replaced more often than this has a fault that restoring does not cure.
const (
	maxWipes   = 3
	wipeWindow = time.Hour
)

func (in *instance) replaceStore(cause error) error {
	in.wipes = slices.DeleteFunc(append(in.wipes, time.Now()), func(at time.Time) bool { return time.Since(at) > wipeWindow })
	if len(in.wipes) > maxWipes {
		return fmt.Errorf("%w, even after it was restored from Kafka %d times; check the disk, and that nothing else writes or "+
			"deletes records in the changelog", cause, maxWipes)
	}
	in.store.Discard()
	in.store = nil
	if err := changelog.Remove(in.slot.storeDir()); err != nil {
		return err
	}
	return in.openStore()
}

// finish commits what a stopping instance has done, unless it stops for a fault.
func (in *instance) finish() error {
	if in.generation == nil || failure(in.active, nil) != nil {
		return nil
	}
	if err := in.commitAll(); err != nil {
		return in.recoverFrom(err)
	}
	return nil
}
