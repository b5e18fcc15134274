package control

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync"

	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// Open returns the log of a control topic that exists.
func Open(client *kafka.Client, fetcher *kafka.Fetcher, topic string) *Log {
	return NewLog(kafkaTopic{client, fetcher, kafka.TopicPartition{Topic: topic}})
}

type kafkaTopic struct {
	client    *kafka.Client
	fetcher   *kafka.Fetcher
	partition kafka.TopicPartition
}

func (t kafkaTopic) Read(ctx context.Context, from int64) (records []Record, end int64, err error) {
	ends, err := t.client.EndOffsets(ctx, t.partition.Topic)
	if err != nil {
		return nil, 0, err
	}
	switch end = ends[t.partition]; {
	case end == from:
		return nil, end, nil
	case end < from:
		return nil, 0, fmt.Errorf("topic %q has lost records while the application ran; stop every instance, and start again", t.partition.Topic)
	case from == 0:
		from = kafka.Earliest
	}
	err = t.fetcher.Read(ctx, t.partition.Topic, 0, from, end, func(batch []topology.Record) error {
		for _, record := range batch {
			records = append(records, Record{Key: string(record.Key), Value: bytes.Clone(record.Value)})
		}
		return nil
	})
	return records, end, err
}

func (t kafkaTopic) Append(ctx context.Context, records []Record) error {
	errs := make([]error, len(records))
	var puts sync.WaitGroup
	for i, record := range records {
		puts.Go(func() { errs[i] = t.client.Put(ctx, t.partition, []byte(record.Key), record.Value) })
	}
	puts.Wait()
	return cmp.Or(errs...)
}
