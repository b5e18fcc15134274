package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"aggsvc/internal/kafka/batch"
	"aggsvc/internal/wait"
)

const (
	// longPoll is the wait at the broker when no stream is about to want more. Ending it early costs a new connection.
	longPoll = 500 * time.Millisecond
	// shortPoll is the wait while a stream is left out and may soon want more.
	shortPoll = 5 * time.Millisecond
	// pausedAfter is how long a stream stays full before it is no longer expected back soon.
	pausedAfter = time.Second

	maxFetchBytes = 8 << 20

	// The isolation levels.
	readUncommitted = 0
	readCommitted   = 1
)

// poller fetches the streams that one broker leads, one request at a time.
type poller struct {
	*Fetcher
	broker *kgo.Broker
	id     int32
	work   chan struct{}

	streams     []*Stream
	endLongPoll context.CancelFunc // nil unless one is in flight
}

func newPoller(f *Fetcher, id int32) *poller {
	return &poller{Fetcher: f, broker: f.kgo.Broker(int(id)), id: id, work: make(chan struct{}, 1)}
}

// interrupt makes the poller look at its streams again soon. The caller holds mu.
func (p *poller) interrupt() {
	wait.Signal(p.work)
	if p.endLongPoll != nil {
		p.endLongPoll()
	}
}

func (p *poller) run() {
	trouble := outage{log: p.client.log, what: fmt.Sprintf("fetch from broker %d", p.id), wake: p.work}
	for p.ctx.Err() == nil {
		busy, err := p.poll()
		switch {
		case err != nil:
			trouble.wait(p.ctx, err)
		case busy:
			trouble.end()
		default:
			select {
			case <-p.work:
			case <-trouble.lapse(): // its streams have found other leaders
				trouble.end()
			case <-p.ctx.Done():
			}
		}
	}
}

// poll does one round trip, if any stream needs one.
func (p *poller) poll() (busy bool, err error) {
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	p.mu.Lock()
	if doubts := p.doubts(); len(doubts) > 0 {
		p.mu.Unlock()
		return true, p.resolve(doubts)
	}
	asked, delay := p.choose()
	request := p.request(asked, delay)
	if delay == longPoll && len(asked) > 0 {
		p.endLongPoll = cancel
	}
	p.mu.Unlock()
	if len(asked) == 0 {
		return false, nil
	}

	response, err := request.RequestWith(ctx, p.broker)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	p.mu.Lock()
	p.endLongPoll = nil
	p.mu.Unlock()
	switch {
	case err == nil:
		return true, p.deliver(asked, response)
	case ctx.Err() != nil:
		return true, nil
	}
	return true, p.giveUp(err, asked...)
}

// choose returns the streams to fetch and how long to wait for them. The longest unserved goes
// first, because only the first partition with data is given a batch that is larger than its portion.
func (p *poller) choose() (asked []*Stream, delay time.Duration) {
	slices.SortStableFunc(p.streams, func(a, b *Stream) int { return cmp.Compare(a.turn, b.turn) })
	chosen := make(map[TopicPartition]*Stream, len(p.streams))
	delay = longPoll
	for _, s := range p.streams {
		s.leftOut = s.isFull()
		switch twin := chosen[s.partition]; {
		case s.leftOut:
			if time.Since(s.filledAt) < pausedAfter {
				delay = min(delay, shortPoll)
			}
		case twin != nil: // a request can name a partition only once
			p.sendToBack(twin)
			delay = min(delay, shortPoll)
		default:
			chosen[s.partition], asked = s, append(asked, s)
			if s.isStale() {
				delay = 0
			}
		}
	}
	return asked, delay
}

func (p *poller) sendToBack(s *Stream) {
	p.turns++
	s.turn = p.turns
}

