package engine

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"aggsvc/internal/engine/control"
	"aggsvc/internal/engine/provision"
	"aggsvc/internal/kafka"
	"aggsvc/internal/suggest"
	"aggsvc/topology"
)

// cluster is a connection to an application's Kafka. It is safe for concurrent use.
type cluster struct {
	*blueprint
	client  *kafka.Client
	fetcher *kafka.Fetcher // for the control topic alone, whose reads should not wake the loop
	control *control.Log
}

func connect(ctx context.Context, b *blueprint, log *slog.Logger) (*cluster, error) {
	if len(b.cfg.Kafka.Brokers) == 0 {
		return nil, b.refuse("kafka.brokers is not set; add it, as in `kafka: {brokers: [localhost:9092]}`, or set AGGSVC_KAFKA__BROKERS")
	}
	client, err := kafka.Connect(ctx, b.cfg.Kafka, log)
	if err != nil {
		return nil, err
	}
	fetcher, err := client.NewFetcher(1 << 20)
	if err != nil {
		client.Close()
		return nil, err
	}
	return &cluster{blueprint: b, client: client, fetcher: fetcher, control: control.Open(client, fetcher, b.controlTopic())}, nil
}

func (c *cluster) close() {
	c.fetcher.Close()
	c.client.Close()
}

func (b *blueprint) controlTopic() string { return provision.ControlTopic(b.job.Application) }

// readControl reads the control topic, which may not exist yet.
func (c *cluster) readControl(ctx context.Context) (control.State, map[taskID]control.Note, error) {
	topics, err := c.client.Topics(ctx, c.controlTopic())
	if err != nil || len(topics) == 0 {
		return control.State{}, nil, err
	}
	return c.control.Read(ctx)
}

// fence aborts the open transactions of instances, and returns their transactional ids.
func (c *cluster) fence(ctx context.Context, instances []string) ([]string, error) {
	var ids []string
	for _, instance := range instances {
		ids = append(ids, c.transactionalID(instance))
	}
	return c.client.Fence(ctx, ids)
}

// checkSources returns an error for each source whose topic neither exists nor is a sink of the job.
func (c *cluster) checkSources(ctx context.Context, existing map[string]kafka.Topic) error {
	var faults []error
	for _, source := range c.job.Sources {
		_, exists := existing[source.Topic]
		if exists || slices.ContainsFunc(c.job.Queries, func(q *topology.Query) bool { return q.Sink.Topic == source.Topic }) {
			continue
		}
		names, err := c.client.TopicNames(ctx)
		if err != nil {
			return err
		}
		faults = append(faults, c.sourceConfig(source).At("topic").Errorf("source %q reads topic %q, which does not exist; "+
			"create it, or correct the name%s", source.Name, source.Topic, suggest.TopicHint(source.Topic, names)))
	}
	return errors.Join(faults...)
}

func partitionCounts(topics map[string]kafka.Topic) map[string]int {
	counts := map[string]int{}
	for name, topic := range topics {
		counts[name] = topic.Partitions
	}
	return counts
}

// byPartition turns offsets into a list for each topic.
func byPartition(offsets kafka.Offsets) map[string][]int64 {
	lists := map[string][]int64{}
	for _, id := range slices.SortedFunc(maps.Keys(offsets), func(a, b taskID) int { return int(a.Partition - b.Partition) }) {
		lists[id.Topic] = append(lists[id.Topic], offsets[id])
	}
	return lists
}
