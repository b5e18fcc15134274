package topology

import (
	"aggsvc/windows"
)

// sourceQuery is one query's share of a source task.
type sourceQuery struct {
	flow
	task *sourceTask
	QueryProgress
	flushed int64 // the watermark that downstream tasks have been sent
	// floor is the greatest event time, and clock, that the task had read before the query was added.
	floor [ProcessingTime + 1]int64
}

func (t *sourceTask) newQuery(query *Query, steps Step) *sourceQuery {
	q := &sourceQuery{task: t, floor: [...]int64{windows.Never, windows.Never, windows.Never}}
	q.flow = flow{query: query, deployment: t.deployment, partition: t.partition, out: &t.out, judge: q}
	q.build(steps, StageInput{Source: t.source})
	id := QueryID(query.Name, t.deployment.Epochs[query.Name])
	if known := t.progress.Query(id); known != nil {
		q.QueryProgress = *known
	} else {
		q.QueryProgress = QueryProgress{ID: id, Watermark: windows.Never, AtAnnouncement: windows.Never}
		q.floor[EventTime], q.floor[ProcessingTime] = t.progress.EventTime, windows.Add(t.progress.Clock, 1)
	}
	q.flushed = q.Watermark
	q.Watermark = max(q.Watermark, t.delayed(t.progress.EventTime))
	return q
}

func (q *sourceQuery) process(in rows, now int64) {
	t := q.task
	q.context.Now = now
	byEvent, byClock := resized(q.watermarks[EventTime], len(t.records)), resized(q.watermarks[ProcessingTime], len(t.records))
	if t.source.Watermark != nil {
		delay := t.source.Watermark.Delay.Milliseconds()
		for _, origin := range in.origins {
			byEvent[origin] = max(q.Watermark, windows.Add(t.timeBefore[origin], -delay))
		}
	}
	if t.clock.inUse {
		for _, origin := range in.origins {
			byClock[origin] = t.progress.Clock
		}
	}
	q.watermarks[EventTime], q.watermarks[ProcessingTime] = byEvent, byClock
	q.run(in, len(t.records))
	q.Watermark = max(q.Watermark, t.delayed(t.progress.EventTime))

	for origin, fate := range q.fates {
		if fate.isLate() {
			t.out.reject(t.job.LateTopic(), q.rejection(int32(origin), lateReason))
		} else {
			fate &^= missed
		}
		t.fates[origin] |= fate
	}
}

// dead implements judge. With no query it stands for all of them.
func (q *sourceQuery) dead(origin int32, cause error) {
	t := q.task
	if q.query == nil {
		t.fates[origin], t.failures[origin] = failed, len(t.queries)
	} else {
		if q.fates[origin]&failed != 0 {
			return
		}
		q.fates[origin] |= failed
		t.failures[origin]++
	}
	t.lastCause[origin] = cause
	t.out.reject(t.job.DeadLetterTopic(), q.rejection(origin, cause.Error()))
}

func (q *sourceQuery) rejection(origin int32, reason string) Output {
	r := rejected{Record: q.task.records[origin], topic: q.task.source.Topic, partition: q.task.partition, reason: reason}
	if q.query != nil {
		r.query = q.query.Name
	}
	return r.output()
}

func (q *sourceQuery) place(origin int32) (int64, int32, int64) {
	t := q.task
	if t.eventTime == nil {
		return t.records[origin].Timestamp, int32(t.partition), t.records[origin].Offset
	}
	return t.times[origin], int32(t.partition), t.records[origin].Offset
}
