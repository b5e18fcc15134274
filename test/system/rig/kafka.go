package rig

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/test/broker"
)

// Kafka is a test's own connection. It uses franz-go's consumer, and none of aggsvc's.
type Kafka struct {
	t       testing.TB
	Brokers []string
	Client  *kgo.Client // writes each record to the partition that it names
	Admin   *kadm.Client
}

// Connect returns a connection that ends with the test.
func Connect(t testing.TB, brokers []string) *Kafka {
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1),
		kgo.MetadataMinAge(100*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 200 * time.Millisecond }))
	Check(t, err)
	t.Cleanup(client.Close)
	return &Kafka{t: t, Brokers: brokers, Client: client, Admin: kadm.NewClient(client)}
}

// CreateTopic creates a topic and waits until it can be used.
func (k *Kafka) CreateTopic(name string, partitions int, configs map[string]string) {
	k.t.Helper()
	settings := map[string]*string{}
	for key, value := range configs {
		settings[key] = &value
	}
	_, err := k.Admin.CreateTopic(k.t.Context(), int32(partitions), -1, settings, name)
	Check(k.t, err)
	k.Starts(name)
}

// Produce writes records and waits until they are stored.
func (k *Kafka) Produce(records ...*kgo.Record) {
	k.t.Helper()
	Check(k.t, k.Client.ProduceSync(k.t.Context(), records...).FirstErr())
}

// Starts returns the first offset of each partition.
func (k *Kafka) Starts(topic string) map[int32]int64 {
	k.t.Helper()
	offsets := map[int32]int64{}
	Until(k.t, func() error {
		listed, err := k.Admin.ListStartOffsets(k.t.Context(), topic)
		if err != nil {
			return err
		}
		if err := listed.Error(); err != nil {
			return err
		}
		listed.Each(func(o kadm.ListedOffset) { offsets[o.Partition] = o.Offset })
		return Unless(len(offsets) > 0, "topic %s has no partitions", topic)
	})
	return offsets
}

// Read returns what a read_committed consumer sees up to the topic's present end, each partition in order.
// It waits for open transactions.
func (k *Kafka) Read(topic string) (records []*kgo.Record) {
	k.t.Helper()
	ctx, cancel := context.WithTimeout(k.t.Context(), Patience)
	defer cancel()
	Until(k.t, func() error { // a partition may be between leaders
		records = nil
		return broker.ReadCommitted(ctx, k.Brokers, topic, func(record *kgo.Record) error {
			records = append(records, record)
			return nil
		})
	})
	return records
}

// Rows returns a topic's JSON values, as Row writes them.
func (k *Kafka) Rows(topic string) (rows []string) {
	k.t.Helper()
	for _, record := range k.Read(topic) {
		rows = append(rows, Normal(k.t, record.Value))
	}
	return rows
}
