package kafka

import (
	"slices"
	"time"

	"aggsvc/internal/kafka/batch"
	"aggsvc/internal/wait"
	"aggsvc/topology"
)

// staleAfter is how long a response vouches for the end of a partition.
const staleAfter = 3 * time.Second

// Stream is the committed records of one partition, in order. One goroutine at a time calls it.
type Stream struct {
	fetcher   *Fetcher
	partition TopicPartition
	wake      chan struct{}
	reader    *batch.Reader // the owner's alone
	feed
}

// feed is the side of a stream that the fetcher's goroutines share with its owner, under the fetcher's lock.
type feed struct {
	poller      *poller // nil while the leader is unknown
	topicID     TopicID
	leaderEpoch int32
	absence     absence
	// After a failure a stream rests, for longer each time, so that it cannot keep its leader's other streams spinning.
	failure   error
	rest      time.Duration
	restUntil time.Time

	start      int64 // the first offset fetched; Earliest until that is known
	next       int64 // the offset to fetch
	batchEpoch int32 // of the last batch fetched, or -1
	unverified bool  // the leader has not yet confirmed that it has that batch
	outOfRange bool  // the leader has refused next
	turn       int64 // when it was last served; the least goes first

	queue    []batch.Chunk
	queued   int
	filledAt time.Time
	leftOut  bool // of the last fetch, for being full
	heard    StreamStatus
	heardAt  time.Time
	err      error // follows the queue
}

// StreamStatus is what a stream last heard of its partition.
type StreamStatus struct {
	TopicID       TopicID // zero before the first response
	HighWatermark int64   // -1 before the first response, like LastStable
	LastStable    int64
	// CaughtUp says that Position has reached LastStable, by a response that is at most three seconds old.
	CaughtUp bool
	// HeldBack says that an open transaction hides what lies between LastStable and HighWatermark.
	HeldBack bool
}

// Peek returns the next records, up to about a thousand, without blocking; none when none has arrived. They and their
// bytes are valid until the next Peek or Close. Those not skipped are returned again. An error is final: it is
// an *OutOfRangeError, a *TruncatedError or a *FatalError (ErrNoTopic, ErrRecreated, a missing ACL, a corrupt batch).
func (s *Stream) Peek() ([]topology.Record, error) {
	records, err := s.reader.Peek()
	if err != nil {
		return nil, fatalf("%s: %w", s.partition, err)
	}
	if len(records) > 0 {
		return records, nil
	}
	s.fetcher.mu.Lock()
	defer s.fetcher.mu.Unlock()
	if len(s.queue) > 0 {
		return nil, nil // it has just arrived, and so has a wake-up
	}
	return nil, s.err
}

// Skip moves past the first n records that are left of the last Peek.
func (s *Stream) Skip(n int) { s.reader.Skip(n) }

// Position is the offset to commit: every record before it has been skipped, and no other. Peek and Skip move it,
// also over markers, aborted records and gaps, so call Peek after each wake-up. It is Earliest until that is resolved.
func (s *Stream) Position() int64 { return s.reader.Position() }

// Status is cheap.
func (s *Stream) Status() StreamStatus {
	s.fetcher.mu.Lock()
	defer s.fetcher.mu.Unlock()
	status := s.heard
	status.CaughtUp = s.err == nil && s.Position() >= status.LastStable && !s.isStale()
	status.HeldBack = status.LastStable < status.HighWatermark
	return status
}

// Wake is as the fetcher's, for this stream alone. Both are signalled.
func (s *Stream) Wake() <-chan struct{} { return s.wake }

// Close stops fetching and frees the stream's buffers.
func (s *Stream) Close() {
	s.reader.Release()
	s.fetcher.mu.Lock()
	defer s.fetcher.mu.Unlock()
	delete(s.fetcher.streams, s)
	s.detach()
	s.queue, s.queued = nil, 0
}

// nextChunk is the reader's source.
func (s *Stream) nextChunk() (batch.Chunk, bool) {
	s.fetcher.mu.Lock()
	defer s.fetcher.mu.Unlock()
	s.reader.StartAt(s.start)
	if len(s.queue) == 0 {
		return batch.Chunk{}, false
	}
	chunk := s.queue[0]
	s.queue, s.queued = slices.Delete(s.queue, 0, 1), s.queued-chunk.Len()
	if s.leftOut && !s.isFull() && s.poller != nil {
		s.leftOut = false
		s.poller.interrupt()
	}
	return chunk, true
}

// The caller of each method below holds the fetcher's lock.

func (s *Stream) isFull() bool { return s.queued >= s.fetcher.portion() }

func (s *Stream) isStale() bool { return time.Since(s.heardAt) > staleAfter }

func (s *Stream) notify() {
	wait.Signal(s.wake)
	wait.Signal(s.fetcher.wake)
}

func (s *Stream) detach() {
	if p := s.poller; p != nil {
		p.streams = slices.DeleteFunc(p.streams, func(other *Stream) bool { return other == s })
		s.poller = nil
	}
}

func (s *Stream) fail(err error) {
	s.err = err
	s.detach()
	s.notify()
}
