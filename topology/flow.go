package topology

import (
	"fmt"

	"aggsvc/expr"
)

// judge is told what became of the records, or operator rows, that a flow is given.
type judge interface {
	dead(origin int32, cause error)
	// rejection returns what the late topic gets for an origin, valid until the next call.
	rejection(origin int32, reason string) Output
	// place returns the origin's event time, partition and offset, as far as it has them.
	place(origin int32) (time int64, partition int32, offset int64)
}

// fate is what has happened to an origin in one query. A record with several
// windows or branches can be both used and missed.
type fate uint8

const (
	used fate = 1 << iota
	missed
	failed
)

// isLate reports whether the record missed all its windows.
func (f fate) isLate() bool { return f == missed }

// flow is one query's steps at work in one task.
type flow struct {
	query      *Query
	deployment *Deployment
	partition  int
	out        *outbox
	judge      judge
	context    expr.Context
	first      receiver
	exchanges  []*exchange
	// sink, if set before build, gets the rows meant for the query's sink.
	sink receiver

	// For each origin of the batch at work:

	fates []fate
	// watermarks has the task's watermark as it stood before the origin, by Clock.
	watermarks [ProcessingTime + 1][]int64
}

// build makes the receivers of the steps that follow a source or a stage.
func (f *flow) build(first Step, from StageInput) {
	built := map[Step]receiver{}
	var receiverOf func(Step) receiver
	receiverOf = func(step Step) receiver {
		if built[step] == nil {
			var next []receiver
			for _, successor := range step.Successors() {
				next = append(next, receiverOf(successor))
			}
			built[step] = f.newReceiver(step, next, from)
		}
		return built[step]
	}
	f.first = receiverOf(first)
}

func (f *flow) newReceiver(step Step, next []receiver, from StageInput) receiver {
	switch step := step.(type) {
	case *Filter:
		return newFilter(f, step.Condition, next[0])
	case *Project:
		return &project{newProjection(f, step.Columns), next[0]}
	case *Fork:
		return fork(next)
	case *AssignWindows:
		return newAssignWindows(f, step, next[0])
	case *Unnest:
		return newUnnest(step, next[0])
	case *Lookup:
		return newLookup(f, step, next[0])
	case *Exchange:
		from.Exchange = step
		x := newExchange(f, from)
		f.exchanges = append(f.exchanges, x)
		return x
	case *Sink:
		if f.sink == nil {
			f.sink = newSink(f, step)
		}
		return f.sink
	}
	panic(fmt.Sprintf("topology: unknown step %T", step))
}

// run sends rows, whose origins are below the given count, through the steps.
func (f *flow) run(in rows, origins int) {
	f.fates = zeroed(f.fates, origins)
	send(f.first, in)
}

func send(to receiver, in rows) {
	if in.Rows > 0 {
		to.push(in)
	}
}

func (f *flow) need(batchSize int) need {
	var total need
	for _, x := range f.exchanges {
		total.add(x.need(batchSize))
	}
	return total
}

func (f *flow) flush() {
	for _, x := range f.exchanges {
		x.flush()
	}
}
