package kafka

import (
	"fmt"
	"time"
)

// locate finds a leader for each stream that has none.
func (f *Fetcher) locate() {
	trouble := outage{log: f.client.log, what: "find partition leaders", wake: f.lost}
	for {
		if err := f.locateOnce(); err != nil {
			if !trouble.wait(f.ctx, err) {
				return
			}
			continue
		}
		trouble.end()
		select {
		case <-f.lost:
		case <-f.ctx.Done():
			return
		}
	}
}

func (f *Fetcher) locateOnce() (failure error) {
	var lost []*Stream
	var topics []string
	f.mu.Lock()
	for s := range f.streams {
		switch {
		case s.poller != nil || s.err != nil:
		case time.Now().Before(s.restUntil):
			failure = fmt.Errorf("%s: %w", s.partition, s.failure)
		default:
			lost, topics = append(lost, s), append(topics, s.partition.Topic)
		}
	}
	f.mu.Unlock()
	if len(lost) == 0 {
		return failure
	}
	layouts, err := fetchLayouts(f.ctx, f.kgo, topics)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range lost {
		if err := f.route(s, layouts[s.partition.Topic]); IsFatal(err) {
			s.fail(err)
		} else if err != nil {
			failure = fmt.Errorf("%s: %w", s.partition, err)
		}
	}
	return failure
}

// route hands a stream to the poller of its leader. The caller holds mu.
func (f *Fetcher) route(s *Stream, topic layout) error {
	if _, open := f.streams[s]; !open {
		return nil
	}
	leader, err := topic.leader(s.partition.Partition)
	if err := s.absence.judge(err, s.partition.String()); err != nil {
		return err
	}
	// Only an id that a leader has served counts: an earlier one may have come from a broker that was behind.
	if topic.id.replaces(s.heard.TopicID) {
		return recreated(s.partition.Topic)
	}
	p := f.pollers[leader.broker]
	if p == nil {
		p = newPoller(f, leader.broker)
		f.pollers[leader.broker] = p
		f.running.Go(p.run)
	}
	s.topicID, s.leaderEpoch, s.poller = topic.id, leader.epoch, p
	s.unverified = s.batchEpoch >= 0 && leader.epoch >= 0
	p.streams = append(p.streams, s)
	p.interrupt()
	return nil
}
