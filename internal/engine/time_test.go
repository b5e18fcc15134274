package engine

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/internal/engine/report"
	"aggsvc/topology"
)

func TestEmptyPartitionGoesIdle(t *testing.T) {
	f := newFixture(t, 2, sums)
	f.watermark = ", idle_timeout: 500ms"
	f.send(event{0, "a", 1, 1000}, event{0, "a", 2, 25_000})
	// Each instance has one partition, and must learn of the other from Kafka.
	f.start(Options{MinMembers: 2})
	f.start(Options{MinMembers: 2}).until("ready", func(s report.Snapshot) bool { return s.Ready })
	f.eventually("the window", func() bool { return len(f.rows("sums")) > 0 })
	f.expect("sums", sumsOf(f.sent, 20_000))
}

func TestOpenTransactionKeepsAPartitionActive(t *testing.T) {
	f := newFixture(t, 2, sums)
	f.watermark = ", idle_timeout: 300ms"
	commit := f.sendUncommitted(event{1, "a", 4, 2000})
	f.send(event{0, "a", 1, 1000}, event{0, "a", 2, 25_000})
	f.serve()
	time.Sleep(time.Second)
	commit()
	f.eventually("the window", func() bool { return len(f.rows("sums")) > 0 })
	f.expect("sums", sumsOf(f.sent, 20_000))
}

func TestLateAfterRestart(t *testing.T) {
	f := newFixture(t, 1, sums)
	f.generate(120)
	f.run(UntilEnd)
	onTime := f.sent
	f.send(event{0, "late", 5, 9_999})
	f.check(f.client.ProduceSync(t.Context(), &kgo.Record{Topic: f.input, Value: []byte("{")}).FirstErr())
	s := f.run(Drain)
	f.expect("sums", sumsOf(onTime, 1<<62))
	if late := f.rows("late"); len(late) != 1 || late[0].K != "late" || len(f.read(f.name+"-dead-letter")) != 1 {
		t.Errorf("the late topic holds %v", late)
	}
	if len(s.Late) != 1 || len(s.Dead) != 1 || s.Dead[0].Headers[topology.HeaderOffset] != "121" {
		t.Errorf("the snapshot holds %v and %v", s.Late, s.Dead)
	}
}

func TestPartitionsAddedMidWindow(t *testing.T) {
	f := newFixture(t, 1, sums+copies)
	f.generate(150)
	p := f.serve()
	p.until("the first window", func(s report.Snapshot) bool { return s.Totals["sums-1"].Results > 0 })
	f.check(must(f.admin.UpdatePartitions(t.Context(), 3, f.input)).Error())
	f.eventually("the partitions", func() bool { return len(must(f.admin.ListEndOffsets(t.Context(), f.input))[f.input]) == 3 })
	f.client.PurgeTopicsFromClient(f.input)
	f.partitions = 3
	f.generate(30)
	p.until("their records", func(s report.Snapshot) bool { return s.Totals["events"].Used == 180 })
	f.generate(200)
	p.until("the rest", func(s report.Snapshot) bool { return s.Totals["events"].Used == 380 })
	p.stop()
	f.drainAndExpect()
}

func TestIdleInstanceCommitsNothing(t *testing.T) {
	f := newFixture(t, 2, sums+totals)
	f.generate(300)
	p := f.serve()
	f.eventually("no lag", func() bool {
		app := must(p.Describe(t.Context()))
		return app.Queries[0].Counts.Results == int64(len(sumsOf(f.sent, 20_000))) &&
			!slices.ContainsFunc(app.Tasks, func(t report.Task) bool { return t.Lag > 0 })
	})
	f.eventually("a second without a commit", func() bool {
		before := p.Snapshot().Commits
		time.Sleep(time.Second)
		return p.Snapshot().Commits == before
	})
}

func TestClosedWindowDoesNotWaitForTheInterval(t *testing.T) {
	f := newFixture(t, 2, sums)
	f.interval = "5m"
	p := f.serve()
	for window := int64(1); window <= 3; window++ {
		f.generate(104)
		want := sumsOf(f.sent, window*windowMillis)
		p.until("the window", func(s report.Snapshot) bool { return s.Totals["sums-1"].Results == int64(len(want)) })
		f.expect("sums", want)
	}
	if latency := p.Snapshot().ResultLatency; latency.Count == 0 {
		t.Error("no latency was observed")
	}
}
