package topology

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"aggsvc/column"
)

// pileKind says what a pile's blocks are. The values are a stored format.
type pileKind uint8

const (
	slicePile     pileKind = iota // a slice's partials, for the windows from first on
	correctedPile                 // keys that a slicePile got after its first window fired
	changedPile                   // keys that a slicePile got since the last early firing
	logPile                       // partials of groups or sessions, in the order applied
	stragglerPile                 // rows of sessions that wait for their turn
	leftPile                      // a join's rows that take effect from slice on
	rightPile
	fragmentPile // the start of a large message from input slice, partition first
)

// pileID names a pile within its bucket.
type pileID struct {
	kind         pileKind
	slice, first int64
}

func (id pileID) compare(other pileID) int {
	return cmp.Or(cmp.Compare(id.kind, other.kind), cmp.Compare(id.slice, other.slice), cmp.Compare(id.first, other.first))
}

func bySlice(p *pile, slice int64) int { return cmp.Compare(p.slice, slice) }

// pile is a sequence of cells, each a block, that only grows until it is dropped.
// Each commit stores what it gained as new records, cut wherever they are full.
type pile struct {
	pileID
	bucket  *bucket
	records []storedRecord
	tail    []byte // not yet in a record
	size    int
	// settled is the size that the pile had when it was last consolidated.
	settled int
	// last, for a slicePile, is the end of the last window that holds it.
	last int64
}

type storedRecord struct {
	serial uint64
	end    int    // in the pile
	data   []byte // until it has committed
}

// A record's key is, with numbers big-endian:
//
//	version | bucket prefix (2) | bucket depth | pile kind | slice (8) | first (8) | serial (8)
//
// Keys therefore sort by pile, and within one in the order written.
const (
	stateVersion   = 1
	recordKeyBytes = 29
)

func appendRecordKey(dst []byte, p *pile, serial uint64) []byte {
	dst = binary.BigEndian.AppendUint16(append(dst, stateVersion), uint16(p.bucket.prefix))
	dst = append(dst, byte(p.bucket.depth), byte(p.kind))
	dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(p.slice)), uint64(p.first))
	return binary.BigEndian.AppendUint64(dst, serial)
}

// index adds a stored record to its pile, in the bucket that bucketAt finds.
func (s *shelf) index(key []byte, size int, bucketAt func(prefix, depth int) *bucket) error {
	if len(key) != recordKeyBytes {
		return column.ErrCorrupt
	}
	b := bucketAt(int(binary.BigEndian.Uint16(key[1:])), int(key[3]))
	if b == nil {
		return fmt.Errorf("%w: a record belongs to no bucket", column.ErrCorrupt)
	}
	p := b.open(pileID{pileKind(key[4]), int64(binary.BigEndian.Uint64(key[5:])), int64(binary.BigEndian.Uint64(key[13:]))})
	s.resize(p, size)
	p.settled = p.size / 2
	p.records = append(p.records, storedRecord{serial: binary.BigEndian.Uint64(key[21:]), end: p.size})
	return nil
}

func (p *pile) isFragmented() bool { return len(p.records) > maxSmallRecords+p.size/worthyRecordBytes }
