package sim

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"aggsvc/internal/config"
	"aggsvc/internal/plan"
	"aggsvc/topology"
)

// Settings are what a World has besides its job.
type Settings struct {
	Partitions  map[string]int // of each source; 1 if absent
	BucketBytes int            // 1 MiB if 0
	Memory      int            // of each stage task
}

// World is a job, its topics and its tasks.
type World struct {
	Job      *topology.Job
	Now      int64
	Settings Settings

	deployment topology.Deployment
	revision   int64
	topics     map[string][][]topology.Record
	// Outputs holds the committed records of each sink, and of the late and dead-letter topics.
	Outputs map[string][]topology.Output
	slots   []*slot
	run     topology.Run
	fault   Fault
	// overtaken are the frames that WatermarkFirst has yet to deliver.
	overtaken []topology.Frame
	// Hits counts the faults that met work in progress.
	Hits Hits
}

// Hits counts faults by what they hit.
type Hits struct {
	LostCommits, UnknownCommits, Restores, ResumedSweeps, LostDisks int
}

// startOfWorld is 2030-01-01, after every event time that tests use.
const startOfWorld = 1_893_456_000_000

// NewWorld plans a job file.
func NewWorld(jobFile string, settings Settings) (*World, error) {
	if settings.BucketBytes == 0 {
		settings.BucketBytes = 1 << 20
	}
	w := &World{
		Now: startOfWorld, Settings: settings,
		topics: map[string][][]topology.Record{}, Outputs: map[string][]topology.Output{},
		deployment: topology.Deployment{
			FirstPartitions: map[string]int{}, Tables: map[string]*topology.Table{}, BucketBytes: settings.BucketBytes,
		},
	}
	return w, w.Deploy(jobFile)
}

// Deploy stops all tasks where they last committed, and starts those of another job file.
func (w *World) Deploy(jobFile string) error {
	cfg, err := config.ParseWithEnv("job.yaml", []byte(jobFile), nil)
	if err != nil {
		return err
	}
	if w.Job, err = plan.Build(context.Background(), cfg, plan.Options{}); err != nil {
		return err
	}
	w.revision++
	epochs := map[string]int64{}
	for _, query := range w.Job.Queries {
		if epochs[query.Name] = w.deployment.Epochs[query.Name]; epochs[query.Name] == 0 {
			epochs[query.Name] = w.revision
		}
	}
	w.deployment.Epochs = epochs
	for _, s := range w.slots {
		s.close()
		s.source, s.stage = nil, nil
	}
	for _, source := range w.Job.Sources {
		if w.topics[source.Topic] == nil {
			w.deployment.FirstPartitions[source.Name] = max(1, w.Settings.Partitions[source.Name])
			w.topics[source.Topic] = make([][]topology.Record, w.deployment.FirstPartitions[source.Name])
		}
		if source.PrimaryKey != nil {
			w.deployment.Tables[source.Name] = topology.NewTable(source)
		}
		for partition := range w.topics[source.Topic] {
			w.slotOf(source.Topic, partition).source = source
		}
	}
	for _, stage := range w.Job.Stages() {
		if w.topics[stage.Repartition] == nil {
			w.topics[stage.Repartition] = make([][]topology.Record, stage.Partitions)
		}
		for partition := range stage.Partitions {
			w.slotOf(stage.Repartition, partition).stage = stage
		}
	}
	return nil
}

func (w *World) slotOf(topic string, partition int) *slot {
	at := slices.IndexFunc(w.slots, func(s *slot) bool { return s.topic == topic && s.partition == partition })
	if at < 0 {
		at, w.slots = len(w.slots), append(w.slots, &slot{world: w, topic: topic, partition: partition})
	}
	return w.slots[at]
}

// active returns the slots that the current job has.
func (w *World) active() []*slot {
	return slices.DeleteFunc(slices.Clone(w.slots), func(s *slot) bool { return s.source == nil && s.stage == nil })
}

func (w *World) source(name string) *topology.Source {
	return w.Job.Sources[slices.IndexFunc(w.Job.Sources, func(s *topology.Source) bool { return s.Name == name })]
}

