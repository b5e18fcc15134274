package report

import (
	"fmt"

	"aggsvc/topology"
)

// Kind tells the tasks of a source from those of a stage.
type Kind string

// The kinds of task.
const (
	SourceTask Kind = "source"
	StageTask  Kind = "stage"
)

// Phase is what a task is doing.
type Phase string

// The phases of a task.
const (
	Starting  Phase = "starting" // waits for its committed offset, or for a table
	Restoring Phase = "restoring"
	Running   Phase = "running"
	Paused    Phase = "paused"   // ahead in event time of a partition that has lag
	Blocked   Phase = "blocked"  // see Task.Blocked
	Finished  Phase = "finished" // has passed the end of a bounded run
)

// Task is one source or stage on one partition.
type Task struct {
	Kind      Kind   `json:"kind"`
	Name      string `json:"name"`            // of the source or stage
	Query     string `json:"query,omitempty"` // of a stage
	Topic     string `json:"topic"`           // that it reads
	Partition int32  `json:"partition"`

	Offset int64 `json:"offset"` // committed; -1 before the first commit
	End    int64 `json:"end"`    // of the partition, as last heard
	Lag    int64 `json:"lag"`
	// HeldBack says that more records wait behind an open transaction. Only an Application has it.
	HeldBack bool `json:"held_back,omitempty"`
	// Progress is as committed, and nil before the first commit. Its Counts run from the application's start.
	Progress *topology.Progress `json:"progress,omitempty"`
	// Watermark is a stage's own, or the least of a source partition's queries'.
	Watermark int64 `json:"watermark"`

	// Owner is the instance that the task is assigned to, or empty.
	Owner string `json:"owner,omitempty"`

	// The rest only its instance knows, except that it tells the others of a long restore or blockage.

	Phase   Phase    `json:"phase,omitempty"`
	Blocked string   `json:"blocked,omitempty"`
	Restore *Restore `json:"restore,omitempty"` // while Restoring
	// BackPressure is the share of recent time, 0 to 1, in which it had input and waited for a commit.
	BackPressure float64 `json:"back_pressure,omitempty"`
	PendingBytes int64   `json:"pending_bytes,omitempty"`
	CachedBytes  int64   `json:"cached_bytes,omitempty"`
}

func (t Task) progress() *topology.Progress {
	if t.Progress == nil {
		none := topology.NewProgress()
		return &none
	}
	return t.Progress
}

// SetProgress sets Progress, which may be nil, and the Watermark that follows from it.
func (t *Task) SetProgress(progress *topology.Progress) {
	t.Progress = progress
	t.Watermark = t.progress().Watermark
	if t.Kind == SourceTask {
		for i, query := range t.progress().Queries {
			if i == 0 || query.Watermark < t.Watermark {
				t.Watermark = query.Watermark
			}
		}
	}
}

func (t Task) place() string {
	if t.Kind == StageTask {
		return fmt.Sprintf("stage %s partition %d", t.Name, t.Partition)
	}
	return fmt.Sprintf("%s partition %d", t.Name, t.Partition)
}

// Restore is how far a task has read its changelog.
type Restore struct {
	From  int64 `json:"from"`
	At    int64 `json:"at"`
	To    int64 `json:"to"`
	Bytes int64 `json:"bytes"`
}

// Share is the part that has been read, from 0 to 1.
func (r *Restore) Share() float64 { return float64(r.At-r.From) / float64(max(r.To-r.From, 1)) }
