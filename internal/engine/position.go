package engine

import (
	"encoding/binary"
	"fmt"

	"aggsvc/column"
	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// positionKey holds, in each changelog partition, a copy of its task's offset. A group's offsets expire, and
// without this one the task could not tell which frames its state has merged.
//
//	version | id of the repartition topic, 16 bytes | varint offset | the offset's metadata
const (
	positionKey     = "aggsvc-position"
	positionVersion = 1
)

func encodePosition(topicID kafka.TopicID, commit kafka.Committed) []byte {
	b := append([]byte{positionVersion}, topicID[:]...)
	return append(binary.AppendVarint(b, commit.Offset), commit.Metadata...)
}

func decodePosition(b []byte) (topicID kafka.TopicID, commit kafka.Committed, err error) {
	const head = 1 + len(topicID)
	if len(b) > 0 && b[0] > positionVersion {
		return topicID, commit, fmt.Errorf("a changelog's position has format version %d, and this aggsvc reads up to %d; "+
			"run the newer aggsvc that wrote it", b[0], positionVersion)
	}
	offset, n := binary.Varint(b[min(head, len(b)):])
	if n <= 0 {
		return topicID, commit, fmt.Errorf("a changelog's position: %w", column.ErrCorrupt)
	}
	return kafka.TopicID(b[1:head]), kafka.Committed{Offset: offset, Metadata: string(b[head+n:])}, nil
}

// taskState is a replica as its task sees it: without the position.
type taskState struct{ topology.State }

func (s taskState) Scan(visit func(key []byte, size int)) error {
	return s.State.Scan(func(key []byte, size int) {
		if string(key) != positionKey {
			visit(key, size)
		}
	})
}
