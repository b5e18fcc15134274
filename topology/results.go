package topology

import (
	"fmt"
	"slices"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/keytable"
	"aggsvc/serde"
)

// results gathers an operator's rows into batches for the steps after it. Those
// rows are the origins there, so they are what a failure dead-letters.
type results struct {
	task    *stageTask
	flow    flow
	fields  []column.Field
	columns []*column.Vector

	// Of the batch being gathered:

	times     []int64 // one for each row
	retracted []bool
	failures  []expr.Failure
	timing    timing
	upserts   bool

	origins []int32
	screen  screen
	keys    column.Reader
	json    serde.Encoder
}

func newResults(t *stageTask, out *outbox, sink receiver) *results {
	r := &results{task: t, fields: t.operator.fields()}
	r.columns = column.NewVectors(column.Types(r.fields))
	r.flow = flow{query: t.stage.Query, deployment: t.deployment, partition: t.partition, out: out, judge: r, sink: sink}
	r.flow.build(t.stage.Steps, StageInput{Stage: t.stage})
	return r
}

// begin says what kind of rows come next.
func (r *results) begin(timing timing, upserts bool) {
	if timing != r.timing || upserts != r.upserts {
		r.flush()
		r.timing, r.upserts = timing, upserts
	}
}

// addKey starts a row with a key's columns, the first count of them.
func (r *results) addKey(key []byte, count int) {
	r.keys.Reset(key)
	column.ReadRow(&r.keys, r.columns[:count])
}

// addGroups starts a row for each group: its key, then the result of each call.
func (r *results) addGroups(keys *keytable.Table, keyIDs []int32, keyCount int, all accumulators, groups []int32) {
	for _, id := range keyIDs {
		r.addKey(keys.Key(id), keyCount)
	}
	for i, a := range all {
		out := r.columns[keyCount+i]
		for _, group := range groups {
			if err := a.Result(group, out); err != nil {
				r.failures = append(r.failures, expr.Failure{Row: out.Len() - 1, Err: fmt.Errorf("%s: %w", r.fields[keyCount+i].Name, err)})
			}
		}
	}
}

// endWindowed ends a row with its window.
func (r *results) endWindowed(window bounds, retracted bool) {
	window.appendTo(r.columns[len(r.columns)-3:])
	r.end(window.time, retracted)
}

// end ends a row, giving the time by which ordered aggregates place it.
func (r *results) end(time int64, retracted bool) {
	r.times, r.retracted = append(r.times, time), append(r.retracted, retracted)
}

func (r *results) flushIfFull() {
	if len(r.times) >= batchRows {
		r.flush()
	}
}

// flush sends the rows through the steps.
func (r *results) flush() { r.flushThrough(nil) }

// flushThrough is as flush, for the rows that pass a filter.
func (r *results) flushThrough(condition *filter) {
	count := len(r.times)
	if count == 0 {
		return
	}
	if err := r.keys.Err(); err != nil {
		r.task.shelf.fail(stateError(err))
	}
	r.origins = sequence(r.origins, count)
	in := rows{Batch: column.Batch{Columns: r.columns, Rows: count}, origins: r.origins, upserts: r.upserts, timing: r.timing}
	if slices.Contains(r.retracted, true) {
		in.retracted = r.retracted
	}
	if len(r.flow.exchanges) > 0 {
		watermarks := resized(r.flow.watermarks[EventTime], count)
		for i := range watermarks {
			watermarks[i] = r.task.position.done
		}
		r.flow.watermarks[EventTime], r.flow.watermarks[ProcessingTime] = watermarks, watermarks
	}
	r.flow.fates = zeroed(r.flow.fates, count)
	in = r.screen.remove(in, r.failures, r)
	if condition != nil {
		in = condition.apply(in)
	}
	send(r.flow.first, in)
	for origin, fate := range r.flow.fates {
		if fate.isLate() {
			r.flow.out.reject(r.task.job.LateTopic(), r.rejection(int32(origin), lateReason))
		}
	}
	column.Truncate(r.columns, 0)
	r.times, r.retracted, r.failures = r.times[:0], r.retracted[:0], r.failures[:0]
}

func (r *results) dead(origin int32, cause error) {
	if r.flow.fates[origin]&failed == 0 {
		r.flow.fates[origin] |= failed
		r.reject(r.columns, int(origin), cause)
	}
}

// reject dead-letters a row with the operator's columns.
func (r *results) reject(columns []*column.Vector, row int, cause error) {
	r.flow.out.counts.Dead++
	r.flow.out.reject(r.task.job.DeadLetterTopic(), r.describe(columns, row, cause.Error()))
}

func (r *results) rejection(origin int32, reason string) Output {
	return r.describe(r.columns, int(origin), reason)
}

func (r *results) describe(columns []*column.Vector, row int, reason string) Output {
	if r.json == nil {
		r.json = newJSONEncoder(r.fields)
	}
	value, err := r.json.Encode(nil, columns, row)
	if err != nil {
		value, reason = []byte("{}"), fmt.Sprintf("%s (the row cannot be shown: %v)", reason, err)
	}
	return rejected{Record: Record{Value: value}, query: r.flow.query.Name, reason: reason}.output()
}

// place has no partition or offset to give: they would depend on the order of firing.
func (r *results) place(origin int32) (int64, int32, int64) { return r.times[origin], 0, 0 }
