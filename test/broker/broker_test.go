package broker

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func connect(t *testing.T, seeds []string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(seeds...), kgo.MetadataMinAge(100*time.Millisecond))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// commitRecord writes one record to a new topic in a transaction and returns the topic.
func commitRecord(t *testing.T, seeds []string) string {
	t.Helper()
	topic := UniqueName(t)
	client := connect(t, seeds, kgo.TransactionalID(topic))
	_, err := kadm.NewClient(client).CreateTopic(deadline(t), 1, -1, nil, topic)
	must(t, err)
	must(t, client.BeginTransaction())
	must(t, client.ProduceSync(deadline(t), &kgo.Record{Topic: topic, Value: []byte("kept")}).FirstErr())
	must(t, client.EndTransaction(deadline(t), kgo.TryCommit))
	return topic
}

func expectRecord(t *testing.T, seeds []string, topic string) {
	t.Helper()
	fetches := connect(t, seeds, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted())).PollFetches(deadline(t))
	must(t, fetches.Err())
	if records := fetches.Records(); len(records) != 1 || string(records[0].Value) != "kept" {
		t.Fatalf("read %v, want the one record written", records)
	}
}

func TestForTestServesTransactions(t *testing.T) {
	seeds := ForTest(t)
	expectRecord(t, seeds, commitRecord(t, seeds))
}

func TestUniqueName(t *testing.T) {
	t.Run("Odd name/é"+strings.Repeat("x", 300), func(t *testing.T) {
		name := UniqueName(t)
		if !regexp.MustCompile(`^testuniquename-odd-name-[a-z0-9-]{1,30}$`).MatchString(name) || name == UniqueName(t) {
			t.Fatalf("%q is not a short, legal and fresh name", name)
		}
	})
}

func TestListenersStayOnLoopback(t *testing.T) {
	c := &Cluster{options: Options{Brokers: 4, TLS: true}, dir: t.TempDir()}
	must(t, c.placeNodes())
	for _, n := range c.Nodes {
		for listener := range strings.SplitSeq(c.properties(n)["listeners"], ",") {
			if !strings.Contains(listener, "://127.0.0.1:") {
				t.Errorf("broker %d listens on %s", n.ID, listener)
			}
		}
	}
}
