// Package keytable numbers byte strings in order of first sight, by open addressing.
//
// Invariants:
//  1. Ids are dense and follow insertion order, whatever the hash seed, so
//     walking a table is deterministic (TestAgreesWithMap).
//  2. InternAll gives the ids that Intern would, one key at a time (TestInternAllAgreesWithIntern).
//  3. A table that is reset fills again without allocating (TestResetKeepsMemory).
//
// A Go map was rejected: it holds a pointer for each key, which the garbage collector would follow.
package keytable

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"

	"aggsvc/internal/room"
)

const (
	inlineBytes = 8
	minSlots    = 16
	// cachedSlots is the size up to which a table is taken to be in the processor's cache.
	cachedSlots     = 1 << 13
	fetchedTogether = 64
)

var (
	seed     = maphash.MakeSeed()
	wordSeed = maphash.String(seed, "word")
)

// entry holds a short key itself, and a longer one's place in the arena.
type entry struct {
	word  [inlineBytes]byte
	scope int32
	size  uint32
}

// Table maps (scope, key) to an id. The scope lets one table serve many slices
// or groups. The zero value is an empty table.
type Table struct {
	slots   []uint64 // the hash's high half, then id+1; 0 is free
	entries []entry
	arena   []byte
}

// Len returns the number of ids.
func (t *Table) Len() int { return len(t.entries) }

// Size returns the bytes that the table holds.
func (t *Table) Size() int {
	return 8*cap(t.slots) + int(unsafe.Sizeof(entry{}))*cap(t.entries) + cap(t.arena)
}

// Reset forgets every key and keeps the memory.
func (t *Table) Reset() {
	if len(t.slots) > 16*max(len(t.entries), minSlots) {
		t.slots = t.slots[:len(t.slots)/4] // or one burst would make every later reset slow
	}
	clear(t.slots)
	t.entries, t.arena = t.entries[:0], t.arena[:0]
}

// Key returns the key of an id. It is valid until the table next changes.
func (t *Table) Key(id int32) []byte {
	e := &t.entries[id]
	if e.size <= inlineBytes {
		return e.word[:e.size]
	}
	start := binary.LittleEndian.Uint64(e.word[:])
	return t.arena[start : start+uint64(e.size)]
}

// Scope returns the scope of an id.
func (t *Table) Scope(id int32) int32 { return t.entries[id].scope }

// Find returns the id of a key, or -1. It may run beside other calls of Find.
func (t *Table) Find(scope int32, key []byte) int32 {
	if len(t.slots) == 0 {
		return -1
	}
	word, tag := hash(scope, key)
	return t.probe(scope, key, word, tag, false)
}

// Intern returns the id of a key. A new key is copied, and gets the id Len().
func (t *Table) Intern(scope int32, key []byte) int32 {
	if 2*len(t.entries) >= len(t.slots) {
		t.grow()
	}
	word, tag := hash(scope, key)
	return t.probe(scope, key, word, tag, true)
}

// Lookup is one key of a call of InternAll, which sets its ID.
type Lookup struct {
	Key       []byte
	Scope, ID int32
	word, tag uint64
}

// InternAll interns keys in order, and sets their IDs. A negative scope skips its key, which gets -1.
func (t *Table) InternAll(lookups []Lookup) {
	for group := range slices.Chunk(lookups, fetchedTogether) {
		for 2*(len(t.entries)+len(group)) > len(t.slots) {
			t.grow()
		}
		for i := range group {
			l := &group[i]
			l.word, l.tag = hash(l.Scope, l.Key)
		}
		if len(t.slots) > cachedSlots {
			t.fetch(group)
		}
		for i := range group {
			if l := &group[i]; l.Scope < 0 {
				l.ID = -1
			} else {
				l.ID = t.probe(l.Scope, l.Key, l.word, l.tag, true)
			}
		}
	}
}

// fetch reads the slots and entries that lookups will need, so that the cache misses overlap.
func (t *Table) fetch(lookups []Lookup) {
	mask, entries := uint64(len(t.slots)-1), t.entries[:cap(t.entries)]
	for i := range lookups {
		lookups[i].ID = int32(t.slots[lookups[i].tag&mask])
	}
	for i := range lookups {
		lookups[i].ID = entries[max(lookups[i].ID-1, 0)].scope
	}
}

func hash(scope int32, key []byte) (word, tag uint64) {
	size := uint32(len(key))
	if size <= inlineBytes {
		word = pack(key)
	} else {
		word = maphash.Bytes(seed, key)
	}
	hi, lo := bits.Mul64(word^wordSeed, (uint64(scope)<<8|uint64(size))*0x9e3779b97f4a7c15^0xe7037ed1a0b428db)
	return word, (hi ^ lo) * 0xd6e8feb86659fd93 >> 32
}

func (t *Table) probe(scope int32, key []byte, word, tag uint64, insert bool) int32 {
	size := uint32(len(key))
	mask := uint64(len(t.slots) - 1)
	for at := tag & mask; ; at = (at + 1) & mask {
		slot := t.slots[at]
		if slot == 0 {
			if !insert {
				return -1
			}
			if size > inlineBytes {
				word = uint64(len(t.arena))
				t.arena = append(room.For(t.arena, len(key)), key...)
			}
			t.entries = append(t.entries, entry{scope: scope, size: size})
			binary.LittleEndian.PutUint64(t.entries[len(t.entries)-1].word[:], word)
			t.slots[at] = tag<<32 | uint64(len(t.entries))
			return int32(len(t.entries) - 1)
		}
		if slot>>32 != tag {
			continue
		}
		id := int32(uint32(slot) - 1)
		e := &t.entries[id]
		if e.scope != scope || e.size != size {
			continue
		}
		held := binary.LittleEndian.Uint64(e.word[:])
		if size <= inlineBytes && held == word || size > inlineBytes && bytes.Equal(t.arena[held:held+uint64(size)], key) {
			return id
		}
	}
}

// pack returns up to eight bytes as a little-endian word.
func pack(key []byte) uint64 {
	switch n := uint(len(key)); {
	case n >= 4:
		return uint64(binary.LittleEndian.Uint32(key)) | uint64(binary.LittleEndian.Uint32(key[n-4:]))<<(8*(n-4))
	case n > 0:
		return uint64(key[0]) | uint64(key[n/2])<<(8*(n/2)) | uint64(key[n-1])<<(8*(n-1))
	}
	return 0
}

func (t *Table) grow() {
	old := t.slots
	t.slots = make([]uint64, max(minSlots, 2*len(old)))
	t.entries = room.For(t.entries, len(t.slots)/2-len(t.entries))
	mask := uint64(len(t.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> 32 & mask
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = slot
	}
}
