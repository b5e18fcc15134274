package engine

import (
	"context"
	"fmt"
	"time"

	"aggsvc/changelog"
	"aggsvc/internal/engine/control"
	"aggsvc/internal/engine/report"
	"aggsvc/topology"
)

func (s *starter) restore(ctx context.Context, t *task) (*changelog.Replica, error) {
	partition := taskID{Topic: t.unit.stage.Changelog, Partition: t.id.Partition}
	log := changelog.Log{
		ID: changelog.ID(partition), TopicID: s.topics[partition.Topic].ID, Start: s.starts[partition], End: s.ends[partition],
		At: s.at, Retention: s.tombstoneRetention(partition.Topic),
	}
	replica, dropped, err := s.store.Prepare(log)
	if err != nil {
		return nil, err
	}
	if dropped != "" {
		s.log.Warn("dropped a task's local state, to restore it from Kafka", "task", t.name(), "cause", dropped)
	}
	read := func(from int64, visit func([]topology.Record) error) error {
		return s.inputs.Read(ctx, partition.Topic, partition.Partition, from, log.End, visit)
	}
	from := replica.Checkpoint().Offset
	progress := report.Restore{From: from, At: from, To: log.End}
	t.restore.Store(new(progress))
	noted := time.Now()
	err = replica.Restore(log, read, func(offset int64, bytes int) {
		progress.At, progress.Bytes = offset, progress.Bytes+int64(bytes)
		t.restore.Store(new(progress))
		if time.Since(noted) >= tellEvery {
			noted = time.Now()
			s.watcher.note(control.Note{Task: t.id, Restore: new(progress)}, true)
			s.log.Info("restoring", "task", t.name(), "offset", progress.At, "end", progress.To, "bytes", progress.Bytes)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("restoring %s: %w", t.name(), err)
	}
	if progress.Bytes > 0 {
		s.log.Debug("read the changelog", "task", t.name(), "from", progress.From, "to", progress.To, "bytes", progress.Bytes)
	}
	if took := time.Since(s.at); took >= tellEvery {
		s.watcher.note(control.Note{Task: t.id}, true)
		s.log.Info("restored", "task", t.name(), "bytes", progress.Bytes, "took", took.Round(time.Millisecond))
	}
	return replica, nil
}
