// Package report holds what the runtime tells of itself, and words what each query waits for.
//
// Invariants:
//  1. It does no I/O: a sentence is a function of committed progress and the clock (TestWaits).
//  2. A gap in thin traffic is no stall, nor is any silence while the next result is not yet due (TestWaits).
package report

import (
	"time"

	"aggsvc/topology"
	"aggsvc/windows"
)

// Application is all instances of a job, as Kafka knows them.
type Application struct {
	Name string    `json:"name"`
	At   time.Time `json:"at"`
	// Started is false for an application that has never run, or has been reset.
	Started bool `json:"started"`
	Drained bool `json:"drained"`
	// GroupState is the consumer group's, such as "Stable", "PreparingRebalance" or "Empty".
	GroupState string   `json:"group_state"`
	Members    []Member `json:"members"`
	// Tasks holds the sources' tasks and then the stages', in the job's order.
	Tasks   []Task   `json:"tasks"`
	Sources []Source `json:"sources"`
	Queries []Query  `json:"queries"`
	Bounded *Bounded `json:"bounded,omitempty"` // while a bounded run is unfinished
}

// Member is one running instance.
type Member struct {
	Instance string   `json:"instance"`
	Host     string   `json:"host"`              // as the broker sees it
	Address  string   `json:"address,omitempty"` // of its HTTP server
	Mode     string   `json:"mode"`
	Tasks    []string `json:"tasks"` // "<source or stage>/<partition>"
	// Superseded says that it runs an older job than another member, and so has no tasks.
	Superseded bool `json:"superseded,omitempty"`
}

// Source sums the committed progress of one source's tasks.
type Source struct {
	Name   string          `json:"name"`
	Topic  string          `json:"topic"`
	Counts topology.Counts `json:"counts"`
	Lag    int64           `json:"lag"`
}

// Query sums the committed progress of one query's stages.
type Query struct {
	Name  string `json:"name"`
	Topic string `json:"topic"`
	// Counts are its stages'. A query with no stages has none: its sources count its results.
	Counts     topology.Counts `json:"counts"`
	StateBytes int64           `json:"state_bytes"`
	Watermark  int64           `json:"watermark"` // the least of its last stage
	// Waits is one sentence on what its next result waits for.
	Waits string `json:"waits"`
	// Stalled says that results are held back by something other than the ordinary flow of its input.
	Stalled bool `json:"stalled"`
}

// Summarize fills in Sources and Queries from the rest. A query that the application lacks has no epoch.
func (a *Application) Summarize(job *topology.Job, epochs map[string]int64) {
	for _, source := range job.Sources {
		sum := Source{Name: source.Name, Topic: source.Topic}
		for _, task := range a.tasksOf(SourceTask, source.Name) {
			sum.Counts.Add(task.progress().Counts)
			sum.Lag += task.Lag
		}
		a.Sources = append(a.Sources, sum)
	}
	for _, query := range job.Queries {
		sum := Query{Name: query.Name, Topic: query.Sink.Topic, Watermark: windows.Never}
		for _, stage := range query.Stages {
			for i, task := range a.tasksOf(StageTask, stage.Name) {
				sum.Counts.Add(task.progress().Counts)
				sum.StateBytes += task.progress().StateBytes
				if i == 0 || task.Watermark < sum.Watermark {
					sum.Watermark = task.Watermark
				}
			}
		}
		sum.Waits, sum.Stalled = a.waits(query, epochs[query.Name])
		a.Queries = append(a.Queries, sum)
	}
}

func (a *Application) tasksOf(kind Kind, name string) (tasks []Task) {
	for _, task := range a.Tasks {
		if task.Kind == kind && task.Name == name {
			tasks = append(tasks, task)
		}
	}
	return tasks
}
