package topology

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"

	"aggsvc/column"
	"aggsvc/internal/room"
)

// ErrState wraps every failure to read a task's State.
var ErrState = errors.New("cannot read the local state")

func stateError(cause error) error { return fmt.Errorf("%w: %w", ErrState, cause) }

// shelf keeps a stage task's piles. After a failure it reads nothing, and
// err says why; the task then commits nothing.
type shelf struct {
	state  State
	err    error
	serial uint64 // of the next record
	stored int    // bytes in all piles
	reads  int64
	// savedLittle says that the last pile to be replaced hardly shrank.
	savedLittle bool

	grown      []*pile // those with a tail
	unsaved    int     // bytes in tails
	deleted    [][]byte
	committing []*pile
	sealed     [][]byte // their former tails
	key        []byte
}

func (s *shelf) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// add appends a block to a pile, which it makes if the bucket lacks it.
func (s *shelf) add(b *bucket, id pileID, content *block) {
	s.grow(b.open(id), content.appendAsCell)
}

// addCell is as add, for bytes that are already encoded.
func (s *shelf) addCell(b *bucket, id pileID, cell []byte) {
	s.grow(b.open(id), func(tail []byte) []byte { return column.AppendCell(tail, cell) })
}

func (s *shelf) grow(p *pile, appendTo func([]byte) []byte) {
	before := len(p.tail)
	if before == 0 {
		s.grown = append(s.grown, p)
	}
	p.tail = appendTo(p.tail)
	s.resize(p, len(p.tail)-before)
	s.unsaved += len(p.tail) - before
}

func (s *shelf) resize(p *pile, by int) {
	p.size += by
	p.bucket.size += by
	s.stored += by
}

// empty deletes a pile's contents, and leaves it in its bucket.
func (s *shelf) empty(p *pile) {
	for _, record := range p.records {
		s.deleted = append(s.deleted, appendRecordKey(nil, p, record.serial))
	}
	s.resize(p, -p.size)
	s.unsaved -= len(p.tail)
	room.Return(p.tail)
	p.records, p.tail = nil, nil
}

// replace makes a block, which holds all that the pile did, its only one.
func (s *shelf) replace(p *pile, content *block) {
	s.savedLittle = content.size() > p.size*2/3
	s.empty(p)
	s.grow(p, content.appendAsCell)
	p.settled = p.size
}

// rewrite stores a pile's bytes again, in as few records as they need.
func (s *shelf) rewrite(p *pile) {
	var whole []byte
	for len(whole) < p.size && s.err == nil {
		whole = s.load(whole, p, len(whole))
	}
	s.empty(p)
	s.grow(p, func([]byte) []byte { return whole })
}

// dropIf deletes the piles of a bucket that are not needed any more.
func (s *shelf) dropIf(b *bucket, spent func(*pile) bool) {
	b.piles = slices.DeleteFunc(b.piles, func(p *pile) bool {
		if !spent(p) {
			return false
		}
		s.empty(p)
		return true
	})
}

func (s *shelf) drop(p *pile) { s.dropIf(p.bucket, func(other *pile) bool { return other == p }) }

// cells gives a pile's cells from an offset on, each with the offset after it. A cell is valid during its turn.
func (s *shelf) cells(p *pile, from int) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		var buffer []byte
		defer func() { room.Return(buffer) }()
		for loaded := from; loaded < p.size && s.err == nil; {
			held := len(buffer)
			buffer = s.load(buffer, p, loaded)
			loaded += len(buffer) - held
			rest := buffer
			for {
				size, n := binary.Uvarint(rest)
				if n <= 0 || uint64(len(rest)-n) < size {
					break
				}
				cell := rest[n : n+int(size)]
				if rest = rest[n+int(size):]; !yield(cell, loaded-len(rest)) {
					return
				}
			}
			if len(rest) < len(buffer) {
				buffer = append(buffer[:0], rest...)
			}
		}
		if len(buffer) > 0 {
			s.fail(stateError(fmt.Errorf("%w: a pile ends within a block", column.ErrCorrupt)))
		}
	}
}

// blocks is as cells, for a pile of blocks with that many columns; any number, if it is 0.
func (s *shelf) blocks(p *pile, from, columns int) iter.Seq2[*block, int] {
	return func(yield func(*block, int) bool) {
		var b block
		for cell, end := range s.cells(p, from) {
			err := b.decode(cell)
			if err == nil && columns > 0 && len(b.columns) != columns {
				err = errColumns(len(b.columns), columns)
			}
			if err != nil {
				s.fail(stateError(err))
				return
			}
			if !yield(&b, end) {
				return
			}
		}
	}
}

// load appends a pile's bytes from an offset to the end of the record that holds it. It may trade dst for a larger buffer.
func (s *shelf) load(dst []byte, p *pile, from int) []byte {
	i := sort.Search(len(p.records), func(i int) bool { return p.records[i].end > from })
	if i == len(p.records) {
		return append(room.Trade(dst, p.size-from), p.tail[len(p.tail)-(p.size-from):]...)
	}
	record := p.records[i]
	wanted := record.end - from
	dst = room.Trade(dst, wanted)
	if record.data != nil {
		return append(dst, record.data[len(record.data)-wanted:]...)
	}
	s.reads++
	s.key = appendRecordKey(s.key[:0], p, record.serial)
	loaded, err := s.state.Get(dst, s.key)
	if err == nil && len(loaded)-len(dst) < wanted {
		err = column.ErrCorrupt
	}
	if err != nil {
		s.fail(stateError(err))
		return dst
	}
	if len(loaded)-len(dst) == wanted {
		return loaded
	}
	return append(loaded[:len(dst)], loaded[len(loaded)-wanted:]...)
}

// seal turns the tails into records, and returns the changes since the last call.
func (s *shelf) seal() []Change {
	var changes []Change
	for _, key := range s.deleted {
		changes = append(changes, Change{Key: key})
	}
	for _, p := range s.grown {
		end := p.size - len(p.tail)
		for data := range slices.Chunk(p.tail, maxFragmentBytes) {
			end += len(data)
			p.records = append(p.records, storedRecord{serial: s.serial, end: end, data: data})
			changes = append(changes, Change{Key: appendRecordKey(nil, p, s.serial), Value: data})
			s.serial++
		}
		s.sealed, p.tail = append(s.sealed, p.tail), nil
	}
	s.committing, s.grown, s.deleted, s.unsaved = s.grown, nil, nil, 0
	return changes
}

// committed frees the records that the State now holds.
func (s *shelf) committed() {
	for _, p := range s.committing {
		for i := len(p.records) - 1; i >= 0 && p.records[i].data != nil; i-- {
			p.records[i].data = nil
		}
	}
	for _, tail := range s.sealed {
		room.Return(tail)
	}
	s.committing, s.sealed = nil, nil
}
