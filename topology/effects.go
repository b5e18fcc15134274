package topology

import (
	"bytes"
	"sync"

	"aggsvc/internal/room"
)

const (
	arenaChunkBytes = 128 << 10
	// outputOverhead is about what an Output costs, beyond its bytes, until it has been produced.
	outputOverhead = 300
)

// arena holds copies of small byte strings until they are all released together.
type arena struct {
	chunks [][]byte
	free   []byte
}

// keep returns a copy of b, which is nil only if b is.
func (a *arena) keep(b []byte) []byte {
	if b == nil {
		return nil
	}
	if len(b) > arenaChunkBytes/4 {
		return bytes.Clone(b)
	}
	if len(b) >= len(a.free) {
		a.free = room.Borrow(arenaChunkBytes)[:arenaChunkBytes]
		a.chunks = append(a.chunks, a.free)
	}
	kept := a.free[:len(b):len(b)]
	a.free = a.free[copy(kept, b):]
	return kept
}

func (a *arena) release() {
	for _, chunk := range a.chunks {
		room.Return(chunk)
	}
	*a = arena{}
}

// outputLists recycles the long lists of records that large windows give.
var outputLists = sync.Pool{New: func() any { return new([]Output) }}

// outbox collects one transaction's effects while the one before it commits.
type outbox struct {
	Effects
	counts  *Counts
	bytes   int
	arena   arena
	flushed struct {
		arena   arena
		outputs []Output
		frames  []Frame
	}
}

// output adds a record, copying its key and value. Its headers must outlive the commit.
func (o *outbox) output(topic string, key, value, headers []byte) {
	if o.Outputs == nil {
		o.Outputs = *outputLists.Get().(*[]Output)
	}
	o.Outputs = append(room.For(o.Outputs, 1), Output{Topic: topic, Key: o.arena.keep(key), Value: o.arena.keep(value), Headers: headers})
	o.bytes += len(key) + len(value) + outputOverhead
}

// frame adds a frame, whose buffer is recycled after the commit.
func (o *outbox) frame(stage *Stage, partition int, frame []byte) {
	o.Frames = append(o.Frames, Frame{Stage: stage, Partition: int32(partition), Bytes: frame})
	o.counts.FrameBytes += int64(len(frame))
}

// take hands over the effects. Their bytes stay valid until committed is called.
func (o *outbox) take(progress Progress) Effects {
	effects := o.Effects
	effects.Progress = progress
	o.flushed.arena, o.flushed.outputs, o.flushed.frames = o.arena, o.Outputs, o.Frames
	o.Effects, o.arena, o.bytes = Effects{}, arena{}, 0
	return effects
}

func (o *outbox) committed() {
	o.flushed.arena.release()
	if outputs := o.flushed.outputs; outputs != nil {
		clear(outputs)
		outputs = outputs[:0]
		outputLists.Put(&outputs)
	}
	for _, frame := range o.flushed.frames {
		room.Return(frame.Bytes)
	}
	o.flushed.outputs, o.flushed.frames = nil, nil
}