// Produce adds a record to a partition of a source, which may be a new one. Its offset is filled in.
func (w *World) Produce(sourceName string, partition int, record topology.Record) {
	source := w.source(sourceName)
	for len(w.topics[source.Topic]) <= partition {
		w.slotOf(source.Topic, len(w.topics[source.Topic])).source = source
		w.topics[source.Topic] = append(w.topics[source.Topic], nil)
	}
	w.append(source.Topic, partition, record)
	if table := w.deployment.Tables[sourceName]; table != nil {
		_, _ = table.Apply(partition, []topology.Record{record}) // no registry is in use, so it is never blocked
	}
}

func (w *World) append(topic string, partition int, record topology.Record) {
	log := &w.topics[topic][partition]
	record.Offset = int64(len(*log))
	*log = append(*log, record)
}

// Drain makes each source task close its windows for good once it has read all that there is.
func (w *World) Drain() { w.run = topology.Run{ID: w.run.ID + 1, Drain: true} }

// Settle runs and commits every task until none has anything left to do.
func (w *World) Settle() error { return w.SettleWithout("", 0) }

// SettleWithout is as Settle while one partition of a topic is left unread, with lag.
func (w *World) SettleWithout(topic string, partition int) error {
	const maxRounds = 100_000
	for range maxRounds {
		quiet := true
		for _, s := range w.active() {
			records := len(s.log())
			if s.topic == topic && s.partition == partition {
				records = 0
			}
			s.finishCommit()
			if err := s.work(records); err != nil {
				return err
			}
			if s.task.Status().Urgency == topology.Clean && !s.task.Status().Busy && (records == 0 || s.isCaughtUp()) {
				continue
			}
			quiet = false
			if err := s.beginCommit(); err != nil {
				return err
			}
			s.finishCommit()
		}
		if quiet {
			return nil
		}
	}
	return fmt.Errorf("the tasks are still at work after %d rounds", maxRounds)
}

// Restart ends every task, as a crash would, and deletes its disk.
func (w *World) Restart() {
	for _, s := range w.slots {
		s.crash()
		s.loseDisk()
	}
}

// Counts adds up the committed counts of all tasks.
func (w *World) Counts() (total topology.Counts) {
	for _, s := range w.slots {
		if progress := s.committedProgress(); progress != nil {
			total.Add(progress.Counts)
		}
	}
	return total
}

// Footprint is what the stage tasks hold, in bytes but for Records.
type Footprint struct{ Stored, Records, Cached int }

// Footprint measures the compacted changelogs, and memory.
func (w *World) Footprint() (f Footprint) {
	for _, s := range w.active() {
		for _, value := range s.disk.values {
			f.Stored, f.Records = f.Stored+len(value), f.Records+1
		}
		if s.task != nil {
			f.Cached += s.task.Status().Cached
		}
	}
	return f
}

// Inspect answers a live query.
func (w *World) Inspect(query string, key map[string]string) (rows []string, err error) {
	inspection, err := topology.NewInspection(w.Job, query, key)
	if err != nil {
		return nil, err
	}
	found, err := inspection.Rows(w.slotOf(inspection.Stage.Repartition, inspection.Partition).task)
	for _, row := range found {
		rows = append(rows, string(row))
	}
	return rows, err
}

func (w *World) peers(source *topology.Source) (all []*topology.Progress) {
	for partition := range w.topics[source.Topic] {
		all = append(all, w.slotOf(source.Topic, partition).committedProgress())
	}
	return all
}

// Rows returns a query's rows as a consumer would end up with them, sorted: for an updating query, its table.
func (w *World) Rows(queryName string) (rows []string) {
	sink := w.Job.Query(queryName).Sink
	latest := map[string]int{}
	for i, output := range w.Outputs[sink.Topic] {
		latest[string(output.Key)] = i
	}
	for i, output := range w.Outputs[sink.Topic] {
		if !sink.Updating || latest[string(output.Key)] == i && output.Value != nil {
			rows = append(rows, string(output.Value))
		}
	}
	slices.Sort(rows)
	return rows
}

// Header returns the value of one of an output's headers, or "".
func Header(output topology.Output, name string) (found string) {
	topology.EachHeader(output.Headers, func(key, value []byte) {
		if bytes.Equal(key, []byte(name)) {
			found = string(value)
		}
	})
	return found
}
