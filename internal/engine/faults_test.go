package engine

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"aggsvc/internal/engine/report"
)

func TestRebalancesUnderLoad(t *testing.T) {
	f := newFixture(t, 4, sums+totals+copies)
	stop := f.load()
	group := []*process{f.serve()}
	for len(group) < 4 {
		group[0].works()
		group = append(group, f.serve())
	}
	for _, p := range group {
		p.until("an even share", func(s report.Snapshot) bool { return s.Members == 4 && len(s.Tasks) == 3 })
		p.works()
	}
	if log := group[0].logged.String(); !strings.Contains(log, "tasks=6 kept=6") {
		t.Errorf("the first instance did not keep the tasks that stayed:\n%s", log)
	}
	group[0].stop()
	group[2].stop()
	group[1].until("half of the tasks", func(s report.Snapshot) bool { return len(s.Tasks) == 6 })
	group[1].works()
	stop()
	group[1].stop()
	group[3].stop()
	f.drainAndExpect()
}

// The member is put out of the group behind its back, as after a long pause, and works on until it finds out.
func TestZombie(t *testing.T) {
	f := newFixture(t, 4, sums+totals+copies)
	stop := f.load()
	zombie, other := f.serve(), f.serve()
	for range 2 {
		zombie.until("two members", func(s report.Snapshot) bool { return s.Members == 2 })
		zombie.works()
		before := zombie.Snapshot()
		left := must(f.admin.LeaveGroup(t.Context(), kadm.LeaveGroup(f.name).InstanceIDs(before.Instance)))
		f.check(left.Error())
		zombie.until("it to join again", func(s report.Snapshot) bool { return s.Rebalances > before.Rebalances })
	}
	zombie.works()
	stop()
	zombie.stop()
	other.stop()
	if log := zombie.logged.String(); !strings.Contains(log, "last commit") {
		t.Errorf("the fault hit no work:\n%s", log)
	}
	f.drainAndExpect()
}

func TestFencedProducer(t *testing.T) {
	f := newFixture(t, 2, sums+totals+copies)
	stop, p := f.load(), f.serve()
	f.eventually("three failed commits", func() bool {
		p.works()
		rival := must(kgo.NewClient(kgo.SeedBrokers(f.brokers...), kgo.TransactionalID(f.name+"-"+p.Snapshot().Instance)))
		defer rival.Close()
		_, _, _ = rival.ProducerID(t.Context())
		return p.Snapshot().Aborts >= 3
	})
	p.works()
	stop()
	p.stop()
	f.drainAndExpect()
}

func TestFailedCommits(t *testing.T) {
	f, fake := newFakeFixture(t, 2, sums+totals+copies)
	stop, p := f.load(), f.serve()
	// At the newest version, ending a transaction would also change the producer's epoch.
	oldClient := must(kgo.NewClient(kgo.SeedBrokers(f.brokers...), kgo.MaxVersions(kversion.V3_7_0())))
	defer oldClient.Close()
	refuseOffsets := func(request kmsg.Request) (kmsg.Response, error, bool) {
		commit := request.(*kmsg.TxnOffsetCommitRequest)
		response := commit.ResponseKind().(*kmsg.TxnOffsetCommitResponse)
		for _, topic := range commit.Topics {
			refused := kmsg.TxnOffsetCommitResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, partition := range topic.Partitions {
				refused.Partitions = append(refused.Partitions,
					kmsg.TxnOffsetCommitResponseTopicPartition{Partition: partition.Partition, ErrorCode: kerr.IllegalGeneration.Code})
			}
			response.Topics = append(response.Topics, refused)
		}
		return response, nil, true
	}
	// The broker commits, or does not, and either way answers with an error, and then refuses the retry.
	unknownOutcome := func(commits bool) {
		var forwarding atomic.Bool
		answers := []*kerr.Error{kerr.UnknownServerError, kerr.ProducerFenced}
		fake.ControlKey(kmsg.EndTxn.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			if forwarding.Load() || len(answers) == 0 {
				return nil, nil, false
			}
			if end := *request.(*kmsg.EndTxnRequest); commits && len(answers) == 2 {
				forwarding.Store(true)
				fake.SleepControl(func() { must(0, kerr.ErrorForCode(must(end.RequestWith(t.Context(), oldClient)).ErrorCode)) })
				forwarding.Store(false)
			}
			fake.KeepControl()
			response := request.ResponseKind().(*kmsg.EndTxnResponse)
			response.ErrorCode, answers = answers[0].Code, answers[1:]
			return response, nil, true
		})
	}
	for _, inject := range []func(){
		func() { fake.ControlKey(kmsg.TxnOffsetCommit.Int16(), refuseOffsets) },
		func() { unknownOutcome(false) },
		func() { unknownOutcome(true) },
	} {
		p.works()
		aborts := p.Snapshot().Aborts
		inject()
		p.until("a failed commit", func(s report.Snapshot) bool { return s.Aborts > aborts })
	}
	p.works()
	stop()
	p.stop()
	if n := strings.Count(p.logged.String(), "outcome is unknown"); n != 2 {
		t.Errorf("%d outcomes were unknown, want 2", n)
	}
	f.drainAndExpect()
}

// The producer's transactional id starts as this application's do.
func TestAnotherApplicationIsNotFenced(t *testing.T) {
	f := newFixture(t, 1, copies)
	f.serve().stop()
	commit := f.sendUncommitted(event{0, "theirs", 1, 0})
	f.stateDir = t.TempDir() // so the first instance is absent
	p := f.serve()
	time.Sleep(200 * time.Millisecond)
	commit()
	p.until("the record", func(s report.Snapshot) bool { return s.Totals["events"].Used == 1 })
}

func TestDuplicateInstanceIDStopsTheOlderProcess(t *testing.T) {
	f := newFixture(t, 2, sums+copies)
	stop, older := f.load(), f.serve()
	older.works()
	f.stateDir = t.TempDir()
	copied := filepath.Join(f.stateDir, f.name, "0")
	f.check(os.MkdirAll(copied, 0o700))
	f.check(os.WriteFile(filepath.Join(copied, "instance"), []byte(older.Snapshot().Instance), 0o600))
	newer := f.serve()
	older.fails(false, "taken this instance id", "runtime.instance_id")
	newer.works()
	stop()
	newer.stop()
	f.drainAndExpect()
}
