package serde

import (
	"encoding/binary"
	"errors"
	"fmt"

	"aggsvc/column"
	"aggsvc/serde/internal/cell"
)

// FrameSize is the size of the frame that a registry's serializers put before a record of JSON or Avro:
//
//	0, then the schema's id in 4 bytes, big-endian
//	for Protobuf, a count and that many message indexes, as zigzag varints; a count of 0 means [0]
const FrameSize = 5

// maxDecodersKept bounds the schemas that one decoder stays ready for.
const maxDecodersKept = 256

// IsFramed reports whether a record starts as the registry's serializers start one.
func IsFramed(data []byte) bool { return len(data) >= FrameSize && data[0] == 0 }

func schemaID(frame []byte) int { return int(int32(binary.BigEndian.Uint32(frame[1:]))) }

func appendFrame(dst []byte, id int) []byte {
	return binary.BigEndian.AppendUint32(append(dst, 0), uint32(id))
}

// cutFrame returns the frame that a record starts with, and appends its message indexes.
func cutFrame(format Format, data []byte, indexes []int) ([]byte, []int, error) {
	if !IsFramed(data) {
		return nil, nil, fmt.Errorf("the record does not start with a schema registry's frame: it is %s; "+
			"for plain %s set schema_file, or else correct the format", cell.Quote(data), format)
	}
	if format != Protobuf {
		return data[:FrameSize], nil, nil
	}
	r := column.NewReader(data[FrameSize:])
	count := r.Varint()
	if count == 0 {
		indexes = append(indexes, 0)
	}
	for range min(count, MaxDepth) {
		indexes = append(indexes, int(r.Varint()))
	}
	if r.Err() != nil || count < 0 || count > MaxDepth {
		return nil, nil, errors.New("the record's frame has no valid Protobuf message indexes; correct the format, or the producer's serializer")
	}
	return data[:len(data)-r.Len()], indexes, nil
}

// framedDecoder hands each record to the decoder of the schema that its frame names.
type framedDecoder struct {
	resolver  *resolver
	decoders  map[string]Decoder // by frame
	last      Decoder
	lastFrame []byte
}

func (d *framedDecoder) Decode(data []byte, into []*column.Vector) error {
	if !d.hasLastFrame(data) {
		if err := d.switchSchema(data); err != nil {
			return err
		}
	}
	return d.last.Decode(data[len(d.lastFrame):], into)
}

// hasLastFrame is bytes.HasPrefix without the call.
func (d *framedDecoder) hasLastFrame(data []byte) bool {
	last := d.lastFrame
	same := len(last) >= FrameSize && len(data) >= len(last) && [FrameSize]byte(data) == [FrameSize]byte(last)
	for i := FrameSize; same && i < len(last); i++ {
		same = data[i] == last[i]
	}
	return same
}

func (d *framedDecoder) switchSchema(data []byte) error {
	frame, _, err := cutFrame(d.resolver.format, data, make([]int, 0, 8))
	if err != nil {
		return err
	}
	decoder := d.decoders[string(frame)]
	if decoder == nil {
		p, err := d.resolver.plan(string(frame))
		if err != nil {
			return err
		}
		if len(d.decoders) == maxDecodersKept {
			clear(d.decoders)
		}
		decoder = p.newDecoder()
		d.decoders[string(frame)] = decoder
	}
	d.last, d.lastFrame = decoder, append(d.lastFrame[:0], frame...)
	return nil
}
