package engine

import (
	"fmt"
	"sort"
	"sync/atomic"
	"time"

	"aggsvc/changelog"
	"aggsvc/internal/engine/control"
	"aggsvc/internal/engine/report"
	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

const (
	// timeSlice is how long a task may take records in one round.
	timeSlice = 4 * time.Millisecond
	// retryDelay spaces the turns of a task that cannot go on, or that asks to be woken in the past.
	retryDelay    = 20 * time.Millisecond
	heldBackGrace = 200 * time.Millisecond
)

// task is an assigned task. Between rounds the loop owns it, and during one a worker.
type task struct {
	id      taskID
	unit    *unit
	restore atomic.Pointer[report.Restore] // set by the starter

	// Set once it has started:
	core    topology.Task
	stream  *kafka.Stream
	replica *changelog.Replica

	mark                 // as committed
	committed  bool      // the group has that mark
	noted      bool      // and the control topic has had one since it started
	flushed    int64     // the offset of the last flush, which may be in flight
	urgentAt   time.Time // of its last early commit
	flushedRun int64     // the bounded run that it had reached by then
	unflushed  intake
	stateReads int64 // as of the last flush

	moment   topology.Moment // the last that it was told
	status   topology.Status
	wakeAt   time.Time // by which it must have a turn
	tookAt   time.Time // of its last record
	moved    bool      // in its last turn
	pace     pace
	paused   bool
	asked    []*inspection // wait for a flush
	held     bool          // it must not move until its flush has committed and been inspected
	pressure backPressure
}

// intake counts the records that a task has taken.
type intake struct {
	records, bytes int64
	newest         int64 // timestamp
}

func (t *task) name() string { return fmt.Sprintf("%s/%d", t.unit.name, t.id.Partition) }

func (t *task) begin(result started, inputs *kafka.Fetcher) {
	t.core, t.replica, t.mark, t.committed, t.flushed = result.core, result.replica, result.mark, result.committed, result.offset
	t.stream = inputs.Open(t.id.Topic, t.id.Partition, t.offset)
}

func (t *task) close() {
	for _, asked := range t.asked {
		asked.reply <- inspected{err: ErrUnavailable}
	}
	if t.core != nil {
		t.core.Close()
		t.stream.Close()
	}
}

// begun says that the task has had its first turn.
func (t *task) begun() bool { return t.moment.Now != 0 }

// hasInput says that the partition is known to hold more than the task has taken.
func (t *task) hasInput() bool { return t.stream.Status().LastStable > t.stream.Position() }

// reached says that a source task has been told that it is at the end of the run.
func (t *task) reached(run control.Run) bool { return run.ID != 0 && t.moment.Run.ID == run.ID }

// caughtUp is false for a source whose records wait in an open transaction, as it must not go idle. That starts a
// moment after its last record, since a transactional producer nearly always has one open, and results should not wait.
func (t *task) caughtUp() bool {
	status := t.stream.Status()
	return status.CaughtUp && !t.paused && (t.unit.source == nil || !status.HeldBack || time.Since(t.tookAt) < heldBackGrace)
}

// turn is the orders for one task in one round.
type turn struct {
	topology.Moment // without Now, CaughtUp and Run
	run             control.Run
	mayTake         bool
}

// work gives the task one turn: records for up to a time slice, and then the time.
func (t *task) work(orders turn) error {
	began, position := time.Now(), t.stream.Position()
	t.moved = t.status.Busy
	end := int64(-1)
	if t.unit.source != nil && orders.run.ID != 0 && !t.reached(orders.run) {
		end = orders.run.End(t.id.Topic, t.id.Partition)
	}
	if !t.begun() {
		t.moved = true
	} else if err := t.take(began, end, orders.mayTake); err != nil {
		return err
	}
	t.moved = t.moved || t.stream.Position() != position

	now, run := time.Now(), t.moment.Run
	if end >= 0 && t.stream.Position() >= end {
		run, t.moved = topology.Run{ID: orders.run.ID, Drain: orders.run.Drain}, true
	}
	t.moment = orders.Moment
	t.moment.Now, t.moment.CaughtUp, t.moment.Run = now.UnixMilli(), t.caughtUp(), run
	if err := t.core.Advance(t.moment); err != nil {
		return err
	}
	t.status = t.core.Status()
	t.pace.note(t.status.EventTime)
	t.wakeAt = t.nextWake(now)
	return nil
}

// take offers records, up to the end offset unless that is negative. It always peeks, to learn of errors and markers.
func (t *task) take(began time.Time, end int64, mayTake bool) error {
	for now := began; now.Sub(began) < timeSlice; now = time.Now() {
		records, err := t.stream.Peek()
		if end >= 0 {
			records = records[:sort.Search(len(records), func(i int) bool { return records[i].Offset >= end })]
		}
		if err != nil || len(records) == 0 || !mayTake || t.status.Busy || t.status.Urgency == topology.Full {
			return err
		}
		taken, err := t.core.Process(records, now.UnixMilli())
		if err != nil {
			return err
		}
		t.count(records[:taken], now)
		t.stream.Skip(taken)
		if t.status = t.core.Status(); taken < len(records) {
			break
		}
	}
	return nil
}

func (t *task) count(records []topology.Record, now time.Time) {
	for i := range records {
		t.unflushed.bytes += int64(len(records[i].Key) + len(records[i].Value))
	}
	if n := len(records); n > 0 {
		t.unflushed.records += int64(n)
		t.unflushed.newest, t.tookAt = records[n-1].Timestamp, now
		t.pace.records += int64(n)
	}
}

func (t *task) nextWake(now time.Time) time.Time {
	wait := time.Hour
	if t.status.WakeAt <= now.UnixMilli() {
		wait = retryDelay
	} else if millis := t.status.WakeAt - now.UnixMilli(); millis < wait.Milliseconds() {
		wait = time.Duration(millis) * time.Millisecond
	}
	if t.status.Blocked != nil {
		wait = min(wait, retryDelay)
	}
	return now.Add(wait)
}

// news reports, once, that the task's stream has something new.
func (t *task) news() bool {
	select {
	case <-t.stream.Wake():
		return true
	default:
		return false
	}
}
