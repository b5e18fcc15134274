package kafka

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/internal/config"
	"aggsvc/test/broker"
	"aggsvc/topology"
)

func TestMain(m *testing.M) {
	if !broker.IsReal() {
		missingGrace, connectTimeout = time.Second, 3*time.Second
	}
	os.Exit(m.Run())
}

// rig is a client of a cluster. Its helpers end the test on any error.
type rig struct {
	*testing.T
	*Client
	ctx   context.Context
	seeds []string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return rigOn(t, config.Kafka{Brokers: broker.ForTest(t)})
}

// newFakeRig is for tests that inject faults, which only kfake allows.
func newFakeRig(t *testing.T, options ...kfake.Opt) (*rig, *kfake.Cluster) {
	t.Parallel()
	fake := startFake(t, options...)
	return rigOn(t, config.Kafka{Brokers: fake.ListenAddrs()}), fake
}

func startFake(t testing.TB, options ...kfake.Opt) *kfake.Cluster {
	fake := must(kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, options...)...))
	t.Cleanup(fake.Close)
	return fake
}

func rigOn(t *testing.T, cfg config.Kafka) *rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	client, err := Connect(ctx, cfg, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return &rig{t, client, ctx, cfg.Brokers}
}

// another is a second process on the same cluster.
func (r *rig) another() *rig { return rigOn(r.T, config.Kafka{Brokers: r.seeds}) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) equal(got, want any) {
	r.Helper()
	if got, want := fmt.Sprint(got), fmt.Sprint(want); got != want {
		r.Fatalf("got %.400s, want %.400s", got, want)
	}
}

func (r *rig) eventually(what string, condition func() bool) {
	r.Helper()
	for limit := time.Now().Add(40 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(limit) {
			r.Fatalf("waited in vain until %s", what)
		}
	}
}

func (r *rig) topic(partitions int, settings ...string) string {
	r.Helper()
	spec := TopicSpec{Name: broker.UniqueName(r), Partitions: partitions, Configs: map[string]string{}}
	for pair := range slices.Chunk(settings, 2) {
		spec.Configs[pair[0]] = pair[1]
	}
	r.ok(r.CreateTopics(r.ctx, spec))
	return spec.Name
}

func (r *rig) fetcher(budget int64) *Fetcher {
	f := must(r.NewFetcher(budget))
	r.Cleanup(f.Close)
	return f
}

func (r *rig) committer() *Committer { return r.committerAs(broker.UniqueName(r)) }

func (r *rig) committerAs(id string) *Committer {
	r.Helper()
	c, err := r.NewCommitter(r.ctx, id)
	r.ok(err)
	r.Cleanup(c.Close)
	return c
}

// library is kgo's own producer or consumer, the other implementation that ours is checked against.
func (r *rig) library(options ...kgo.Opt) *kgo.Client {
	client := must(kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(r.seeds...)}, options...)...))
	r.Cleanup(client.Close)
	return client
}

func (r *rig) put(topic string, values ...string) {
	r.Helper()
	for _, value := range values {
		r.ok(r.Put(r.ctx, TopicPartition{topic, 0}, []byte(value), []byte(value)))
	}
}

func toPartition0(topic string, values ...string) (records []Record) {
	for _, value := range values {
		records = append(records, Record{Topic: topic, Key: []byte("k"), Value: []byte(value)})
	}
	return records
}

// leaveOpen writes a transaction and does not end it.
func (r *rig) leaveOpen(c *Committer, topic string, values ...string) {
	r.Helper()
	r.ok(c.write(r.ctx, nil, toPartition0(topic, values...), nil))
}

// values reads all that has been committed to a topic's first partition.
func (r *rig) values(topic string) (values []string) {
	r.Helper()
	end := must(r.EndOffsets(r.ctx, topic))[TopicPartition{topic, 0}]
	r.ok(r.fetcher(0).Read(r.ctx, topic, 0, Earliest, end, func(records []topology.Record) error {
		for _, record := range records {
			values = append(values, string(record.Value))
		}
		return nil
	}))
	return values
}

// take reads a stream, waiting only for its wake-ups, until it fails or done holds.
func (r *rig) take(s *Stream, done func(values []string) bool) (values []string, err error) {
	r.Helper()
	for {
		records, err := s.Peek()
		for _, record := range records {
			values = append(values, string(record.Value))
		}
		s.Skip(len(records))
		if err != nil || done(values) {
			return values, err
		}
		if len(records) == 0 {
			select {
			case <-s.Wake():
			case <-r.ctx.Done():
				r.Fatalf("stuck at %d after %d values, with %+v", s.Position(), len(values), s.Status())
			}
		}
	}
}

func (r *rig) expect(s *Stream, want ...string) {
	r.Helper()
	values, err := r.take(s, func(values []string) bool { return len(values) >= len(want) })
	r.ok(err)
	r.equal(values, want)
}

func (r *rig) failure(s *Stream) error {
	r.Helper()
	_, err := r.take(s, func([]string) bool { return false })
	return err
}

func (r *rig) member(group, instance string) *Member {
	m := r.NewMember(MemberConfig{Group: group, InstanceID: instance, SessionTimeout: 6 * time.Second})
	r.Cleanup(m.Close)
	return m
}

// dealOut gives the nth member the nth partition of its first topic, and its own user data back.
func dealOut(_ context.Context, members []MemberInfo) (map[string]Assignment, error) {
	plan := map[string]Assignment{}
	for i, m := range members {
		plan[m.MemberID] = Assignment{[]TopicPartition{{m.Topics[0], int32(i)}}, m.UserData}
	}
	return plan, nil
}

func (r *rig) join(m *Member, topic, userData string) *Generation {
	return must(m.Join(r.ctx, []string{topic}, []byte(userData), dealOut))
}

func (r *rig) joinLater(m *Member, topic, userData string) <-chan *Generation {
	joined := make(chan *Generation, 1)
	go func() {
		generation, _ := m.Join(r.ctx, []string{topic}, []byte(userData), dealOut)
		joined <- generation
	}()
	return joined
}

func (r *rig) await(g *Generation, want Event) {
	r.Helper()
	select {
	case event := <-g.Events:
		r.equal(event, want)
	case <-time.After(20 * time.Second):
		r.Fatalf("event %d never came", want)
	}
}
