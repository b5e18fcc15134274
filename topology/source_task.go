package topology

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/serde"
	"aggsvc/windows"
)

// sourceTask decodes one partition once, and runs every query that reads it.
type sourceTask struct {
	job        *Job
	source     *Source
	partition  int
	deployment *Deployment
	progress   Progress
	out        outbox
	queries    []*sourceQuery
	clock      sourceClock
	deaths     deathWatch
	changed    bool // since the last Flush
	blocked    error

	// The batch at work. Its records are the origins of its rows.

	records    []Record
	decoder    *recordDecoder
	timing     *flow // judges what fails before any query
	eventTime  *projection
	millis     millis
	origins    []int32
	untimely   []bool
	picker     picker
	times      []int64 // each record's event time
	timeBefore []int64 // the greatest event time before each record
	fates      []fate  // over all queries
	failures   []int   // how many queries each record failed in
	lastCause  []error
}

// NewSourceTask returns the task of one partition of a source. committed is nil if it has never committed.
func NewSourceTask(job *Job, source *Source, partition int, deployment Deployment, committed *Progress) Task {
	t := &sourceTask{job: job, source: source, partition: partition, deployment: &deployment, progress: NewProgress(), changed: true}
	if committed != nil {
		t.progress = *committed
	}
	t.out.counts = &t.progress.Counts
	t.decoder = newRecordDecoder(source, partition)
	t.timing = &flow{judge: &sourceQuery{task: t}}
	if source.Watermark != nil {
		t.eventTime = newProjection(t.timing, []*expr.Expr{source.Watermark.Time})
	}
	for _, query := range job.Queries {
		for _, input := range query.Inputs {
			if input.Source == source {
				t.queries = append(t.queries, t.newQuery(query, input.Steps))
			}
		}
	}
	t.clock.start(t, committed == nil)
	return t
}

// delayed returns the watermark that an event time gives.
func (t *sourceTask) delayed(eventTime int64) int64 {
	if t.source.Watermark == nil {
		return windows.Never
	}
	return windows.Add(eventTime, -t.source.Watermark.Delay.Milliseconds())
}

func (t *sourceTask) Process(records []Record, now int64) (int, error) {
	taken := 0
	t.blocked = nil
	for taken < len(records) && t.blocked == nil && !t.clock.unannounced && t.need().urgency != Full {
		in := t.decode(records[taken:min(taken+batchRows, len(records))], now)
		in = t.takeEventTime(in, now)
		for _, q := range t.queries {
			q.process(in, now)
		}
		if err := t.count(); err != nil {
			return taken, err
		}
		taken += len(t.records)
	}
	t.records = nil
	t.changed = t.changed || taken > 0
	return taken, nil
}

// decode makes the records the batch at work, up to one whose schema is not known yet.
func (t *sourceTask) decode(records []Record, now int64) rows {
	t.records, t.origins = records, t.origins[:0]
	t.fates, t.failures = zeroed(t.fates, len(records)), zeroed(t.failures, len(records))
	t.lastCause = resized(t.lastCause, len(records))
	t.decoder.reset()
	clock := t.clock.processingTime(now)
	for i := range records {
		if records[i].Value == nil {
			continue
		}
		err := t.decoder.decode(&records[i], clock)
		if err == nil {
			t.origins = append(t.origins, int32(i))
		} else if errors.Is(err, serde.ErrUnavailable) {
			t.records, t.blocked = records[:i], err
			break
		} else {
			t.timing.judge.dead(int32(i), err)
		}
	}
	return rows{Batch: column.Batch{Columns: t.decoder.columns, Rows: len(t.origins)}, origins: t.origins}
}

// takeEventTime moves the partition's event time along the rows, and drops those with no usable time.
func (t *sourceTask) takeEventTime(in rows, now int64) rows {
	t.times, t.timeBefore = resized(t.times, len(t.records)), resized(t.timeBefore, len(t.records))
	if t.eventTime != nil {
		t.timing.context.Now = now
		var times *column.Vector
		in, times = splitLast(t.eventTime.extend(in))
		in = t.picker.without(in, t.advanceEventTime(in, times, now))
	}
	if in.Rows > 0 {
		t.progress.LastValid, t.progress.Idle = now, false
	}
	return in
}

