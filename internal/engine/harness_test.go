package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/internal/config"
	"aggsvc/internal/engine/report"
	"aggsvc/internal/plan"
	"aggsvc/internal/wait"
	"aggsvc/test/broker"
	"aggsvc/topology"
)

const patience = 40 * time.Second

// The queries of the tests, over the source "events".
const (
	sums = `
  sums:
    sql: |
      SELECT window_start, k, SUM(v) AS total FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND)
      GROUP BY window_start, window_end, k`
	totals = `
  totals:
    sql: SELECT k, SUM(v) AS total FROM events GROUP BY k`
	copies = `
  copies:
    sql: SELECT k, v AS total FROM events`
	windowMillis = 10_000
)

type event struct {
	partition int32
	K         string `json:"k"`
	V         int64  `json:"v"`
	Ms        int64  `json:"ms"`
}

// fixture is one application on a broker, and the events that it has been sent.
type fixture struct {
	*testing.T
	name, input, stateDir string
	brokers               []string
	client                *kgo.Client
	admin                 *kadm.Client
	// What the job file is made of:
	queries, watermark, sources, kafka, interval string

	partitions int32
	sent       []event
	now        int64 // the event time of the next generated event
	random     *rand.Rand
}

func newFixture(t *testing.T, partitions int32, queries string) *fixture {
	t.Parallel()
	return newFixtureOn(t, broker.ForTest(t), partitions, queries)
}

// newFakeFixture is for faults that need the embedded broker's hooks.
func newFakeFixture(t *testing.T, partitions int32, queries string) (*fixture, *kfake.Cluster) {
	t.Parallel()
	fake := must(kfake.NewCluster(kfake.NumBrokers(1)))
	t.Cleanup(fake.Close)
	return newFixtureOn(t, fake.ListenAddrs(), partitions, queries), fake
}

func newFixtureOn(t *testing.T, brokers []string, partitions int32, queries string) *fixture {
	f := &fixture{
		T: t, name: broker.UniqueName(t), stateDir: t.TempDir(), brokers: brokers, queries: queries, interval: "50ms",
		partitions: partitions, random: rand.New(rand.NewPCG(1, 2)),
	}
	f.input = f.name + "-input"
	f.client = must(kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.MetadataMinAge(10*time.Millisecond)))
	t.Cleanup(f.client.Close)
	f.admin = kadm.NewClient(f.client)
	f.createTopic(f.input, partitions, nil)
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) createTopic(name string, partitions int32, configs map[string]*string) {
	f.eventually("topic "+name, func() bool {
		_, _ = f.admin.CreateTopic(f.Context(), partitions, 1, configs, name) // refused while an older one is being deleted
		ends, err := f.admin.ListEndOffsets(f.Context(), name)
		return err == nil && ends.Error() == nil && len(ends[name]) == int(partitions)
	})
}

func (f *fixture) plan() (*config.Job, *topology.Job) {
	f.Helper()
	cfg, err := config.Parse("job.yaml", fmt.Appendf(nil, `application: %s
kafka: {brokers: [%s]%s}
sources:
  events:
    topic: %s
    columns: [k STRING, v BIGINT, ms BIGINT, "ts AS TO_TIMESTAMP_LTZ(ms, 3)", "pt AS PROCTIME()"]
    watermark: {column: ts, delay: 0s%s}%s
queries:%s
runtime: {parallelism: 4, commit_interval: %s, memory: 256MiB, state_dir: %q}
`, f.name, strings.Join(f.brokers, ","), f.kafka, f.input, f.watermark, f.sources, f.queries, f.interval, f.stateDir))
	f.check(err)
	job, err := plan.Build(f.Context(), cfg, plan.Options{})
	f.check(err)
	return cfg, job
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("timed out waiting for %s", what)
		}
	}
}

func (f *fixture) describe() *report.Application {
	cfg, job := f.plan()
	return must(Describe(f.Context(), cfg, job))
}

func (f *fixture) send(events ...event) {
	f.Helper()
	records := make([]*kgo.Record, len(events))
	for i, e := range events {
		records[i] = &kgo.Record{Topic: f.input, Partition: e.partition, Value: must(json.Marshal(e))}
	}
	f.check(f.client.ProduceSync(f.Context(), records...).FirstErr())
	f.sent = append(f.sent, events...)
}

// generate sends events in order of time, 100 ms apart, to each partition in turn.
func (f *fixture) generate(count int) {
	f.Helper()
	events := make([]event, count)
	for i := range events {
		events[i] = event{int32(i) % f.partitions, fmt.Sprint("k", f.random.IntN(20)), 1 + f.random.Int64N(1000), f.now}
		f.now += 100
	}
	f.send(events...)
}

// load generates events until the function that it returns is called.
func (f *fixture) load() (stop func()) {
	ctx, cancel := context.WithCancel(f.Context())
	var generator sync.WaitGroup
	generator.Go(func() {
		for wait.Sleep(ctx, 10*time.Millisecond) {
			f.generate(20)
		}
	})
	stop = func() { cancel(); generator.Wait() }
	f.Cleanup(stop)
	return stop
}

// read returns a topic's committed records, up to its present end.
func (f *fixture) read(topic string) (records []*kgo.Record) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	f.check(broker.ReadCommitted(ctx, f.brokers, topic, func(r *kgo.Record) error {
		records = append(records, r)
		return nil
	}))
	return records
}

// sendUncommitted writes an event in a transaction, and leaves that open.
func (f *fixture) sendUncommitted(e event) (commit func()) {
	producer := must(kgo.NewClient(kgo.SeedBrokers(f.brokers...), kgo.TransactionalID(f.name+"-eu-producer"),
		kgo.RecordPartitioner(kgo.ManualPartitioner())))
	f.Cleanup(producer.Close)
	f.check(producer.BeginTransaction())
	f.check(producer.ProduceSync(f.Context(), &kgo.Record{Topic: f.input, Partition: e.partition, Value: must(json.Marshal(e))}).FirstErr())
	return func() {
		f.Helper()
		f.check(producer.EndTransaction(f.Context(), kgo.TryCommit))
		f.sent = append(f.sent, e)
	}
}
