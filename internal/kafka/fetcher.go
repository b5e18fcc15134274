package kafka

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/internal/kafka/batch"
	"aggsvc/internal/wait"
	"aggsvc/topology"
)

// Earliest, as the offset to read from, is wherever the log starts when the first records are fetched.
const Earliest int64 = -2

const (
	defaultBudget = 64 << 20
	// The bounds on what one fetch asks for one partition.
	minPortion = 16 << 10
	maxPortion = 2 << 20
	// maxResponse bounds a response of one very large batch, which no request can limit.
	maxResponse = 1 << 30
)

// Fetcher reads committed records from any number of partitions over its own connections. It is safe for concurrent use.
type Fetcher struct {
	client  *Client
	kgo     *kgo.Client
	budget  int64
	wake    chan struct{}
	lost    chan struct{} // signalled when a stream needs a leader
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex // also guards each stream's feed, and each poller
	streams map[*Stream]struct{}
	pollers map[int32]*poller
	turns   int64
}

// NewFetcher returns a fetcher whose streams together queue about budget bytes of compressed data (0: 64 MiB),
// though each may always hold one batch. A stream that is not read holds up no other.
func (c *Client) NewFetcher(budget int64) (*Fetcher, error) {
	connections, err := c.newConnections(kgo.BrokerMaxReadBytes(maxResponse))
	if err != nil {
		return nil, err
	}
	f := &Fetcher{
		client: c, kgo: connections, budget: cmp.Or(budget, defaultBudget),
		wake: make(chan struct{}, 1), lost: make(chan struct{}, 1),
		streams: map[*Stream]struct{}{}, pollers: map[int32]*poller{},
	}
	f.ctx, f.stop = context.WithCancel(context.Background())
	f.running.Go(f.locate)
	return f, nil
}

// Wake is signalled when any stream gets data, a new end or an error. Signals merge, so look at
// every stream, and wait again only when Peek gives nothing for those that you want to read.
func (f *Fetcher) Wake() <-chan struct{} { return f.wake }

// Open starts to fetch a partition from an offset, or from Earliest. It does not block.
// A partition may be open more than once.
func (f *Fetcher) Open(topic string, partition int32, offset int64) *Stream {
	s := &Stream{fetcher: f, partition: TopicPartition{topic, partition}, wake: make(chan struct{}, 1)}
	s.feed = feed{next: offset, start: offset, batchEpoch: -1, heard: StreamStatus{HighWatermark: -1, LastStable: -1}}
	s.reader = batch.NewReader(offset, s.nextChunk)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.streams[s] = struct{}{}
	wait.Signal(f.lost)
	return s
}

// Read gives visit the committed records of a partition from one offset, or Earliest, up to but not including
// another, and blocks until it has passed them all. The records are valid during the call.
func (f *Fetcher) Read(ctx context.Context, topic string, partition int32, from, to int64, visit func([]topology.Record) error) error {
	if max(from, 0) >= to {
		return nil
	}
	s := f.Open(topic, partition, from)
	defer s.Close()
	for ctx.Err() == nil && f.ctx.Err() == nil {
		records, err := s.Peek()
		if s.Position() >= to {
			return nil
		}
		if err != nil {
			return err
		}
		if len(records) == 0 {
			select {
			case <-s.wake:
			case <-ctx.Done():
			case <-f.ctx.Done():
			}
			continue
		}
		for records[len(records)-1].Offset >= to {
			records = records[:len(records)-1]
		}
		if err := visit(records); err != nil {
			return err
		}
		s.Skip(len(records))
	}
	return fmt.Errorf("read %s: %w", s.partition, cmp.Or(ctx.Err(), f.ctx.Err()))
}

// Queued returns the bytes that all streams hold and their owners have not taken.
func (f *Fetcher) Queued() (bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for s := range f.streams {
		bytes += int64(s.queued)
	}
	return bytes
}

// Close ends all fetching.
func (f *Fetcher) Close() {
	f.stop()
	f.kgo.Close()
	f.running.Wait()
}

// portion is how much one fetch asks for one partition. A stream is fetched while it
// queues less than that, so it holds at most two. The caller holds mu.
func (f *Fetcher) portion() int {
	return int(min(max(f.budget/int64(2*max(len(f.streams), 1)), minPortion), maxPortion))
}
