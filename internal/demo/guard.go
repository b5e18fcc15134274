package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// madeUp is the headers of every record of the shop.
var madeUp = topology.AppendHeaders(nil, topology.Header{Key: "generator", Value: []byte("aggsvc")})

var errSeenEnough = errors.New("seen enough")

// checkMadeUp refuses a topic that began with others' records: "orders" is a likely name for a real one.
func checkMadeUp(ctx context.Context, client *kafka.Client, topics []string) error {
	existing, err := client.Topics(ctx, topics...)
	if err != nil {
		return err
	}
	ends, err := client.StableOffsets(ctx, slices.Collect(maps.Keys(existing))...)
	if err != nil {
		return err
	}
	fetcher, err := client.NewFetcher(1 << 20)
	if err != nil {
		return err
	}
	defer fetcher.Close()
	for partition, end := range ends {
		err := fetcher.Read(ctx, partition.Topic, partition.Partition, kafka.Earliest, end, func(records []topology.Record) error {
			if !bytes.Equal(records[0].Headers, madeUp) {
				return fmt.Errorf("topic %q holds records that aggsvc did not make up, so nothing was sent; "+
					"give the source another topic, or use a cluster that is only for tests", partition.Topic)
			}
			return errSeenEnough
		})
		if err != nil && !errors.Is(err, errSeenEnough) {
			return err
		}
	}
	return nil
}
