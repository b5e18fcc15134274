package trial

import (
	"context"

	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

const fetchBytes = 16 << 20

// read gives the committed records of a topic, partition by partition. Each is valid during the call.
func (t *Trial) read(ctx context.Context, topic string, visit func(*topology.Record) error) error {
	ends, err := t.broker.Client.EndOffsets(ctx, topic)
	if err != nil {
		return err
	}
	fetcher, err := t.broker.Client.NewFetcher(fetchBytes)
	if err != nil {
		return err
	}
	defer fetcher.Close()
	for partition := range int32(len(ends)) {
		end := ends[kafka.TopicPartition{Topic: topic, Partition: partition}]
		err := fetcher.Read(ctx, topic, partition, 0, end, func(records []topology.Record) error {
			for i := range records {
				if err := visit(&records[i]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
