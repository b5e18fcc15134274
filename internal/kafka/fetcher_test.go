package kafka

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"aggsvc/test/broker"
	testrig "aggsvc/test/system/rig"
	"aggsvc/topology"
)

func randomBytes(random *rand.Rand, limit int) []byte {
	size := random.IntN(limit) - 1
	if size < 0 {
		return nil
	}
	b := make([]byte, size)
	for i := range b {
		b[i] = byte('a' + random.IntN(4))
	}
	return b
}

func sameBytes(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

func wireHeaders(headers []kgo.RecordHeader) []byte {
	var converted []topology.Header
	for _, h := range headers {
		converted = append(converted, topology.Header{Key: h.Key, Value: h.Value})
	}
	if len(converted) == 0 {
		return nil
	}
	return topology.AppendHeaders(nil, converted...)
}

func TestStreamReadsWhatKgoWrote(t *testing.T) {
	for name, codec := range map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		t.Run(name, func(t *testing.T) {
			r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
			topic, producer := r.topic(1), r.library(kgo.ProducerBatchCompression(codec))
			var sent []*kgo.Record
			for _, size := range []int{1, 3, 5000, 1, 700, 700, 2} {
				for range size {
					record := &kgo.Record{Topic: topic, Key: randomBytes(random, 5), Value: randomBytes(random, 400)}
					record.Timestamp = time.Now().Add(-time.Duration(random.IntN(1e7)) * time.Millisecond)
					for range random.IntN(3) {
						record.Headers = append(record.Headers, kgo.RecordHeader{Key: "h", Value: randomBytes(random, 4)})
					}
					sent = append(sent, record)
				}
				r.ok(producer.ProduceSync(r.ctx, sent[len(sent)-size:]...).FirstErr())
			}
			next, to := int64(2), int64(len(sent)-1)
			r.ok(r.fetcher(0).Read(r.ctx, topic, 0, next, to, func(records []topology.Record) error {
				for _, got := range records {
					want := sent[next]
					if got.Offset != next || got.Timestamp != want.Timestamp.UnixMilli() || !sameBytes(got.Key, want.Key) ||
						!sameBytes(got.Value, want.Value) || !sameBytes(got.Headers, wireHeaders(want.Headers)) {
						return fmt.Errorf("got %+v, want %+v", got, want)
					}
					next++
				}
				return nil
			}))
			r.equal(next, to)
		})
	}
}

func TestStreamHidesAbortedRecords(t *testing.T) {
	r := newRig(t)
	topic, a, b := r.topic(1), r.committer(), r.committer()
	s := r.fetcher(0).Open(topic, 0, 0)
	r.put(topic, "plain")
	r.leaveOpen(a, topic, "aborted", "aborted")
	r.ok(b.Commit(r.ctx, nil, toPartition0(topic, "behind"), nil))
	values, err := r.take(s, func([]string) bool { return s.Status().HeldBack && s.Status().CaughtUp })
	r.ok(err)
	r.equal(values, []string{"plain"})
	r.equal(s.Position(), 1)

	r.ok(a.Settle(r.ctx))
	r.ok(a.Commit(r.ctx, nil, toPartition0(topic, "after"), nil))
	r.leaveOpen(a, topic, "aborted")
	r.ok(a.Settle(r.ctx))
	values, err = r.take(s, func([]string) bool { return s.Position() == 10 }) // six records and four markers
	r.ok(err)
	r.equal(values, []string{"behind", "after"})
	r.equal([]bool{s.Status().CaughtUp, s.Status().HeldBack}, []bool{true, false})
	r.equal(r.values(topic), []string{"plain", "behind", "after"})
	r.expect(r.fetcher(0).Open(topic, 0, 2), "behind", "after") // from inside the aborted transaction
}

func TestPeekRepeatsWhatWasNotSkipped(t *testing.T) {
	r := newRig(t)
	topic := r.topic(1)
	r.ok(r.committer().Commit(r.ctx, nil, toPartition0(topic, "a", "b", "c"), nil))
	s := r.fetcher(0).Open(topic, 0, Earliest)
	r.eventually("the records come", func() bool { return len(must(s.Peek())) == 3 })
	s.Skip(1)
	r.equal([]any{s.Position(), s.Status().CaughtUp}, []any{1, false})
	r.expect(s, "b", "c")
	r.equal(s.Position(), 4)
}

