package engine

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"aggsvc/topology"
)

// round gives a turn to each task that has work, and reports whether any of them got on.
func (in *instance) round(now time.Time) (moved bool, err error) {
	peers, fresh := in.peers(now)
	in.align(peers)
	crowded := in.pendingBytes() > in.budget.pending
	var due []*task
	for _, t := range in.tasks {
		if t.core == nil || !in.tables.loaded(t.unit.tables) {
			continue
		}
		waits := t.held || crowded || t.status.Urgency == topology.Full
		t.pressure.note(now, waits)
		if !waits && in.hasWork(t, now, fresh) {
			due = append(due, t)
		}
	}
	if len(due) == 0 {
		return false, nil
	}
	orders := make([]turn, len(due))
	cache := in.cacheUse()
	for i, t := range due {
		orders[i] = turn{run: in.assigned.Run, mayTake: in.mayTake(t)}
		orders[i].Partitions, orders[i].Peers = len(in.assigned.Owners[t.id.Topic]), peers.of
		orders[i].Memory = cache.allowance(t)
	}
	err = inParallel(due, func(i int, t *task) error { return t.work(orders[i]) })
	for _, t := range due {
		moved = moved || t.moved || t.status.Busy
	}
	in.ledger.changed = in.ledger.changed || moved
	return moved, err
}

func (in *instance) hasWork(t *task, now time.Time, freshPeers bool) bool {
	news := t.news()
	return news || !t.begun() || t.status.Busy || !now.Before(t.wakeAt) ||
		in.mayTake(t) && t.hasInput() ||
		t.caughtUp() != t.moment.CaughtUp ||
		t.status.NeedsPeers && freshPeers
}

func (in *instance) mayTake(t *task) bool {
	return !t.paused && (in.options.Mode == Continuous || !t.reached(in.assigned.Run))
}

// inParallel calls do for each task, on all cores, and returns the first error.
func inParallel(tasks []*task, do func(int, *task) error) error {
	errs := make([]error, len(tasks))
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(tasks); i = int(next.Add(1)) - 1 {
			if err := do(i, tasks[i]); err != nil {
				errs[i] = err
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(tasks)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return cmp.Or(errs...)
}
