package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"aggsvc/changelog"
	"aggsvc/internal/kafka"
	"aggsvc/internal/wait"
)

const (
	// commitGrace is how long a stopping instance tries to commit, and tidyGrace each step after that.
	commitGrace = 10 * time.Second
	tidyGrace   = 2 * time.Second
)

// instance is a running Engine. Only the loop's goroutine uses its fields, unless their types say otherwise.
type instance struct {
	*cluster
	engine  *Engine
	options Options
	log     *slog.Logger
	id      string
	process string
	// active ends when the instance is to stop, with the reason as its cause. Commits run under closing, which outlives it.
	active, closing context.Context
	stop            context.CancelCauseFunc
	background      sync.WaitGroup

	slot      *slot
	store     *changelog.Store
	admitted  *admission
	inputs    *kafka.Fetcher
	member    *kafka.Member
	committer *kafka.Committer
	watcher   *watcher

	membership
	tasks    []*task // in the job's order
	starter  *starter
	tables   tables
	schedule schedule
	flight   *commit // the one in flight, or nil
	scratch  scratch
	failures int         // of commits, in a row
	wipes    []time.Time // of the store, lately
	chores   chores
	ledger   ledger
}

func (e *Engine) runInstance(active context.Context, stop context.CancelCauseFunc) error {
	closing, release := wait.Outlive(active, commitGrace)
	defer release()
	in := &instance{engine: e, options: e.options, log: e.log, process: rand.Text(), active: active, closing: closing, stop: stop}
	err := in.open()
	if err == nil {
		err = in.loop()
	}
	err = failure(active, err)
	stop(err)
	in.close(err)
	return err
}

func (in *instance) open() (err error) {
	if in.cluster, err = connect(in.active, in.engine.blueprint, in.log); err != nil {
		return err
	}
	if in.slot, err = in.takeSlot(); err != nil {
		return err
	}
	if in.id = in.cfg.Runtime.InstanceID; in.id == "" {
		if in.id, err = in.slot.instanceID(); err != nil {
			return err
		}
	}
	if err := in.openStore(); err != nil {
		return err
	}
	if in.committer, err = in.client.NewCommitter(in.active, in.transactionalID(in.id)); err != nil {
		return err
	}
	if in.inputs, err = in.client.NewFetcher(in.budget.fetched); err != nil {
		return err
	}
	if err := in.admit(in.slot.lastJob()); err != nil {
		return err
	}
	in.engine.cluster.Store(in.cluster)
	in.member = in.client.NewMember(kafka.MemberConfig{Group: in.job.Application, InstanceID: in.id, SessionTimeout: in.cfg.Runtime.SessionTimeout})
	in.ledger, in.tables, in.chores = newLedger(in.blueprint), newTables(in.job), newChores()
	in.watcher = newWatcher(in)
	in.watcher.start(in.active, &in.background, in.stop)
	return nil
}

// admit takes the instance into its application, with its job in place of lastJob. No task may be starting.
func (in *instance) admit(lastJob string) error {
	in.admitted = &admission{cluster: in.cluster, options: in.options, instance: in.id, lastJob: lastJob}
	if err := in.admitted.admit(in.active); err != nil || in.admitted.deferred {
		return err
	}
	return in.slot.noteJob(in.digest())
}

func (b *blueprint) transactionalID(instance string) string {
	return b.job.Application + "-" + instance
}

func (in *instance) openStore() error {
	store, err := changelog.Open(in.slot.storeDir(), in.budget.store)
	if errors.Is(err, changelog.ErrUntrusted) {
		in.log.Warn("dropping the local state, to restore it from Kafka", "cause", err)
		if err = changelog.Remove(in.slot.storeDir()); err == nil {
			store, err = changelog.Open(in.slot.storeDir(), in.budget.store)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot open the local state: %s", err.Error()) // unwrapped, so that nothing tries again
	}
	in.store = store
	// The loop may be inside Pebble when the disk fails, so it is not left to notice.
	in.background.Go(func() {
		select {
		case <-store.Failed():
			if !errors.Is(store.Err(), changelog.ErrUntrusted) {
				in.stop(store.Err())
			}
		case <-in.active.Done():
		}
	})
	return nil
}

// close frees whatever open got as far as making.
func (in *instance) close(failed error) {
	if in.member != nil {
		in.engine.cluster.Store(nil)
		_ = in.awaitCommit() // a failed commit only leaves its work to the next owner
		in.reportUnseen(failed == nil)
		in.publish(time.Now())
		in.closeTasks(everyTask)
		in.tables.close()
	}
	in.background.Wait()
	if in.member != nil {
		in.tidy(in.member.Leave, "leave the group", !errors.Is(failed, kafka.ErrFenced))
		in.tidy(in.watcher.leaveNotes, "note the offsets", true)
		in.tidy(in.watcher.trim, "delete the frames that have been read", failed == nil)
		in.member.Close()
	}
	if in.store != nil {
		if err := in.store.Close(); err != nil && failed == nil {
			in.log.Warn("the local state was not saved, so the next start restores more", "cause", err)
		}
	}
	if in.inputs != nil {
		in.inputs.Close()
	}
	if in.committer != nil {
		in.committer.Close()
	}
	if in.slot != nil {
		in.slot.release()
	}
	if in.cluster != nil {
		in.cluster.close()
	}
}

// tidy takes a step of closing down that the application can do without.
func (in *instance) tidy(step func(context.Context) error, what string, wanted bool) {
	if !wanted {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(in.active), tidyGrace)
	defer cancel()
	if err := step(ctx); err != nil {
		in.log.Warn("could not "+what, "cause", err)
	}
}