func TestOffsetOutOfRange(t *testing.T) {
	r := newRig(t)
	topic, f := r.topic(1), r.fetcher(0)
	r.put(topic, "a", "b", "c")
	r.ok(r.DeleteRecords(r.ctx, Offsets{{topic, 0}: 2}))
	for _, offset := range []int64{1, 4} {
		got, _ := errors.AsType[*OutOfRangeError](r.failure(f.Open(topic, 0, offset)))
		r.equal(got, &OutOfRangeError{TopicPartition{topic, 0}, offset, 2, 3})
	}
	// Two streams of one partition are both served.
	first, second := f.Open(topic, 0, Earliest), f.Open(topic, 0, 3)
	r.expect(first, "c")
	r.put(topic, "d")
	r.expect(first, "d")
	r.expect(second, "d")
}

func TestRecreatedTopicIsReported(t *testing.T) {
	r := newRig(t)
	topic, c := r.topic(1), r.committer()
	r.ok(c.Commit(r.ctx, nil, toPartition0(topic, "old"), nil))
	s := r.fetcher(0).Open(topic, 0, 0)
	r.expect(s, "old")
	r.equal(s.Status().TopicID, must(r.Topics(r.ctx, topic))[topic].ID)
	r.ok(r.DeleteTopics(r.ctx, topic))
	r.ok(r.CreateTopics(r.ctx, TopicSpec{Name: topic, Partitions: 1}))
	r.put(topic, "new", "new", "new")
	r.equal(errors.Is(r.failure(s), ErrRecreated), true)
}

func TestMissingTopicIsReported(t *testing.T) {
	r := newRig(t)
	f := r.fetcher(0)
	for _, s := range []*Stream{f.Open(broker.UniqueName(t), 0, 0), f.Open(r.topic(1), 1, 0)} {
		err := r.failure(s)
		r.equal(errors.Is(err, ErrNoTopic) && IsFatal(err), true)
	}
}

func TestUnreadStreamsStayInBudget(t *testing.T) {
	const partitions, batches, batchBytes = 4, 12, 50_000 // each batch is larger than a portion
	r, random := newRig(t), rand.NewChaCha8([32]byte{})
	topics, c := []string{r.topic(partitions), r.topic(partitions)}, r.committer()
	for range batches {
		var records []Record
		for i := range 2 * partitions {
			records = append(records, Record{Topic: topics[i%2], Partition: int32(i / 2), Value: make([]byte, batchBytes)})
			_, _ = random.Read(records[i].Value)
		}
		r.ok(c.Commit(r.ctx, nil, records, nil))
	}
	f := r.fetcher(1)
	var streams []*Stream
	for i := range 2 * partitions {
		streams = append(streams, f.Open(topics[i%2], int32(i/2), 0))
	}
	for i, s := range streams {
		_, err := r.take(s, func(values []string) bool { return len(values) == batches })
		r.ok(err)
		f.mu.Lock()
		for _, unread := range streams[i+1:] {
			if unread.queued > batchBytes+2*minPortion {
				t.Errorf("%s queues %d bytes", unread.partition, unread.queued)
			}
		}
		f.mu.Unlock()
	}
}

func TestNewStreamEndsALongPoll(t *testing.T) {
	r, fake := newFakeRig(t, kfake.SleepOutOfOrder())
	idle, full, f := r.topic(1), r.topic(1), r.fetcher(0)
	r.put(full, "a")
	polling := make(chan struct{})
	fake.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if request.(*kmsg.FetchRequest).MaxWaitMillis < int32(longPoll.Milliseconds()) {
			return nil, nil, false
		}
		close(polling)
		return nil, nil, true // never answered
	})
	f.Open(idle, 0, 0)
	<-polling
	s := f.Open(full, 0, 0)
	select {
	case <-s.Wake():
		r.expect(s, "a")
	case <-time.After(8 * time.Second): // before kgo would give the request up
		t.Fatal("the new stream waits for the long poll")
	}
}

