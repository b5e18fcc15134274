package topology

import (
	"encoding/binary"

	"aggsvc/column"
	"aggsvc/internal/room"
	"aggsvc/windows"
)

const (
	frameVersion = 1
	// maxFragmentBytes leaves room for a frame's header, or a stored record's key.
	maxFragmentBytes = MaxRecordBytes - 64
)

// frame carries a message, or a fragment of a large one, from one task to
// another. A repartition record is one or more frames:
//
//	version | uvarints: query epoch, input, partition | more | cell(fragment)
//
// more is 1 on every fragment but a message's last. A message is:
//
//	varints: watermark, floor, ended | uvarint partitions |
//	any number of: pile kind | varints: slice, first | cell(block)
type frame struct {
	epoch    int64
	sender   Sender
	more     bool
	fragment []byte
}

// encode returns the frame, in a borrowed buffer, with a fragment that is given in two pieces.
func (f frame) encode(lead, rest []byte) []byte {
	dst := append(room.Borrow(MaxRecordBytes-maxFragmentBytes+len(lead)+len(rest)), frameVersion)
	for _, n := range []int{int(f.epoch), f.sender.Input, f.sender.Partition} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	dst = binary.AppendUvarint(append(dst, flag(f.more)), uint64(len(lead)+len(rest)))
	return append(append(dst, lead...), rest...)
}

func readFrame(r *column.Reader) (frame, error) {
	if err := checkVersion("a frame", r, frameVersion); err != nil {
		return frame{}, err
	}
	f := frame{epoch: int64(r.Uvarint()), sender: Sender{readSmall(r), readSmall(r)}, more: r.Byte() != 0, fragment: r.Cell()}
	return f, r.Err()
}

// marks say where a sender stands, once the blocks of the same message are in.
type marks struct {
	watermark int64
	// floor is the latest time of any row that the query missed because it was added later.
	floor int64
	ended int64 // the last bounded run that the sender has finished
	// partitions is how many senders the input has. Only partition 0's counts.
	partitions int
}

func (m marks) appendTo(dst []byte) []byte {
	return binary.AppendUvarint(appendVarints(dst, m.watermark, m.floor, m.ended), uint64(m.partitions))
}

func readMarks(r *column.Reader) marks {
	return marks{watermark: readWatermark(r), floor: readTime(r), ended: r.Varint(), partitions: readSmall(r)}
}

func (id pileID) appendTo(dst []byte) []byte {
	return appendVarints(append(dst, byte(id.kind)), id.slice, id.first)
}

func readPileID(r *column.Reader) pileID {
	id := pileID{kind: pileKind(r.Byte()), slice: r.Varint(), first: r.Varint()}
	if min(id.slice, id.first) < 2*windows.MinTime || max(id.slice, id.first) > 2*windows.MaxTime {
		r.Fail()
	}
	return id
}
