package engine

import (
	"fmt"
	"log/slog"
	"time"

	"aggsvc/internal/engine/report"
	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// tables are this instance's replicas of the sources that have a primary key.
type tables map[*topology.Source]*table

type table struct {
	replica *topology.Table
	streams []*kafka.Stream // by partition
	// ends are the partitions' ends when they were first heard from; -1 before that.
	ends    []int64
	loaded  bool
	blocked error
}

func newTables(job *topology.Job) tables {
	all := tables{}
	for _, source := range job.Sources {
		if len(source.PrimaryKey) > 0 {
			all[source] = &table{replica: topology.NewTable(source)}
		}
	}
	return all
}

func (all tables) replicas() map[string]*topology.Table {
	replicas := map[string]*topology.Table{}
	for source, t := range all {
		replicas[source.Name] = t.replica
	}
	return replicas
}

// follow reads the partitions that are not yet being read.
func (all tables) follow(inputs *kafka.Fetcher, partitions map[string]int) {
	for source, t := range all {
		for partition := len(t.streams); partition < partitions[source.Topic]; partition++ {
			t.streams, t.ends = append(t.streams, inputs.Open(source.Topic, int32(partition), kafka.Earliest)), append(t.ends, -1)
		}
	}
}

// apply gives each replica what has arrived, for up to a time slice. No task may be running.
func (all tables) apply(log *slog.Logger) (moved bool, err error) {
	for source, t := range all {
		loaded := len(t.streams) > 0
		for partition, stream := range t.streams {
			position := stream.Position()
			if err := t.read(partition); is[*kafka.OutOfRangeError](err) {
				return false, fmt.Errorf("table %q: %s; start again to load it afresh", source.Name, err.Error())
			} else if err != nil {
				return false, err
			}
			if t.ends[partition] < 0 {
				t.ends[partition] = stream.Status().HighWatermark
			}
			moved = moved || stream.Position() != position
			loaded = loaded && t.ends[partition] >= 0 && stream.Position() >= t.ends[partition]
		}
		if loaded && !t.loaded {
			t.loaded = true
			log.Info("loaded a table", "source", source.Name, "size", t.replica.Size())
		}
	}
	return moved, nil
}

func (t *table) read(partition int) error {
	stream := t.streams[partition]
	for began := time.Now(); time.Since(began) < timeSlice; {
		records, err := stream.Peek()
		if len(records) == 0 {
			return err
		}
		var taken int
		taken, t.blocked = t.replica.Apply(partition, records)
		if stream.Skip(taken); taken < len(records) {
			break
		}
	}
	return nil
}

func (all tables) loaded(needed []*topology.Source) bool {
	for _, source := range needed {
		if !all[source].loaded {
			return false
		}
	}
	return true
}

func (all tables) describe(job *topology.Job) (described []report.Table) {
	for _, source := range job.Sources {
		if t := all[source]; t != nil {
			described = append(described, report.Table{Name: source.Name, Size: t.replica.Size(), Loaded: t.loaded})
		}
	}
	return described
}

func (all tables) close() {
	for _, t := range all {
		for _, stream := range t.streams {
			stream.Close()
		}
	}
}
