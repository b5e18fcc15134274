package changelog

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"aggsvc/topology"
)

const testMemory = 4 << 20

var noon = time.UnixMilli(1_700_000_000_000)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// history is a changelog whose offsets are its positions.
type history []topology.Record

func newHistory(length, valueBytes int) history {
	random, h := rand.New(rand.NewPCG(1, 2)), make(history, length)
	for i := range h {
		h[i] = topology.Record{Offset: int64(i), Key: fmt.Append(nil, "k", random.IntN(length/3))}
		if random.IntN(4) > 0 {
			h[i].Value = bytes.Repeat([]byte{byte(i)}, random.IntN(valueBytes))
		}
	}
	return h
}

func (h history) log() Log {
	return Log{ID: ID{"log", 3}, TopicID: [16]byte{1}, End: int64(len(h)), At: noon, Retention: 24 * time.Hour}
}

func (h history) state() map[string]string {
	state := map[string]string{}
	for _, record := range h {
		state[string(record.Key)] = string(record.Value)
		if record.Value == nil {
			delete(state, string(record.Key))
		}
	}
	return state
}

// reader gives ten records at a time, and fails if the history ends before the log.
func (h history) reader(log Log) Reader {
	return func(from int64, visit func([]topology.Record) error) error {
		for records := range slices.Chunk(h[from:], 10) {
			if err := visit(records); err != nil {
				return err
			}
		}
		if int64(len(h)) < log.End {
			return io.ErrUnexpectedEOF
		}
		return nil
	}
}

// restore restores log from h, which may be shorter, and returns where it began.
func restore(store *Store, log Log, h history) (*Replica, int64, error) {
	replica, _, err := store.Prepare(log)
	if err != nil {
		return nil, 0, err
	}
	from := replica.Checkpoint().Offset
	return replica, from, replica.Restore(log, h.reader(log), func(int64, int) {})
}

func contents(replica *Replica) (state map[string]string, err error) {
	state = map[string]string{}
	scanErr := replica.Scan(func(key []byte, size int) {
		value, getErr := replica.Get(nil, key)
		if err = errors.Join(err, getErr); getErr == nil && len(value) != size {
			err = fmt.Errorf("key %s has %d bytes, and Scan says %d", key, len(value), size)
		}
		state[string(key)] = string(value)
	})
	return state, errors.Join(err, scanErr)
}

func TestRestoreResumes(t *testing.T) {
	dir, h := t.TempDir(), newHistory(900, 8000)
	store := must(Open(dir, testMemory))
	if _, _, err := restore(store, h.log(), h[:400]); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("the restore was not interrupted: %v", err)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	store = must(Open(dir, testMemory))
	defer store.Close()
	replica, from, err := restore(store, h.log(), h)
	if err != nil || from != 400 || !maps.Equal(must(contents(replica)), h.state()) {
		t.Fatalf("resumed at %d, want 400 and the log's state: %v", from, err)
	}
	if _, err := replica.Get(nil, []byte("absent")); !errors.Is(err, ErrUntrusted) {
		t.Errorf("a missing key gave %v", err)
	}
}

func TestCrashLeavesAPrefix(t *testing.T) {
	disk, h := vfs.NewCrashableMem(), newHistory(3000, 8000)
	store := must(open(disk, "db", testMemory))
	defer store.Close()
	partial := 0
	for end := 300; end <= len(h); end += 300 {
		if _, _, err := restore(store, h[:end].log(), h[:end]); err != nil {
			t.Fatal(err)
		}
		crashed := must(open(disk.CrashClone(vfs.CrashCloneCfg{}), "db", testMemory))
		replica, _, _ := crashed.Prepare(h.log())
		offset := replica.Checkpoint().Offset
		if !maps.Equal(must(contents(replica)), h[:offset].state()) {
			t.Fatalf("after a crash at %d the replica is not the log up to its checkpoint, %d", end, offset)
		}
		if offset > 0 && offset < int64(end) {
			partial++
		}
		crashed.Discard()
	}
	if partial == 0 {
		t.Fatal("no crash lost a part of the state")
	}
}

