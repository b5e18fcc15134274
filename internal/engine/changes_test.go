package engine

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"aggsvc/internal/engine/report"
)

func TestJobChanges(t *testing.T) {
	f := newFixture(t, 1, sums+totals)
	f.generate(150)
	f.run(UntilEnd)
	_, old := f.plan()

	f.queries = strings.Replace(sums, "'10'", "'20'", 1) + totals + copies
	notes := len(f.read(f.name + "-control"))
	f.start(Options{}).fails(true, "job.yaml:9:", `query "sums" has changed`, "new name")
	if len(f.read(f.name+"-control")) != notes || must(f.admin.ListTopics(t.Context())).Has(f.name+"-copies") {
		t.Error("a refused job wrote something")
	}
	_, refused := f.plan()

	f.queries = strings.Replace(sums, "SELECT ", "select   ", 1) + strings.Replace(sums, "sums:", "later:", 1)
	_, next := f.plan()
	f.generate(200)
	f.run(UntilEnd)

	f.queries += totals
	f.generate(50)
	f.run(Drain)
	f.expect("sums", sumsOf(f.sent, 1<<62))
	f.expect("later", sumsOf(f.sent[200:], 1<<62))
	last := f.lastTotals()
	for key, total := range totalsOf(f.sent[350:]) {
		if last[key] != total {
			t.Errorf("a query that was added again has %d for %s, want %d", last[key], key, total)
		}
	}

	var verdicts []Verdict
	for _, change := range append(Compare(old, refused), Compare(old, next)...) {
		verdicts = append(verdicts, change.Verdict)
	}
	if want := []Verdict{Refused, Kept, Added, Kept, Added, Removed}; !slices.Equal(verdicts, want) {
		t.Errorf("Compare says %v, want %v", verdicts, want)
	}
}

func TestRollingDeploy(t *testing.T) {
	f := newFixture(t, 4, sums+copies)
	stop := f.load()
	leader, follower := f.serve(), f.serve()
	leader.works()
	f.queries += totals
	first := f.serve()
	for _, old := range []*process{leader, follower} {
		old.until("no tasks", func(s report.Snapshot) bool { return s.State == report.Superseded && len(s.Tasks) == 0 })
	}
	first.until("all tasks", func(s report.Snapshot) bool { return len(s.Tasks) == 12 })
	first.works()
	follower.stop()

	newest := f.queries
	f.queries = sums + copies
	crashed := f.start(Options{})
	crashed.until("no tasks after a restart with the job that it had", func(s report.Snapshot) bool { return s.State == report.Superseded })
	first.works()
	crashed.stop()

	f.queries = newest
	second := f.serve()
	leader.stop()
	second.works()
	stop()
	first.stop()
	second.stop()
	f.run(Drain)
	f.expect("sums", sumsOf(f.sent, 1<<62))
	f.expect("copies", copiesOf(f.sent))
}

func TestStartIsUsedOnlyOnce(t *testing.T) {
	f := newFixture(t, 2, copies)
	f.sources = "\n    start: latest"
	f.generate(10)
	f.run(UntilEnd)
	f.generate(10)
	f.run(UntilEnd)
	f.expect("copies", copiesOf(f.sent[10:]))
}

func TestTopicsAreChecked(t *testing.T) {
	f := newFixture(t, 1, sums)
	f.createTopic(f.name+"-sums-1-repartition", 3, nil)
	f.createTopic(f.name+"-sums-1-changelog", 4, map[string]*string{"max.message.bytes": new("1000")})
	f.kafka = ", create_topics: false"
	f.start(Options{}).fails(true, "has 3 partitions, and the job needs 4", "retention.ms=604800000", "cleanup.policy=delete",
		"max.message.bytes=1000", `-control" does not exist`, `-dead-letter" does not exist`)

	real := f.input
	f.input = strings.Replace(real, "-input", "-inptu", 1)
	f.start(Options{}).fails(true, "job.yaml:5:", "does not exist", `did you mean "`+real)
}

func TestFramesAreDeletedOnceRead(t *testing.T) {
	f := newFixture(t, 1, sums)
	f.generate(500)
	f.run(UntilEnd)
	topic := f.name + "-sums-1-repartition"
	committed := must(f.admin.FetchOffsets(t.Context(), f.name))[topic]
	for partition, start := range must(f.admin.ListStartOffsets(t.Context(), topic))[topic] {
		if start.Offset == 0 || start.Offset != committed[partition].At {
			t.Errorf("partition %d starts at %d, and is committed to %d", partition, start.Offset, committed[partition].At)
		}
	}
}

// With no state folder to go by, the old job may be a replaced machine in mid-deploy, or the start of a rollback.
func TestOldJobOnAnEmptyFolderWaitsForTheNewOneToGo(t *testing.T) {
	f := newFixture(t, 2, sums)
	f.run(UntilEnd)
	f.queries = sums + totals
	stop, newer := f.load(), f.serve()
	newer.works()

	f.queries, f.stateDir = sums, t.TempDir()
	for range 2 {
		older := f.start(Options{})
		older.until("no tasks", func(s report.Snapshot) bool { return s.State == report.Superseded })
		newer.works()
		older.stop()
	}
	older := f.serve()
	stop()
	f.eventually("every total", func() bool { return maps.Equal(f.lastTotals(), totalsOf(f.sent)) })

	newer.stop()
	older.until("the old job's tasks", func(s report.Snapshot) bool { return s.State == report.Working && len(s.Tasks) == 6 })
	f.generate(100)
	older.stop()
	f.drainAndExpect()
}
