package sim

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"aggsvc/topology"
)

// Fault is a bug planted in the World, to show that the comparison would notice it.
type Fault int

// The planted faults.
const (
	NoFault Fault = iota
	// SkippedRestore starts a task on whatever its disk holds.
	SkippedRestore
	// WatermarkFirst delivers some commits' frames a while after those of the sender's next.
	WatermarkFirst
)

// slot is one partition of a source or stage: what is committed for it, and the task now running there.
type slot struct {
	world     *World
	topic     string
	partition int
	source    *topology.Source
	stage     *topology.Stage

	offset    int
	metadata  string
	changelog []topology.Change
	disk      disk

	task     topology.Task
	position int
	inFlight *transaction
	// midSweep says that the last commit was made while the task was firing.
	midSweep bool
	withheld []topology.Frame
}

type transaction struct {
	topology.Effects
	offset   int
	midSweep bool
}

// disk is a task's local state: its changelog, up to an offset.
type disk struct {
	values map[string][]byte
	offset int
}

func (d *disk) Get(dst, key []byte) ([]byte, error) {
	value, found := d.values[string(key)]
	if !found {
		return nil, fmt.Errorf("no key %x", key)
	}
	return append(dst, value...), nil
}

func (d *disk) Scan(visit func(key []byte, size int)) error {
	for _, key := range slices.Sorted(maps.Keys(d.values)) {
		visit([]byte(key), len(d.values[key]))
	}
	return nil
}

func (d *disk) catchUp(changelog []topology.Change) {
	if d.values == nil {
		d.values = map[string][]byte{}
	}
	for _, change := range changelog[d.offset:] {
		if change.Value == nil {
			delete(d.values, string(change.Key))
		} else {
			d.values[string(change.Key)] = change.Value
		}
	}
	d.offset = len(changelog)
}

func (s *slot) log() []topology.Record { return s.world.topics[s.topic][s.partition] }

func (s *slot) isCaughtUp() bool { return s.position == len(s.log()) }

func (s *slot) committedProgress() *topology.Progress {
	if s.metadata == "" {
		return nil
	}
	progress, err := topology.DecodeProgress(s.metadata)
	if err != nil {
		panic(err)
	}
	return progress
}

func (s *slot) start() (err error) {
	w := s.world
	s.position = s.offset
	if s.source != nil {
		s.task = topology.NewSourceTask(w.Job, s.source, s.partition, w.deployment, s.committedProgress())
	} else {
		if w.fault == SkippedRestore {
			s.disk.offset = len(s.changelog)
		}
		if s.disk.catchUp(s.changelog); len(s.disk.values) > 1 {
			w.Hits.Restores++
		}
		if s.midSweep {
			w.Hits.ResumedSweeps++
		}
		s.task, err = topology.NewStageTask(w.Job, s.stage, s.partition, w.deployment, s.committedProgress(), &s.disk)
	}
	if err != nil {
		return err
	}
	return s.advance()
}

// work offers the task at most that many records, then the time.
func (s *slot) work(records int) error {
	if s.task == nil {
		if err := s.start(); err != nil {
			return err
		}
	}
	offered := s.log()[s.position:min(s.position+records, len(s.log()))]
	taken, err := s.task.Process(offered, s.world.Now)
	if s.position += taken; err != nil {
		return err
	}
	return s.advance()
}

func (s *slot) advance() error {
	w := s.world
	moment := topology.Moment{
		Now: w.Now, CaughtUp: s.isCaughtUp(), Partitions: len(w.topics[s.topic]), Peers: w.peers, Memory: w.Settings.Memory,
	}
	if moment.CaughtUp {
		moment.Run = w.run
	}
	return s.task.Advance(moment)
}

func (s *slot) beginCommit() error {
	if s.task == nil || s.inFlight != nil {
		return nil
	}
	effects, err := s.task.Flush()
	s.inFlight = &transaction{Effects: effects, offset: s.position, midSweep: s.task.Status().Busy}
	return err
}

// finishCommit completes the transaction in flight, if any.
func (s *slot) finishCommit() {
	if s.inFlight != nil {
		s.commit()
		s.disk.catchUp(s.changelog)
		s.task.Committed()
	}
}

// commit makes the transaction in flight visible. It copies everything only now, so a task that reuses bytes too early is caught.
func (s *slot) commit() {
	w, t := s.world, s.inFlight
	s.offset, s.metadata, s.midSweep, s.inFlight = t.offset, t.Progress.Encode(), t.midSweep, nil
	for _, o := range t.Outputs {
		checkSize(len(o.Key) + len(o.Value) + len(o.Headers))
		o.Key, o.Value, o.Headers = bytes.Clone(o.Key), bytes.Clone(o.Value), bytes.Clone(o.Headers)
		w.Outputs[o.Topic] = append(w.Outputs[o.Topic], o)
	}
	for _, change := range t.Changes {
		checkSize(len(change.Key) + len(change.Value))
		s.changelog = append(s.changelog, topology.Change{Key: bytes.Clone(change.Key), Value: bytes.Clone(change.Value)})
	}
	var frames []topology.Frame
	for _, frame := range t.Frames {
		checkSize(len(frame.Bytes))
		frame.Bytes = bytes.Clone(frame.Bytes)
		frames = append(frames, frame)
	}
	if w.fault == WatermarkFirst && len(frames) > 0 {
		if s.withheld == nil && w.run.ID == 0 {
			s.withheld = frames
			return
		}
		w.overtaken, s.withheld = append(w.overtaken, s.withheld...), nil
	}
	w.deliver(frames)
}

func (w *World) deliver(frames []topology.Frame) {
	for _, frame := range frames {
		w.append(frame.Stage.Repartition, int(frame.Partition), topology.Record{Value: frame.Bytes})
	}
}

func checkSize(size int) {
	if size > topology.MaxRecordBytes {
		panic(fmt.Sprintf("a record of %d bytes", size))
	}
}

func (s *slot) close() {
	if s.task != nil {
		s.task.Close()
	}
	s.task, s.inFlight = nil, nil
}

// crash loses all that is not committed.
func (s *slot) crash() {
	if s.task != nil && (s.inFlight != nil || s.position > s.offset) {
		s.world.Hits.LostCommits++
	}
	s.close()
}

// crashUnsure commits the transaction in flight, and ends the task before it or its disk learns of that.
func (s *slot) crashUnsure() {
	if s.inFlight != nil {
		s.commit()
		s.world.Hits.UnknownCommits++
	}
	s.close()
}

// loseDisk deletes the local state of a task that is not running. Nothing then needs the changelog's history, so it is compacted too.
func (s *slot) loseDisk() {
	if len(s.disk.values) > 1 {
		s.world.Hits.LostDisks++
	}
	latest := map[string]int{}
	for i, change := range s.changelog {
		latest[string(change.Key)] = i
	}
	var compacted []topology.Change
	for i, change := range s.changelog {
		if latest[string(change.Key)] == i && change.Value != nil {
			compacted = append(compacted, change)
		}
	}
	s.changelog, s.disk = compacted, disk{}
}