func TestUntrustedReplicasAreDropped(t *testing.T) {
	h := newHistory(90, 20)
	for name, c := range map[string]struct {
		change  func(*Log)
		dropped string
	}{
		"behind":           {func(l *Log) { l.End, l.At = 500, noon.Add(11*time.Hour) }, ""},
		"old but complete": {func(l *Log) { l.End, l.At = 91, noon.Add(1000*time.Hour) }, ""},
		"old":              {func(l *Log) { l.End, l.At = 500, noon.Add(13*time.Hour) }, "so old"},
		"recreated":        {func(l *Log) { l.TopicID[0]++ }, "earlier topic"},
		"ahead":            {func(l *Log) { l.End = 89 }, "ahead"},
		"cut off":          {func(l *Log) { l.Start, l.End = 95, 99 }, "reaches back"},
	} {
		store, log, other := must(open(vfs.NewMem(), "db", testMemory)), h.log(), h.log()
		other.Partition++
		_, _, _ = restore(store, log, h)
		neighbour, _, _ := restore(store, other, h)
		c.change(&log)
		replica, dropped, err := store.Prepare(log)
		want, offset := h.state(), int64(90)
		if c.dropped != "" {
			want, offset = nil, log.Start
		}
		if err != nil || !strings.Contains(dropped, c.dropped) || replica.Checkpoint().Offset != offset || !maps.Equal(must(contents(replica)), want) {
			t.Errorf("%s: dropped %q at %+v: %v", name, dropped, replica.Checkpoint(), err)
		}
		if !maps.Equal(must(contents(neighbour)), h.state()) {
			t.Errorf("%s: another replica changed", name)
		}
		store.Discard()
	}
}

func TestCorruptFilesAreNoticed(t *testing.T) {
	h := newHistory(300, 8000)
	for _, pattern := range []string{"*.sst", "*.blob", "MANIFEST-*"} {
		dir := t.TempDir()
		store := must(Open(dir, testMemory))
		_, _, err := restore(store, h.log(), h)
		if err := errors.Join(err, store.Close()); err != nil {
			t.Fatal(err)
		}
		files := must(filepath.Glob(filepath.Join(dir, pattern)))
		if len(files) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, file := range files {
			b := must(os.ReadFile(file))
			for i := 20; i < len(b); i += 500 {
				b[i] ^= 0xff
			}
			must(0, os.WriteFile(file, b, 0o600))
		}
		var state map[string]string
		if store, err = Open(dir, testMemory); err == nil {
			var replica *Replica
			if replica, _, err = restore(store, h.log(), h); err == nil {
				state, err = contents(replica)
			}
			store.Discard()
		}
		if !errors.Is(err, ErrUntrusted) && !maps.Equal(state, h.state()) {
			t.Errorf("%s: wrong state, with error %v", pattern, err)
		}
	}
}

func TestFullDiskFails(t *testing.T) {
	for _, file := range []string{".sst", ".blob", "MANIFEST"} {
		var full atomic.Bool
		disk := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if full.Load() && op.Kind == errorfs.OpFileWrite && strings.Contains(op.Path, file) {
				return syscall.ENOSPC
			}
			return nil
		}))
		store, h := must(open(disk, "db", testMemory)), newHistory(6000, 8000)
		full.Store(true)
		_, _, err := restore(store, h.log(), h)
		if err == nil || errors.Is(err, ErrUntrusted) || !strings.Contains(err.Error(), "no space left") {
			t.Errorf("%s: got %v", file, err)
		}
		full.Store(false)
	}
}

func TestCheckpointFormat(t *testing.T) {
	const golden = "01" + "00000007" + "ab000000000000000000000000000000" + "0000000000000102" + "0000018bcfe56800"
	want, id := Checkpoint{TopicID: [16]byte{0xab}, Offset: 258, Current: noon}, ID{"log", 3}
	b := want.encode(7)
	replica := must(decodeReplica(checkpointKey(id), b))
	if hex.EncodeToString(b) != golden || string(checkpointKey(id)) != "c\x00\x00\x00\x03log" || replica.checkpoint != want || replica.id != id {
		t.Errorf("got %x, read as %+v", b, replica)
	}
	b[0]++
	if _, err := decodeReplica(checkpointKey(id), b); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("a newer version gave %v", err)
	}
}

func BenchmarkRestore(b *testing.B) {
	h, size := newHistory(3000, 128<<10), 0
	for _, record := range h {
		size += len(record.Value)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		store := must(Open(b.TempDir(), 80<<20))
		_, _, err := restore(store, h.log(), h)
		if err := errors.Join(err, store.Close()); err != nil {
			b.Fatal(err)
		}
	}
}

// Pebble stops for good at such a failure, and keeps the folder locked, so opening it again would only hide the cause.
func TestADiskThatFillsWhileOpeningIsNamed(t *testing.T) {
	_, err := open(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite && strings.Contains(op.Path, "MANIFEST") {
			return syscall.ENOSPC
		}
		return nil
	})), "db", testMemory)
	if err == nil || errors.Is(err, ErrUntrusted) || !strings.Contains(err.Error(), "no space left") {
		t.Errorf("got %v", err)
	}
}
