package changelog

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// ErrUntrusted wraps the errors that dropping the store and restoring will cure.
var ErrUntrusted = errors.New("local state cannot be trusted")

// Store holds an instance's replicas. Its methods may be called concurrently, except Close and Discard.
type Store struct {
	dir string
	fs  vfs.FS
	db  *pebble.DB

	mu       sync.Mutex
	replicas map[ID]*Replica
	lastSlot uint32
	unsaved  bool

	failure sync.Once
	failed  chan struct{}
	err     error
}

// Open opens or creates the store in dir, using about memory bytes. If what is there does not open,
// the error wraps ErrUntrusted: call Remove, and open it again.
func Open(dir string, memory int64) (*Store, error) { return open(vfs.Default, dir, memory) }

// Remove deletes a store that is not open.
func Remove(dir string) error { return vfs.Default.RemoveAll(dir) }

func open(fs vfs.FS, dir string, memory int64) (*Store, error) {
	s := &Store{dir: dir, fs: fs, replicas: map[ID]*Replica{}, failed: make(chan struct{})}
	var refused atomic.Bool // else Pebble is stuck, and still holds the folder's lock
	err := s.guard(func() (err error) {
		s.db, err = pebble.Open(dir, s.options(memory))
		refused.Store(err != nil)
		return err
	})
	switch {
	case refused.Load():
		return nil, fmt.Errorf("%w: %w", ErrUntrusted, err)
	case err != nil:
		return nil, err
	}
	if err := s.loadCheckpoints(); err != nil {
		s.Discard()
		return nil, s.fail(err)
	}
	return s, nil
}

// options suit values that are large, already dense, and mostly deleted soon.
func (s *Store) options(memory int64) *pebble.Options {
	options := &pebble.Options{
		FS:                          s.fs,
		DisableWAL:                  true,
		FormatMajorVersion:          pebble.FormatValueSeparation,
		CacheSize:                   memory, // Pebble takes its memtables out of the cache's share
		MemTableSize:                uint64(min(max(memory/4, 1<<20), 64<<20)),
		MemTableStopWritesThreshold: 3,
		L0CompactionThreshold:       8,
		L0StopWritesThreshold:       64,
		MaxOpenFiles:                500,
		Logger:                      fatalLogger{s},
		EventListener: &pebble.EventListener{
			BackgroundError: s.backgroundError,
			DataCorruption:  func(info pebble.DataCorruptionInfo) { _ = s.distrust(info.Details) },
		},
	}
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.Experimental.ValueSeparationPolicy = func() pebble.ValueSeparationPolicy {
		return pebble.ValueSeparationPolicy{
			Enabled: true, MinimumSize: 2 << 10, MaxBlobReferenceDepth: 32,
			RewriteMinimumAge: time.Minute, TargetGarbageRatio: 0.5,
		}
	}
	return options
}

// Failed is closed when the store can no longer be used. Err then says why.
func (s *Store) Failed() <-chan struct{} { return s.failed }

// Err returns why the store has failed, or nil.
func (s *Store) Err() error {
	select {
	case <-s.failed:
		return s.err
	default:
		return nil
	}
}

// fail records the first failure, and returns it.
func (s *Store) fail(cause error) error {
	s.failure.Do(func() {
		switch {
		case errors.Is(cause, ErrUntrusted), errors.Is(cause, errNewerVersion):
			s.err = fmt.Errorf("%s: %w", s.dir, cause)
		case pebble.IsCorruptionError(cause):
			s.err = fmt.Errorf("%s: %w: %w", s.dir, ErrUntrusted, cause)
		case errors.Is(cause, fs.ErrNotExist):
			s.err = fmt.Errorf("local state in %s was deleted while in use: %w; nothing is lost: start again, "+
				"and it is restored from Kafka", s.dir, cause)
		default:
			s.err = fmt.Errorf("local state in %s failed: %w; nothing is lost: free or replace the disk, "+
				"or move runtime.state_dir, and start again", s.dir, cause)
		}
		close(s.failed)
	})
	return s.err
}

func (s *Store) distrust(cause error) error { return s.fail(fmt.Errorf("%w: %w", ErrUntrusted, cause)) }

func (s *Store) backgroundError(err error) {
	_ = s.fail(err)
	time.Sleep(10 * time.Millisecond) // Pebble retries at once, for ever
}

// guard runs a call that Pebble would block for ever on a failed disk, and stops waiting for it then.
func (s *Store) guard(call func() error) error {
	if err := s.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		if err != nil {
			return s.fail(err)
		}
		return nil
	case <-s.failed:
		return s.err
	}
}

// fatalLogger turns Pebble's exit of the process into a failed store.
type fatalLogger struct{ store *Store }

func (fatalLogger) Infof(string, ...any)  {}
func (fatalLogger) Errorf(string, ...any) {}

func (l fatalLogger) Fatalf(format string, args ...any) {
	_ = l.store.fail(fmt.Errorf(format, args...))
	select {} // Pebble must not go on from here
}

// Save starts writing to disk what is only in memory, so that a restart after a crash replays little.
func (s *Store) Save() error {
	if !s.takeUnsaved() {
		return nil
	}
	return s.guard(func() error {
		_, err := s.db.AsyncFlush()
		return err
	})
}

func (s *Store) takeUnsaved() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	unsaved := s.unsaved
	s.unsaved = false
	return unsaved
}

// DiskBytes returns the size of the store's files.
func (s *Store) DiskBytes() int64 {
	var size uint64
	if s.guard(func() error { size = s.db.Metrics().DiskSpaceUsage(); return nil }) != nil {
		return 0
	}
	return int64(size)
}

// Close saves and closes the store. A failed one is abandoned if it does not close promptly.
func (s *Store) Close() error {
	if s.guard(s.db.Flush) == nil {
		return s.guard(s.db.Close)
	}
	s.Discard()
	return s.err
}

// Discard closes the store without saving it.
func (s *Store) Discard() {
	closed := make(chan struct{})
	go func() {
		_ = s.db.Close() // what it holds is given up
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(2 * time.Second):
	}
}
