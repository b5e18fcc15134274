package kafka

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/test/broker"
	"aggsvc/topology"
)

func TestKgoReadsWhatWasCommitted(t *testing.T) {
	const partitions = 3
	r, random := newRig(t), rand.New(rand.NewPCG(3, 4))
	topic, c := r.topic(partitions), r.committer()
	var records []Record
	for i := range 20_000 {
		record := Record{Topic: topic, Partition: AnyPartition, Key: randomBytes(random, 9), Value: fmt.Appendf(nil, "%d %s", i, randomBytes(random, 400))}
		if i%5 == 0 {
			record.Partition, record.Headers = 2, topology.AppendHeaders(nil, topology.Header{Key: "h", Value: randomBytes(random, 4)})
		}
		records = append(records, record)
	}
	r.ok(c.Commit(r.ctx, nil, records[:2], nil))
	r.ok(c.Commit(r.ctx, nil, records[2:], nil))

	consumer := r.library(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	java, last := kgo.StickyKeyPartitioner(nil).ForTopic(topic), [partitions]int{}
	for seen := 0; seen < len(records); {
		fetches := consumer.PollFetches(r.ctx)
		r.ok(fetches.Err())
		for _, got := range fetches.Records() {
			var i int
			must(fmt.Sscan(string(got.Value), &i))
			want := records[i]
			if want.Partition == AnyPartition && want.Key != nil {
				want.Partition = int32(java.Partition(got, partitions))
			}
			if got.Offset != want.Offset || want.Partition != AnyPartition && got.Partition != want.Partition || i < last[got.Partition] ||
				!sameBytes(got.Key, want.Key) || !sameBytes(got.Value, want.Value) || !sameBytes(wireHeaders(got.Headers), want.Headers) ||
				time.Since(got.Timestamp).Abs() > time.Hour {
				t.Fatalf("got %+v, want %+v", got, want)
			}
			last[got.Partition] = i
			seen++
		}
	}
}

func TestStableCommitsWaitForAnOpenTransaction(t *testing.T) {
	r := newRig(t)
	topic, group, c := r.topic(2), broker.UniqueName(t), r.committer()
	generation, both := r.join(r.member(group, "a"), topic, ""), []TopicPartition{{topic, 0}, {topic, 1}}
	first, second := Commits{both[0]: {5, "first"}}, Commits{both[0]: {9, "second"}}
	r.ok(c.Commit(r.ctx, generation, nil, first))
	r.equal(must(r.StableCommits(r.ctx, group, both)), first)

	r.ok(c.write(r.ctx, generation, nil, second))
	r.equal(must(r.LatestCommits(r.ctx, group)), first)
	brief, cancel := context.WithTimeout(r.ctx, 200*time.Millisecond)
	defer cancel()
	_, err := r.StableCommits(brief, group, both)
	r.equal(errors.Is(err, context.DeadlineExceeded), true)
	must(c.end(r.ctx))
	r.equal(must(r.StableCommits(r.ctx, group, both)), second)
}

func TestZombieCommitsNothing(t *testing.T) {
	r := newRig(t)
	topic, group, c := r.topic(1), broker.UniqueName(t), r.committer()
	zombie := r.NewMember(MemberConfig{Group: group, InstanceID: "zombie", SessionTimeout: time.Second})
	old := r.join(zombie, topic, "")
	zombie.Close()
	heir := r.another().member(group, "heir")
	r.eventually("the zombie expires", func() bool { return len(must(r.DescribeGroup(r.ctx, group)).Members) == 0 })
	current := r.join(heir, topic, "")

	failure, _ := errors.AsType[*CommitError](c.Commit(r.ctx, old, toPartition0(topic, "zombie"), Commits{{topic, 0}: {Offset: 7}}))
	r.equal(failure != nil && failure.Aborted && failure.Stale, true)
	r.equal(len(must(r.StableCommits(r.ctx, group, []TopicPartition{{topic, 0}}))), 0)
	r.ok(c.Commit(r.ctx, current, toPartition0(topic, "heir"), Commits{{topic, 0}: {Offset: 1}}))
	r.equal(r.values(topic), []string{"heir"})

	r.ok(heir.Leave(r.ctx))
	defer zombie.Close()
	r.equal(r.join(zombie, topic, "").Continuous, false)
}

func TestFence(t *testing.T) {
	r := newRig(t)
	topic, prefix := r.topic(1), broker.UniqueName(t)
	gone, live, foreign := r.committerAs(prefix+"-gone"), r.committerAs(prefix+"-live"), r.committerAs(prefix+"-gone-too")
	for _, c := range []*Committer{gone, live, foreign} {
		r.leaveOpen(c, topic, c.id)
	}
	r.equal(must(r.Fence(r.ctx, []string{gone.id, prefix + "-never-used"})), []string{gone.id})
	must(live.end(r.ctx))
	must(foreign.end(r.ctx))

	// The fenced committer fails once, and then works again.
	failure, _ := errors.AsType[*CommitError](gone.Commit(r.ctx, nil, toPartition0(topic, "fenced"), nil))
	r.equal(failure != nil && failure.Aborted && !failure.Stale, true)
	r.ok(gone.Commit(r.ctx, nil, toPartition0(topic, "back"), nil))
	r.equal(r.values(topic), []string{live.id, foreign.id, "back"})
}

func TestOversizedRecordIsFatal(t *testing.T) {
	r, random := newRig(t), rand.NewChaCha8([32]byte{})
	topic, c := r.topic(1, "max.message.bytes", "10000"), r.committer()
	noise := func(size int) string {
		b := make([]byte, size)
		_, _ = random.Read(b)
		return string(b)
	}
	err := c.Commit(r.ctx, nil, toPartition0(topic, "small", noise(20_000)), nil)
	if !IsFatal(err) || !strings.Contains(err.Error(), "20001 bytes is too large") || !strings.Contains(err.Error(), "max.message.bytes") {
		t.Fatalf("got %v", err)
	}
	// Records that fit singly are split into batches that fit.
	fitting := []string{noise(6000), noise(6000), noise(6000)}
	r.ok(r.committer().Commit(r.ctx, nil, toPartition0(topic, fitting...), nil))
	r.equal(r.values(topic), fitting)
}

func TestCommitToMissingTopicIsFatal(t *testing.T) {
	r := newRig(t)
	err := r.committer().Commit(r.ctx, nil, toPartition0(broker.UniqueName(t), "a"), nil)
	r.equal(errors.Is(err, ErrNoTopic) && IsFatal(err), true)
}
