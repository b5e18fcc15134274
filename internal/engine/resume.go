package engine

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"aggsvc/changelog"
)

func wayOn(from string) string {
	return "`run --accept-data-loss` keeps the state and goes on from " + from + ", and `aggsvc reset` starts afresh"
}

// sourceMark says where a source task goes on.
func (s *starter) sourceMark(id taskID) (mark, error) {
	commit, committed := s.commits[id]
	note, noted := s.notes[id]
	progress, err := s.decodeProgress(id, cmp.Or(commit.Metadata, note.Progress))
	switch first := s.sources[id.Topic]; {
	case err != nil:
		return mark{}, err
	case committed:
		return s.withinLog(id, mark{commit.Offset, progress})
	case !noted && int(id.Partition) < len(first.Starts):
		return mark{offset: max(first.Starts[id.Partition], s.starts[id])}, nil
	case !noted, note.TopicID != first.TopicID: // an added partition, or a recreated topic that was accepted
		return mark{s.starts[id], progress}, nil
	}
	from := max(note.Offset, s.starts[id])
	loss := fmt.Errorf("the offset of group %q in %v has expired or was deleted. It was %d on %s, which is exact if the application "+
		"stopped cleanly, and otherwise up to %v of records would count twice; retention has deleted %d records after it",
		s.job.Application, id, note.Offset, time.UnixMilli(note.At).UTC().Format(time.RFC3339), noteEvery, from-note.Offset)
	return mark{from, progress}, s.accept(loss, from)
}

// stageMark says where a stage task goes on. Should its offset have expired, nothing is lost: the changelog has a copy.
func (s *starter) stageMark(id taskID, replica *changelog.Replica) (mark, error) {
	if commit, ok := s.commits[id]; ok && commit.Metadata != "" {
		progress, err := s.decodeProgress(id, commit.Metadata)
		if err != nil {
			return mark{}, err
		}
		return s.withinLog(id, mark{commit.Offset, progress})
	}
	value, err := replica.Get(nil, []byte(positionKey))
	if errors.Is(err, changelog.ErrMissing) {
		return mark{offset: s.starts[id]}, nil
	} else if err != nil {
		return mark{}, err
	}
	topicID, commit, err := decodePosition(value)
	if err != nil || topicID != s.topics[id.Topic].ID {
		return mark{offset: s.starts[id]}, err
	}
	progress, err := s.decodeProgress(id, commit.Metadata)
	// Only markers can lie between the copy and a later start.
	return mark{max(commit.Offset, s.starts[id]), progress}, err
}

func (s *starter) withinLog(id taskID, m mark) (mark, error) {
	switch start, end := s.starts[id], s.ends[id]; {
	case m.offset < start:
		loss := fmt.Errorf("%v now starts at offset %d, and was read up to %d: %d records were deleted unread, most likely by retention",
			id, start, m.offset, start-m.offset)
		return mark{start, m.progress}, s.accept(loss, start)
	case m.offset > end:
		loss := fmt.Errorf("%v ends at offset %d, and was read up to %d: the cluster has lost %d records that were already counted",
			id, end, m.offset, m.offset-end)
		return mark{end, m.progress}, s.accept(loss, end)
	}
	return m, nil
}

func (s *starter) accept(loss error, from int64) error {
	if !s.options.AcceptDataLoss {
		return fmt.Errorf("%w; %s", loss, wayOn(fmt.Sprint("offset ", from)))
	}
	s.log.Warn("accepting a loss of data", "loss", loss, "resuming_at", from)
	return nil
}
