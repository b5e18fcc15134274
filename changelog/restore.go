package changelog

import (
	"time"

	"aggsvc/topology"
)

// Log is a changelog partition as it stood at one moment.
type Log struct {
	ID
	TopicID [16]byte
	Start   int64
	// End is the high watermark, taken once no earlier owner of the task can commit.
	// The last stable offset would not do: an open transaction holds it below committed records.
	End       int64
	At        time.Time     // taken before End
	Retention time.Duration // of tombstones
}

// Reader gives visit the log's committed records from an offset to its End, in order. They are valid during the call.
type Reader func(from int64, visit func([]topology.Record) error) error

// Prepare returns the replica to restore the log into. If the one in the store cannot be trusted,
// it is replaced by an empty one, and dropped says why.
func (s *Store) Prepare(log Log) (replica *Replica, dropped string, err error) {
	if replica = s.find(log.ID); replica != nil {
		if dropped = log.distrusts(replica.Checkpoint()); dropped == "" {
			return replica, "", nil
		}
		if err := s.Drop(log.ID); err != nil {
			return nil, "", err
		}
	}
	return s.create(log.ID, Checkpoint{TopicID: log.TopicID, Offset: log.Start, Current: log.At}), dropped, nil
}

func (log Log) distrusts(c Checkpoint) string {
	// Only a transaction's marker can be the one offset missing.
	complete := c.Offset+1 >= log.End
	switch {
	case c.TopicID != log.TopicID:
		return "it is a copy of an earlier topic of that name"
	case c.Offset > log.End:
		return "it is ahead of the changelog"
	case c.Offset < log.Start:
		return "the changelog no longer reaches back to it"
	// Half of the retention is left for the restore itself, and for clocks that differ.
	case !complete && log.At.Sub(c.Current) > log.Retention/2:
		return "it is so old that compaction may have removed deletions that it has not seen"
	}
	return ""
}

// Restore brings the replica up to the log's End. Each step is kept, and reported with the offset
// reached and the bytes that it read.
func (r *Replica) Restore(log Log, read Reader, report func(offset int64, bytes int)) error {
	var changes []topology.Change
	err := read(r.Checkpoint().Offset, func(records []topology.Record) error {
		changes = changes[:0]
		var next int64
		bytes := 0
		for _, record := range records {
			changes = append(changes, topology.Change{Key: record.Key, Value: record.Value})
			next, bytes = record.Offset+1, bytes+len(record.Key)+len(record.Value)
		}
		if err := r.store.Apply(Update{Replica: r, Changes: changes, Offset: next}); err != nil {
			return err
		}
		report(next, bytes)
		return nil
	})
	if err != nil {
		return err
	}
	return r.store.Apply(Update{Replica: r, Offset: log.End, Current: log.At})
}
