package engine

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"aggsvc/internal/engine/report"
	"aggsvc/topology"
)

// ledger counts what this process has committed, and keeps its latest records.
type ledger struct {
	job     *topology.Job
	changed bool // something has, since the last snapshot

	rebalances, commits, aborts int64
	commitTime, resultLatency   report.Histogram
	totals                      map[string]report.Totals
	recent                      map[string][]report.Record // by topic; a slice is replaced, never changed
	sequence                    int64
}

func newLedger(b *blueprint) ledger {
	l := ledger{job: b.job, totals: map[string]report.Totals{}, recent: map[string][]report.Record{}}
	for _, u := range b.units {
		l.totals[u.name] = report.Totals{Kind: u.kind()}
	}
	return l
}

func (l *ledger) restored(t *task) {
	l.changed = true
	if restore := t.restore.Load(); restore != nil {
		totals := l.totals[t.unit.name]
		totals.RestoredBytes += restore.Bytes
		l.totals[t.unit.name] = totals
	}
}

// record counts a finished commit, before its tasks are told of it.
func (l *ledger) record(c *commit) {
	l.changed = true
	if c.committed.IsZero() {
		l.aborts++
		return
	}
	l.commits++
	l.commitTime.Observe(c.committed.Sub(c.began))
	for i := range c.parts {
		l.count(&c.parts[i], c.committed)
	}
	l.keep(c)
}

func (l *ledger) count(p *part, at time.Time) {
	counts := p.Progress.Counts
	if before := p.task.progress; before != nil {
		counts = counts.Since(before.Counts)
	}
	totals := l.totals[p.task.unit.name]
	totals.Add(counts)
	totals.RecordsIn += p.intake.records
	totals.BytesIn += p.intake.bytes
	totals.StateReads += p.stateReads
	totals.StateWrites += int64(len(p.Changes))
	for _, change := range p.Changes {
		totals.ChangelogBytes += int64(len(change.Key) + len(change.Value))
	}
	l.totals[p.task.unit.name] = totals
	if counts.Results > 0 && p.caughtUp && p.intake.records > 0 {
		l.resultLatency.Observe(max(at.Sub(time.UnixMilli(p.intake.newest)), 0))
	}
}

// keep copies the commit's last outputs to each topic.
func (l *ledger) keep(c *commit) {
	latest, full := map[string][]*topology.Output{}, ""
	for _, p := range slices.Backward(c.parts) {
		for i := len(p.Outputs) - 1; i >= 0; i-- {
			switch output := &p.Outputs[i]; {
			case output.Topic == full: // spares a large window's rows the map
			case len(latest[output.Topic]) < report.RecentLimit:
				latest[output.Topic] = append(latest[output.Topic], output)
			default:
				full = output.Topic
			}
		}
	}
	for topic, outputs := range latest {
		old := l.recent[topic]
		records := slices.Grow(slices.Clone(old[max(len(old)+len(outputs)-report.RecentLimit, 0):]), len(outputs))
		for _, output := range slices.Backward(outputs) {
			l.sequence++
			records = append(records, copyOutput(output, l.sequence, c.committed))
		}
		l.recent[topic] = records
	}
}

func copyOutput(output *topology.Output, sequence int64, at time.Time) report.Record {
	cut := func(b []byte) []byte { return bytes.Clone(b[:min(len(b), report.RecentBytes)]) }
	record := report.Record{
		Sequence: sequence, At: at, Topic: output.Topic, Key: cut(output.Key), Value: cut(output.Value),
		Truncated: max(len(output.Key), len(output.Value)) > report.RecentBytes, Headers: map[string]string{},
	}
	topology.EachHeader(output.Headers, func(key, value []byte) {
		if name := string(key); strings.HasPrefix(name, "aggsvc-") {
			record.Headers[name] = string(cut(value))
		}
	})
	return record
}

func (l *ledger) fill(s *report.Snapshot) {
	s.Rebalances, s.Commits, s.Aborts, s.Totals = l.rebalances, l.commits, l.aborts, maps.Clone(l.totals)
	s.CommitTime, s.ResultLatency = l.commitTime, l.resultLatency
	s.Late, s.Dead, s.Results = l.recent[l.job.LateTopic()], l.recent[l.job.DeadLetterTopic()], map[string][]report.Record{}
	for _, query := range l.job.Queries {
		s.Results[query.Name] = l.recent[query.Sink.Topic]
	}
	l.changed = false
}