func TestStreamFollowsItsLeader(t *testing.T) {
	for name, versions := range map[string]*kversion.Versions{"current": kversion.Stable(), "without topic ids": kversion.V2_6_0()} {
		t.Run(name, func(t *testing.T) {
			r, fake := newFakeRig(t, kfake.NumBrokers(3), kfake.MaxVersions(versions))
			topic, c := r.topic(1), r.committer()
			s := r.fetcher(0).Open(topic, 0, 0)
			for _, value := range strings.Fields("a b c d") {
				r.ok(c.Commit(r.ctx, nil, toPartition0(topic, value), nil))
				r.expect(s, value)
				r.ok(fake.MoveTopicPartition(topic, 0, (fake.LeaderFor(topic, 0)+1)%3))
				fake.RehashCoordinators()
			}
		})
	}
}

func TestTruncationIsReported(t *testing.T) {
	r, fake := newFakeRig(t, kfake.NumBrokers(2))
	topic := r.topic(1)
	r.put(topic, "a", "b", "c")
	s := r.fetcher(0).Open(topic, 0, 0)
	r.expect(s, "a", "b", "c")
	fake.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
		response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{Topic: topic, Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 1}}}}
		return response, nil, true
	})
	r.ok(fake.MoveTopicPartition(topic, 0, 1-fake.LeaderFor(topic, 0)))
	got, _ := errors.AsType[*TruncatedError](r.failure(s))
	r.equal(got, &TruncatedError{TopicPartition{topic, 0}, 3, 1})
}

func TestOutageEndsCaughtUp(t *testing.T) {
	r, fake := newFakeRig(t)
	topic := r.topic(1)
	s := r.fetcher(0).Open(topic, 0, 0)
	caughtUp := func([]string) bool { return s.Status().CaughtUp }
	must(r.take(s, caughtUp))
	var down atomic.Bool
	down.Store(true)
	fake.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		return nil, errors.New("down"), down.Load()
	})
	r.eventually("the stream doubts its end", func() bool { return !s.Status().CaughtUp })
	down.Store(false)
	must(r.take(s, caughtUp))
	r.put(topic, "a")
	r.expect(s, "a")
}

func TestFullStreamResumesAfterItsPortionGrows(t *testing.T) {
	r, value := newRig(t), make([]byte, 3*minPortion)
	_, _ = rand.NewChaCha8([32]byte{}).Read(value)
	topic, f := r.topic(1), r.fetcher(8*minPortion)
	r.put(topic, string(value))
	s, others := f.Open(topic, 0, 0), []*Stream{f.Open(topic, 0, 0), f.Open(topic, 0, 0)}
	r.eventually("every stream is full", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return s.leftOut && others[0].leftOut && others[1].leftOut
	})
	f.mu.Lock()
	f.budget *= 4 // as closing many other streams does
	f.mu.Unlock()
	r.put(topic, "next")
	r.expect(s, string(value), "next")
}

func TestFailingStreamIsPaced(t *testing.T) {
	r, fake := newFakeRig(t)
	good, bad, f := r.topic(1), r.topic(1), r.fetcher(0)
	r.put(bad, "b")
	fault := fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: bad, Err: kerr.NotLeaderForPartition, Count: -1})
	began := time.Now()
	healthy, failing := f.Open(good, 0, 0), f.Open(bad, 0, 0)
	r.put(good, "a")
	r.expect(healthy, "a")
	r.eventually("it has failed often", func() bool { return fault.Hits() >= 14 })
	r.equal(time.Since(began) > 100*time.Millisecond, true) // its rests add up to several times that
	fault.Remove()
	r.expect(failing, "b")
}

func TestAnOutageEndsWhenItsStreamsHaveMoved(t *testing.T) {
	r, fake := newFakeRig(t, kfake.NumBrokers(2))
	var logged testrig.Output
	r.log = slog.New(slog.NewTextHandler(&logged, nil))
	topic := r.topic(1)
	s := r.fetcher(0).Open(topic, 0, 0)
	move := func(value string) {
		r.ok(fake.MoveTopicPartition(topic, 0, 1-fake.LeaderFor(topic, 0)))
		r.put(topic, value)
		r.expect(s, value)
	}
	r.put(topic, "a")
	r.expect(s, "a")
	move("b")
	time.Sleep(quietOutage + lastPause + time.Second)
	// The first broker's next failure is a new outage, and too short to log.
	fault := fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetForLeaderEpoch}, Err: kerr.NotLeaderForPartition, Count: 1})
	move("c")
	r.equal([]any{fault.Hits(), logged.String()}, []any{1, ""})
}
