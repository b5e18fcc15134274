package topology

import (
	"encoding/binary"
	"math"

	"aggsvc/column"
)

// headerKey is the key of the one record that a stage task rewrites.
var headerKey = []byte{stateVersion}

// position is how far a stage task has got.
type position struct {
	// done is the watermark up to which every bucket has fired.
	done int64
	// floor is as in marks, for the rows that the task gives.
	floor int64
	// nextTick is when early firing or expiry is next due, by the wall clock.
	nextTick int64
	// sweeping says that a sweep is under way. The task takes no input until
	// it ends, so the senders' marks still give its target.
	sweeping bool
	// tick is the wall clock at the sweep's start if it fires early or expires keys; else 0.
	tick int64
	// bucket is the position of the one that the sweep is at. Those before it are done.
	bucket int
	cursor cursor
}

// cursor is how far an operator has got with one bucket. The zero value is the start.
type cursor struct {
	timing timing
	window int64
	step   int64
}

// encodeHeader returns the header record:
//
//	version | varints: epoch, serial, done, floor, next tick, tick, bucket,
//	cursor window, cursor step, senders' floor | sweeping | cursor timing |
//	uvarint inputs; for each: counted | uvarint senders; for each: varints watermark, ended |
//	uvarint buckets; for each: depth | uvarint applied
func (t *stageTask) encodeHeader() []byte {
	p := &t.position
	b := appendVarints([]byte{stateVersion}, t.epoch, int64(t.shelf.serial), p.done, p.floor, p.nextTick, p.tick,
		int64(p.bucket), p.cursor.window, p.cursor.step, t.senders.floor)
	b = binary.AppendUvarint(append(b, flag(p.sweeping), byte(p.cursor.timing)), uint64(len(t.senders.inputs)))
	for _, input := range t.senders.inputs {
		b = binary.AppendUvarint(append(b, flag(input.counted)), uint64(len(input.partitions)))
		for _, m := range input.partitions {
			b = appendVarints(b, m.watermark, m.ended)
		}
	}
	b = binary.AppendUvarint(b, uint64(len(t.directory.buckets)))
	for _, bucket := range t.directory.buckets {
		b = binary.AppendUvarint(append(b, byte(bucket.depth)), uint64(bucket.applied))
	}
	return b
}

// decodeHeader takes the task's position from a header, unless that is of an earlier epoch.
func (t *stageTask) decodeHeader(data []byte) (current bool, err error) {
	r := column.NewReader(data)
	if err := checkVersion("the changelog", &r, stateVersion); err != nil {
		return false, err
	}
	epoch := r.Varint()
	t.shelf.serial = uint64(r.Varint())
	if epoch > t.epoch {
		return false, errNewerEpoch(t.stage)
	}
	if epoch < t.epoch {
		return false, r.Err()
	}
	p := &t.position
	p.done, p.floor, p.nextTick, p.tick, p.bucket = readWatermark(&r), readTime(&r), readTime(&r), readTime(&r), int(r.Varint())
	p.cursor.window, p.cursor.step, t.senders.floor = readTime(&r), r.Varint(), readTime(&r)
	p.sweeping, p.cursor.timing = r.Byte() != 0, timing(r.Byte())
	if r.Count() != len(t.senders.inputs) {
		r.Fail()
	}
	for i := range t.senders.inputs {
		input := &t.senders.inputs[i]
		input.counted = r.Byte() != 0
		for range r.Count() {
			input.partitions = append(input.partitions, senderMarks{watermark: readWatermark(&r), ended: r.Varint()})
		}
	}
	t.directory.buckets = readBuckets(&r)
	if p.bucket < 0 || p.bucket > len(t.directory.buckets) || p.cursor.timing > early || p.cursor.step < 0 {
		r.Fail()
	}
	return true, r.Err()
}

// readBuckets reads buckets, which must cover every prefix once.
func readBuckets(r *column.Reader) (buckets []*bucket) {
	prefix := 0
	for range r.Count() {
		depth := int(r.Byte())
		if depth > maxBucketDepth {
			break
		}
		b := newBucket(prefix, depth)
		b.applied = int(r.Uvarint() & math.MaxInt)
		buckets, prefix = append(buckets, b), prefix+1<<(maxBucketDepth-depth)
	}
	if prefix != 1<<maxBucketDepth {
		r.Fail()
	}
	return buckets
}
