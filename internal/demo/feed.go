package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"aggsvc/internal/config"
	"aggsvc/internal/kafka"
	"aggsvc/internal/wait"
	"aggsvc/serde"
)

const (
	// Partitions is how many a stream's topic is created with.
	Partitions = 3
	sendEvery  = 200 * time.Millisecond
	// maxBacklog is the most traffic that is made up for after an outage or a suspended laptop.
	maxBacklog = 10 * time.Second
)

// Feed writes events to the topics of a job's sources.
type Feed struct {
	Sent      int64
	topics    map[string]string // by source
	committer *kafka.Committer
}

// Topics returns the topic of each of the shop's sources, or a fault of a job that cannot take its traffic.
func Topics(cfg *config.Job) (map[string]string, error) {
	topics := map[string]string{}
	for _, source := range cfg.Sources {
		if source.Name != Clicks && source.Name != Orders && source.Name != Products {
			continue
		}
		if source.Format != serde.JSON {
			return nil, source.At("format").Errorf("the generated traffic is JSON, and source %q is %s; set format: json", source.Name, source.Format)
		}
		topics[source.Name] = source.Topic
	}
	if topics[Clicks] == "" && topics[Orders] == "" {
		return nil, config.Place{File: cfg.File}.Errorf("the generated traffic is for sources named clicks, orders and products; use configs/shop.yaml, or a job like it")
	}
	return topics, nil
}

// NewFeed creates the topics that are missing, and writes the product table. Close the Feed when done.
func NewFeed(ctx context.Context, client *kafka.Client, cfg *config.Job) (*Feed, error) {
	topics, err := Topics(cfg)
	if err != nil {
		return nil, err
	}
	var specs []kafka.TopicSpec
	for source, topic := range topics {
		spec := kafka.TopicSpec{Name: topic, Partitions: Partitions, ReplicationFactor: cfg.Kafka.ReplicationFactor}
		if source == Products {
			spec.Partitions, spec.Configs = 1, map[string]string{"cleanup.policy": "compact"}
		}
		specs = append(specs, spec)
	}
	if err := checkMadeUp(ctx, client, slices.Collect(maps.Values(topics))); err != nil {
		return nil, err
	}
	if err := client.CreateTopics(ctx, specs...); err != nil {
		return nil, err
	}
	f := &Feed{topics: topics}
	if f.committer, err = client.NewCommitter(ctx, cfg.Application+"-generator-"+rand.Text()[:8]); err != nil {
		return nil, err
	}
	if err := f.Send(ctx, Catalogue()); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close frees the feed.
func (f *Feed) Close() { f.committer.Close() }

// Send writes the events for which the job has a source. After a doubtful commit it may write them twice.
func (f *Feed) Send(ctx context.Context, events []Event) error {
	var records []kafka.Record
	for _, event := range events {
		if topic, read := f.topics[event.Source]; read {
			records = append(records, kafka.Record{Topic: topic, Partition: kafka.AnyPartition, Key: event.Key, Value: event.Value, Headers: madeUp})
		}
	}
	for len(records) > 0 && ctx.Err() == nil {
		// A transaction that was cut short would hold up the topics' readers until it timed out.
		err := f.committer.Commit(context.WithoutCancel(ctx), nil, records, nil)
		if err == nil {
			f.Sent += int64(len(records))
		}
		if _, again := errors.AsType[*kafka.CommitError](err); !again {
			return err
		}
	}
	return ctx.Err()
}

// Follow sends a shop's traffic as the clock moves, until ctx ends.
func (f *Feed) Follow(ctx context.Context, shop *Shop) error {
	return every(ctx, sendEvery, func() error {
		now := time.Now()
		shop.SkipTo(now.Add(-maxBacklog))
		return f.Send(ctx, shop.Until(now))
	})
}

// every repeats work until it fails, or until ctx ends, which is no failure.
func every(ctx context.Context, period time.Duration, work func() error) error {
	for wait.Sleep(ctx, period) {
		if err := work(); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}
