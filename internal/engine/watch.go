package engine

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"aggsvc/internal/engine/control"
	"aggsvc/internal/engine/report"
	"aggsvc/internal/kafka"
	"aggsvc/internal/wait"
)

const (
	metadataEvery = 3 * time.Second
	trimEvery     = 10 * time.Second
	noteEvery     = time.Minute
	stallAfter    = 15 * time.Second
	// tellEvery is how often a task that is restoring or blocked tells the other members so.
	tellEvery = 2 * time.Second
)

// keenness is how much the loop wants to hear of other members' commits.
type keenness int32

const (
	indifferent keenness = iota
	interested           // a task is idle or has lag
	waiting              // a task is paused for another member's
	finishing            // its own tasks have passed the end of a bounded run
)

var pollEvery = [...]time.Duration{indifferent: time.Hour, interested: 500 * time.Millisecond, waiting: 50 * time.Millisecond, finishing: 20 * time.Millisecond}

// hearing is the group's offsets at one moment.
type hearing struct {
	at    time.Time
	marks marks
	run   *report.Bounded // or nil
}

// watcher does the loop's errands to Kafka, on goroutines of its own. It is safe for concurrent use.
type watcher struct {
	*cluster
	log      *slog.Logger
	instance string
	bounded  bool

	assigned atomic.Pointer[assignment]
	keenness atomic.Int32
	latest   atomic.Pointer[hearing]
	heard    chan struct{} // latest has changed
	grown    chan struct{} // a source has partitions that are not assigned

	pollNow, noteNow chan struct{}
	trimmed          kafka.Offsets
	mu               sync.Mutex
	notes            map[taskID]control.Note // not yet written
}

func newWatcher(in *instance) *watcher {
	wake := func() chan struct{} { return make(chan struct{}, 1) }
	w := &watcher{
		cluster: in.cluster, log: in.log, instance: in.id, bounded: in.options.Mode != Continuous,
		heard: wake(), grown: wake(), pollNow: wake(), noteNow: wake(), trimmed: kafka.Offsets{}, notes: map[taskID]control.Note{},
	}
	w.assigned.Store(&assignment{})
	return w
}

// start runs the errands until ctx ends. Those that the results depend on stop the instance when they fail.
func (w *watcher) start(ctx context.Context, group *sync.WaitGroup, stop context.CancelCauseFunc) {
	repeat := func(every func() time.Duration, wake <-chan struct{}, errand func(context.Context) error) {
		group.Go(func() {
			for {
				select {
				case <-time.After(every()):
				case <-wake:
				case <-ctx.Done():
					return
				}
				if err := errand(ctx); err != nil {
					stop(err)
				}
			}
		})
	}
	fixed := func(d time.Duration) func() time.Duration { return func() time.Duration { return d } }
	repeat(func() time.Duration { return pollEvery[w.keenness.Load()] }, w.pollNow, w.poll)
	repeat(fixed(metadataEvery), nil, w.checkPartitions)
	repeat(fixed(noteEvery), w.noteNow, w.leaveNotes)
	repeat(fixed(trimEvery), nil, w.optional("delete the frames that have been read", w.trim))
	repeat(fixed(stallAfter), nil, w.optional("tell what the queries wait for", newStallLog(w).check))
}

// optional makes an errand's failure a warning, now and then.
func (w *watcher) optional(what string, errand func(context.Context) error) func(context.Context) error {
	var warned time.Time
	return func(ctx context.Context) error {
		if err := errand(ctx); err != nil && ctx.Err() == nil && time.Since(warned) > 10*time.Minute {
			warned = time.Now()
			w.log.Warn("could not "+what, "cause", err)
		}
		return nil
	}
}

func (w *watcher) follow(assigned assignment) {
	w.assigned.Store(&assigned)
	select {
	case <-w.grown:
	default:
	}
	wait.Signal(w.pollNow)
}

func (w *watcher) setKeenness(k keenness) {
	if keenness(w.keenness.Swap(int32(k))) < k {
		wait.Signal(w.pollNow)
	}
}

func (w *watcher) poll(ctx context.Context) (err error) {
	heard, assigned := &hearing{at: time.Now()}, w.assigned.Load()
	if heard.marks, err = w.latestMarks(ctx); err != nil {
		return err
	}
	if assigned.Run.ID != 0 {
		heard.run = w.progressOf(assigned.Run, assigned.partitions(), heard.marks)
	}
	w.latest.Store(heard)
	wait.Signal(w.heard)
	if w.bounded && heard.run != nil && complete(heard.run) {
		return errRunOver
	}
	return nil
}

func (w *watcher) checkPartitions(ctx context.Context) error {
	topics, err := w.client.Topics(ctx, w.sourceTopics()...)
	for name, topic := range topics {
		if had := len(w.assigned.Load().Owners[name]); had > 0 && topic.Partitions > had {
			w.log.Info("a source has new partitions", "topic", name, "had", had, "has", topic.Partitions)
			wait.Signal(w.grown)
		}
	}
	return err
}

// note queues a note for the control topic.
func (w *watcher) note(note control.Note, soon bool) {
	note.At = time.Now().UnixMilli()
	w.mu.Lock()
	w.notes[note.Task] = note
	w.mu.Unlock()
	if soon {
		wait.Signal(w.noteNow)
	}
}

func (w *watcher) leaveNotes(ctx context.Context) error {
	w.mu.Lock()
	notes := slices.Collect(maps.Values(w.notes))
	w.mu.Unlock()
	if err := w.control.Leave(ctx, notes); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, note := range notes {
		if w.notes[note.Task] == note {
			delete(w.notes, note.Task)
		}
	}
	return nil
}

// trim deletes the frames behind the committed offsets of this instance's stage tasks.
func (w *watcher) trim(ctx context.Context) error {
	committed, err := w.latestMarks(ctx)
	if err != nil {
		return err
	}
	before := kafka.Offsets{}
	for _, id := range tasksOf(w.assigned.Load().Owners, w.instance) {
		if offset := committed[id].offset; w.byTopic[id.Topic].stage != nil && offset > w.trimmed[id] {
			before[id] = offset
		}
	}
	if len(before) == 0 {
		return nil
	}
	if err := w.client.DeleteRecords(ctx, before); err != nil {
		return err
	}
	maps.Copy(w.trimmed, before)
	return nil
}
