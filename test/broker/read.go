package broker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// ReadCommitted visits what a read_committed consumer sees up to the topic's present end, each partition in order.
// It waits for open transactions. It uses franz-go's consumer, and none of aggsvc's.
func ReadCommitted(ctx context.Context, seeds []string, topic string, visit func(*kgo.Record) error) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(seeds...), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxWait(50*time.Millisecond), kgo.KeepControlRecords()) // a partition may end in a marker
	if err != nil {
		return err
	}
	defer client.Close()
	unread, err := endsOfFilledPartitions(ctx, kadm.NewClient(client), topic)
	if err != nil {
		return fmt.Errorf("list the offsets of %s: %w", topic, err)
	}
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("read %s up to %v: %w", topic, unread, err)
		}
		for record := range fetches.RecordsAll() {
			if record.Offset+1 >= unread[record.Partition] {
				delete(unread, record.Partition)
			}
			if record.Attrs.IsControl() {
				continue
			}
			if err := visit(record); err != nil {
				return err
			}
		}
	}
	return nil
}

func endsOfFilledPartitions(ctx context.Context, admin *kadm.Client, topic string) (map[int32]int64, error) {
	starts, startsErr := admin.ListStartOffsets(ctx, topic)
	ends, endsErr := admin.ListEndOffsets(ctx, topic)
	filled := map[int32]int64{}
	for partition, end := range ends[topic] {
		if end.Offset > starts[topic][partition].Offset {
			filled[partition] = end.Offset
		}
	}
	return filled, errors.Join(startsErr, endsErr, starts.Error(), ends.Error())
}
