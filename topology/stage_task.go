package topology

import (
	"bytes"
	"fmt"

	"aggsvc/column"
	"aggsvc/windows"
)

// globalHalf is the part of an operator that runs in a stage task, a bucket at a time.
type globalHalf interface {
	// fields are the columns of the rows that it gives.
	fields() []column.Field
	// columns returns how many a block has in a pile of that kind; 0 if senders make no such pile.
	columns(pileKind) int
	// arrived notes that a block has been added to a pile.
	arrived(p *pile, content *block)
	// visit does what the sweep makes due in a bucket, and returns the watermark
	// at which there is more. Before it lets the sweep pause, it sets the cursor.
	visit(b *bucket) (due int64)
	// tickMillis says how often it has work by the wall clock; 0 for never.
	tickMillis() int64
}

// stageTask stores the blocks that senders give one partition of a stage, and sweeps them.
type stageTask struct {
	job        *Job
	stage      *Stage
	partition  int
	deployment *Deployment
	epoch      int64
	progress   Progress
	out        outbox
	changed    bool // since the last Flush

	shelf       shelf
	directory   directory
	fragments   *bucket
	senders     senders
	position    position
	savedHeader []byte

	operator globalHalf
	results  *results
	merger   merger
	sweeper
	moment    Moment
	justEnded bool
	incoming  block
}

// NewStageTask returns the task of one partition of a stage, as its state leaves it. committed is nil if it has never committed.
func NewStageTask(job *Job, stage *Stage, partition int, deployment Deployment, committed *Progress, state State) (Task, error) {
	t := &stageTask{
		job: job, stage: stage, partition: partition, deployment: &deployment, epoch: deployment.Epochs[stage.Query.Name],
		progress: NewProgress(), shelf: shelf{state: state}, changed: committed == nil,
	}
	if committed != nil {
		t.progress = *committed
	}
	t.out.counts = &t.progress.Counts
	if err := t.restore(); err != nil {
		return nil, t.describe(err)
	}
	switch op := stage.Operator.(type) {
	case *WindowAggregate:
		t.operator = newGlobalWindows(t, op)
	case *SessionAggregate:
		t.operator = newGlobalSessions(t, op)
	case *GroupAggregate:
		t.operator = newGlobalGroups(t, op)
	case *Join:
		t.operator = newGlobalJoin(t, op)
	default:
		panic(fmt.Sprintf("topology: unknown operator %T", op))
	}
	t.results = newResults(t, &t.out, nil)
	t.news = true
	return t, nil
}

func (t *stageTask) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("stage %s partition %d: %w", t.stage.Name, t.partition, err)
}

// err returns the first failure that makes the task's work unfit to commit.
func (t *stageTask) err() error {
	if err := t.merger.err(); err != nil {
		t.shelf.fail(stateError(err))
	}
	return t.describe(t.shelf.err)
}

func (t *stageTask) Process(records []Record, _ int64) (int, error) {
	for i, record := range records {
		if t.position.sweeping || t.isFull() {
			return i, t.err()
		}
		t.changed, t.news = true, true
		t.arrivedBytes += len(record.Value)
		for r := column.NewReader(record.Value); r.Len() > 0; {
			f, err := readFrame(&r)
			if err == nil {
				err = t.takeFrame(f)
			}
			if err != nil {
				return i, fmt.Errorf("topic %s partition %d, offset %d: %w", t.stage.Repartition, t.partition, record.Offset, err)
			}
		}
	}
	return len(records), t.err()
}

func (t *stageTask) takeFrame(f frame) error {
	switch {
	case f.epoch < t.epoch:
		return nil
	case f.epoch > t.epoch:
		return errNewerEpoch(t.stage)
	case f.sender.Input >= len(t.stage.Inputs):
		return column.ErrCorrupt
	}
	id := pileID{kind: fragmentPile, slice: int64(f.sender.Input), first: int64(f.sender.Partition)}
	if f.more {
		t.shelf.addCell(t.fragments, id, f.fragment)
		return nil
	}
	message := f.fragment
	if earlier := t.fragments.find(id); earlier != nil {
		message = make([]byte, 0, earlier.size+len(f.fragment))
		for fragment := range t.shelf.cells(earlier, 0) {
			message = append(message, fragment...)
		}
		if err := t.err(); err != nil {
			return err
		}
		message = append(message, f.fragment...)
		t.shelf.drop(earlier)
	}
	return t.takeMessage(f.sender, message)
}

func (t *stageTask) takeMessage(from Sender, message []byte) error {
	r := column.NewReader(message)
	m := readMarks(&r)
	for r.Len() > 0 {
		id := readPileID(&r)
		if err := t.incoming.decode(r.Cell()); err != nil {
			return err
		}
		if want := t.operator.columns(id.kind); len(t.incoming.columns) != want {
			return errColumns(len(t.incoming.columns), want)
		}
		t.directory.deal(&t.incoming, func(b *bucket, part *block) {
			t.shelf.add(b, id, part)
			t.operator.arrived(b.find(id), part)
			b.grew = true
		})
	}
	if r.Err() == nil {
		t.senders.hear(from, m)
	}
	return r.Err()
}

func (t *stageTask) need() need {
	total := t.results.flow.need(t.job.BatchSize)
	total.bytes += t.out.bytes + t.shelf.unsaved
	switch {
	case len(t.out.Outputs) > 0 || t.justEnded:
		total.urgency = max(total.urgency, Urgent)
	case t.changed || len(t.shelf.deleted) > 0:
		total.urgency = max(total.urgency, Dirty)
	}
	return total.settle(t.deployment, t.moment.CaughtUp || t.justEnded)
}

func (t *stageTask) isFull() bool { return t.need().urgency == Full }

func (t *stageTask) Status() Status {
	need := t.need()
	return Status{
		Urgency: need.urgency, Pending: need.bytes + need.held, Cached: t.cached, StateReads: t.shelf.reads,
		Busy: t.position.sweeping, WakeAt: t.wakeAt(), EventTime: windows.Never,
	}
}

// publish tells the exchanges where the task stands, for their next frames.
func (t *stageTask) publish() {
	for _, x := range t.results.flow.exchanges {
		x.publish(marks{watermark: t.position.done, floor: t.position.floor, ended: t.progress.Ended, partitions: t.stage.Partitions})
	}
}

func (t *stageTask) Flush() (Effects, error) {
	if err := t.err(); err != nil {
		return Effects{}, err
	}
	t.publish()
	t.results.flow.flush()
	t.out.Changes = t.shelf.seal()
	// The header goes first: a changelog that has records and no header cannot be read.
	if header := t.encodeHeader(); !bytes.Equal(header, t.savedHeader) {
		t.out.Changes, t.savedHeader = append([]Change{{Key: headerKey, Value: header}}, t.out.Changes...), header
	}
	frontier, _ := t.senders.least()
	t.progress.Watermark, t.progress.WaitsFor, t.progress.StateBytes = t.position.done, frontier.Sender, int64(t.shelf.stored)
	t.changed, t.justEnded = false, false
	return t.out.take(t.progress), nil
}

func (t *stageTask) Committed() {
	t.shelf.committed()
	t.out.committed()
}

func (t *stageTask) Close() {
	if t.stop != nil {
		t.stop()
	}
}