func (p *poller) request(asked []*Stream, delay time.Duration) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.ReplicaID, request.SessionEpoch, request.IsolationLevel = -1, -1, readCommitted
	request.MinBytes, request.MaxBytes = 1, int32(min(max(p.budget/4, minPortion), maxFetchBytes))
	request.MaxWaitMillis = int32(delay.Milliseconds())
	for i, s := range asked {
		if i == 0 || s.partition.Topic != asked[i-1].partition.Topic || s.topicID != asked[i-1].topicID {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: s.partition.Topic, TopicID: s.topicID})
		}
		partition := kmsg.NewFetchRequestTopicPartition()
		partition.Partition, partition.FetchOffset = s.partition.Partition, s.next
		partition.CurrentLeaderEpoch, partition.PartitionMaxBytes = s.leaderEpoch, int32(p.portion())
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, partition)
	}
	return request
}

// deliver hands out a response. It returns an error, for the poller to pause, only when every stream had one.
func (p *poller) deliver(asked []*Stream, response *kmsg.FetchResponse) error {
	type key struct {
		TopicPartition
		id TopicID
	}
	answers := make(map[key]*kmsg.FetchResponseTopicPartition, len(asked))
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			answers[key{TopicPartition{topic.Topic, topic.Partitions[i].Partition}, topic.TopicID}] = &topic.Partitions[i]
		}
	}
	var failure error
	served := false
	for _, s := range asked {
		k := key{TopicPartition: s.partition}
		if response.Version >= 13 { // which names a topic by its id alone
			k.Topic, k.id = "", s.topicID
		}
		err := errUnanswered
		if answer := answers[k]; answer != nil {
			err = p.accept(s, answer)
		}
		if err != nil {
			failure = p.giveUp(err, s)
		}
		served = served || err == nil
	}
	if served {
		return nil
	}
	return failure
}

var errUnanswered = errors.New("the broker left a partition out of its answer")

func (p *poller) accept(s *Stream, answer *kmsg.FetchResponseTopicPartition) error {
	if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
		return err
	}
	span, err := batch.Measure(answer.RecordBatches)
	if err != nil {
		return &FatalError{Err: err}
	}
	var chunk batch.Chunk
	if span.Bytes > 0 {
		aborted := make([]batch.Aborted, len(answer.AbortedTransactions))
		for i, transaction := range answer.AbortedTransactions {
			aborted[i] = batch.Aborted{ProducerID: transaction.ProducerID, FirstOffset: transaction.FirstOffset}
		}
		chunk = batch.NewChunk(answer.RecordBatches[:span.Bytes], aborted)
	}
	heard := StreamStatus{TopicID: s.topicID, HighWatermark: answer.HighWatermark, LastStable: answer.LastStableOffset}

	p.mu.Lock()
	defer p.mu.Unlock()
	if s.poller != p {
		return nil // it was closed meanwhile
	}
	if span.Bytes > 0 || heard != s.heard || s.isStale() {
		s.notify()
	}
	s.heard, s.heardAt, s.rest = heard, time.Now(), 0
	if s.start == Earliest {
		s.start = s.next
	}
	if span.Bytes > 0 {
		s.queue, s.queued, s.filledAt = append(s.queue, chunk), s.queued+span.Bytes, s.heardAt
		s.next, s.batchEpoch = max(s.next, span.End), span.LeaderEpoch
		p.sendToBack(s)
	}
	return nil
}

// giveUp ends the streams for good or sends them to find their leader again, as err demands. It returns err.
func (p *poller) giveUp(err error, streams ...*Stream) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range streams {
		switch {
		case s.poller != p:
		case errors.Is(err, kerr.OffsetOutOfRange):
			s.outOfRange, s.unverified = true, s.batchEpoch >= 0 && s.leaderEpoch >= 0
		case isTransient(err):
			s.failure, s.restUntil, s.rest = err, time.Now().Add(s.rest), longer(s.rest)
			s.detach()
			wait.Signal(p.lost)
		default:
			s.fail(fmt.Errorf("read %s: %w", s.partition, fatalIfRefused(needing(err, onTopic("Read", s.partition.Topic)))))
		}
	}
	return err
}
