package keytable

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestAgreesWithMap(t *testing.T) {
	type scoped struct {
		scope int32
		key   string
	}
	random := rand.New(rand.NewPCG(1, 1))
	var table Table
	for _, operations := range []int{0, 10, 50_000, 3, 3, 3, 3, 20_000} {
		ids := map[scoped]int32{}
		for range operations {
			// Few letters, zero among them, make keys that differ only in length or in one byte.
			key := make([]byte, random.IntN(18))
			for i := range key {
				key[i] = byte(random.IntN(2) * 255)
			}
			k := scoped{random.Int32N(4) - 1, string(key)}
			want, known := ids[k]
			if got := table.Find(k.scope, key); known && got != want || !known && got != -1 {
				t.Fatalf("Find(%v) = %d, want %d, %v", k, got, want, known)
			}
			if !known {
				ids[k] = int32(len(ids))
			}
			if got := table.Intern(k.scope, key); got != ids[k] {
				t.Fatalf("Intern(%v) = %d, want %d", k, got, ids[k])
			}
			clear(key) // the table has its own copy
		}
		if table.Len() != len(ids) || table.Size() < 32*len(ids) {
			t.Fatalf("%d ids in %d bytes, want %d ids", table.Len(), table.Size(), len(ids))
		}
		for k, id := range ids {
			if got := (scoped{table.Scope(id), string(table.Key(id))}); got != k {
				t.Fatalf("id %d is %v, want %v", id, got, k)
			}
		}
		table.Reset()
	}
}

func TestInternAllAgreesWithIntern(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var together, apart Table
	for len(together.slots) <= 4*cachedSlots {
		lookups := make([]Lookup, random.IntN(3*fetchedTogether))
		for i := range lookups {
			key := binary.LittleEndian.AppendUint16(make([]byte, 12*random.IntN(2)), uint16(random.IntN(8000)))
			lookups[i] = Lookup{Scope: random.Int32N(3) - 1, Key: key}
		}
		together.InternAll(lookups)
		for _, l := range lookups {
			want := int32(-1)
			if l.Scope >= 0 {
				want = apart.Intern(l.Scope, l.Key)
			}
			if l.ID != want {
				t.Fatalf("%x in scope %d has id %d, want %d", l.Key, l.Scope, l.ID, want)
			}
		}
	}
}

func TestResetKeepsMemory(t *testing.T) {
	var table Table
	key := make([]byte, 12)
	allocations := testing.AllocsPerRun(3, func() {
		table.Reset()
		for i := range uint32(1000) {
			binary.LittleEndian.PutUint32(key, i)
			table.Intern(0, key)
		}
	})
	if allocations != 0 {
		t.Errorf("filling the table again allocates %v times", allocations)
	}
}