func (t *sourceTask) advanceEventTime(in rows, times *column.Vector, now int64) (untimely []bool) {
	t.untimely = zeroed(t.untimely, in.Rows)
	greatest, latest := t.progress.EventTime, t.clock.latestAllowed(now)
	for row, at := range t.millis.of(times) {
		origin := in.origins[row]
		if times.Nulls[row] || at > latest || at < windows.MinTime {
			t.untimely[row] = true
			t.timing.judge.dead(origin, t.whyUntimely(at, times.Nulls[row]))
			continue
		}
		t.times[origin], t.timeBefore[origin] = at, greatest
		greatest = max(greatest, at)
	}
	t.progress.EventTime = greatest
	return t.untimely
}

func (t *sourceTask) whyUntimely(at int64, null bool) error {
	shown := time.UnixMilli(at).UTC().Format("2006-01-02 15:04:05.000")
	switch {
	case null:
		return errNoEventTime
	case at < windows.MinTime || at > windows.MaxTime:
		return fmt.Errorf("its event time %s is outside the years 0000 to 9999; check the unit of the time column", shown)
	}
	return fmt.Errorf("its event time %s is more than max_future (%s) ahead of the clock; check the producer's clock and time_zone, or raise max_future",
		shown, t.source.Watermark.MaxFuture)
}

// count adds the batch's records to the totals, and stops the job if too many are dead.
func (t *sourceTask) count() error {
	counts := &t.progress.Counts
	for i, fate := range t.fates[:len(t.records)] {
		switch {
		case fate&failed != 0:
			counts.Dead++
			if t.failures[i] >= len(t.queries) {
				if err := t.deaths.note(t.deaths.seen+int64(i), t.lastCause[i], t.source.MaxDeadRatio); err != nil {
					return &RecordError{Source: t.source, Partition: t.partition, Offset: t.records[i].Offset, Err: err}
				}
			}
		case fate&missed != 0:
			counts.Late++
		case t.records[i].Value == nil:
			counts.Tombstones++
		case fate&used != 0 || t.source.PrimaryKey != nil:
			counts.Used++
		default:
			counts.Filtered++
		}
	}
	t.deaths.seen += int64(len(t.records))
	return nil
}

func (t *sourceTask) Advance(m Moment) error {
	t.clock.advance(m)
	t.publish()
	return nil
}

// publish tells the exchanges where the task stands, for their next frames.
func (t *sourceTask) publish() {
	if t.clock.unannounced {
		return
	}
	for _, q := range t.queries {
		watermarks := [...]int64{NoClock: windows.Never, EventTime: q.Watermark, ProcessingTime: t.progress.Clock}
		for _, x := range q.exchanges {
			clock := x.spec.Clock
			x.publish(marks{watermark: watermarks[clock], floor: q.floor[clock], ended: t.progress.Ended, partitions: t.progress.Announced})
		}
	}
}

func (t *sourceTask) need() need {
	total := need{bytes: t.out.bytes}
	if t.changed && !t.clock.unannounced {
		total.urgency = Dirty
	}
	if t.clock.justEnded {
		total.urgency = Urgent
	}
	for _, q := range t.queries {
		total.add(q.need(t.job.BatchSize))
	}
	return total.settle(t.deployment, !t.progress.Lagging || t.clock.justEnded)
}

func (t *sourceTask) Status() Status {
	need := t.need()
	return Status{
		Urgency: need.urgency, Pending: need.bytes + need.held, Blocked: t.blocked,
		WakeAt: t.clock.wakeAt, NeedsPeers: t.clock.needsPeers, EventTime: t.progress.EventTime,
	}
}

func (t *sourceTask) Flush() (Effects, error) {
	t.publish()
	t.progress.Queries = nil
	for _, q := range t.queries {
		q.flush()
		q.flushed = q.Watermark
		t.progress.Queries = append(t.progress.Queries, q.QueryProgress)
	}
	t.changed, t.clock.justEnded = false, false
	progress := t.progress
	progress.Queries = slices.Clone(progress.Queries)
	return t.out.take(progress), nil
}

func (t *sourceTask) Committed() { t.out.committed() }

func (t *sourceTask) Close() {}
