package engine

import (
	"slices"

	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// scratch is the memory that one commit after another builds its records in.
type scratch struct {
	records []kafka.Record
	joined  []byte
}

// What a burst has grown the scratch to beyond these is given back.
const (
	keptRecords = 1 << 17
	keptBytes   = 8 << 20
)

func (s *scratch) reset() {
	clear(s.records)
	s.records, s.joined = s.records[:0], s.joined[:0]
	if cap(s.records) > keptRecords {
		s.records = nil
	}
	if cap(s.joined) > keptBytes {
		s.joined = nil
	}
}

// addFrames joins the frames for each partition, in order, into as few records as hold them.
func (s *scratch) addFrames(parts []part) {
	frames, size := map[taskID][][]byte{}, 0
	for _, p := range parts {
		for _, frame := range p.Frames {
			to := taskID{Topic: frame.Stage.Repartition, Partition: frame.Partition}
			frames[to], size = append(frames[to], frame.Bytes), size+len(frame.Bytes)
		}
	}
	s.joined = slices.Grow(s.joined, size)
	for to, queue := range frames {
		for len(queue) > 0 {
			start := len(s.joined)
			for len(queue) > 0 && (len(s.joined) == start || len(s.joined)-start+len(queue[0]) <= topology.MaxRecordBytes) {
				s.joined, queue = append(s.joined, queue[0]...), queue[1:]
			}
			s.records = append(s.records, kafka.Record{Topic: to.Topic, Partition: to.Partition, Value: s.joined[start:]})
		}
	}
}
