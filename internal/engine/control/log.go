// Package control reads and writes an application's control topic: one compacted partition of JSON.
//
//	state/<revision>/<random>   {"version":1,"state":{...}}   a proposal for the whole State
//	task/<topic>/<partition>    {"version":1,"note":{...}}    the latest Note of a task's owner
//
// Invariants:
//  1. The State is the first proposal with the greatest revision, so writers agree without a lock
//     (TestConcurrentUpdatesAgree). Each proposal has its own key: under one key, compaction would keep a loser.
//  2. Old proposals are deleted, so the topic stays small, and compaction changes no answer (TestCompactionKeepsTheState).
//  3. A query's epoch grows only when it is added (TestRegister).
//  4. A record of a newer version is refused by name (TestRecordFormat).
package control

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"

	"aggsvc/internal/engine/assign"
	"aggsvc/internal/engine/report"
)

const version = 1

// ErrForeign says that something else has written to the control topic.
var ErrForeign = errors.New("the control topic has a record that aggsvc did not write")

// Record is a record of the control topic. A nil Value is a tombstone.
type Record struct {
	Key   string
	Value []byte
}

// Topic is the control topic.
type Topic interface {
	// Read returns the records from an offset to the present end, and that end.
	Read(ctx context.Context, from int64) (records []Record, end int64, err error)
	// Append writes records, in any order.
	Append(ctx context.Context, records []Record) error
}

// Note is what a task's owner leaves for others.
type Note struct {
	Task assign.Task `json:"task"`
	// Of a source task: a recent commit. It shows that the task has had an offset,
	// and says where to go on should the group's offsets expire.
	TopicID  string `json:"topic_id,omitempty"`
	Offset   int64  `json:"offset,omitempty"`
	Progress string `json:"progress,omitempty"`
	// Blocked is why a source task takes no records, as of At.
	Blocked string `json:"blocked,omitempty"`
	// Of a stage task: how far a long restore has got.
	Restore *report.Restore `json:"restore,omitempty"`
	At      int64           `json:"at"` // Unix milliseconds
}

type value struct {
	Version int    `json:"version"`
	State   *State `json:"state,omitempty"`
	Note    *Note  `json:"note,omitempty"`
}

// Log follows a control topic. Its methods may be called concurrently.
type Log struct {
	topic Topic

	mu        sync.Mutex
	next      int64
	state     State
	proposals map[string]int64 // the revision under each key that has not been deleted
	notes     map[assign.Task]Note
}

// NewLog returns a log that has read nothing yet.
func NewLog(topic Topic) *Log {
	return &Log{topic: topic, proposals: map[string]int64{}, notes: map[assign.Task]Note{}}
}

// Read returns the state and the notes as they are now.
func (l *Log) Read(ctx context.Context) (State, map[assign.Task]Note, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.catchUp(ctx)
	return l.state.clone(), maps.Clone(l.notes), err
}

// Update proposes change until the state is one that change leaves as it is, and returns that state.
func (l *Log) Update(ctx context.Context, change func(*State) error) (State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		if err := l.catchUp(ctx); err != nil {
			return State{}, err
		}
		before, after := l.state.clone(), l.state.clone()
		if err := change(&after); err != nil {
			return State{}, err
		}
		if bytes.Equal(encode(value{State: &before}), encode(value{State: &after})) {
			return after, nil
		}
		if err := l.topic.Append(ctx, l.propose(after)); err != nil {
			return State{}, err
		}
	}
}

// propose keeps the revision in force too, for a reader that took its end offset just before.
func (l *Log) propose(state State) []Record {
	state.Revision++
	records := []Record{{Key: fmt.Sprintf("state/%d/%s", state.Revision, rand.Text()), Value: encode(value{State: &state})}}
	for key, revision := range l.proposals {
		if revision < l.state.Revision {
			records = append(records, Record{Key: key})
		}
	}
	return records
}

// Leave writes notes, each in place of its task's last.
func (l *Log) Leave(ctx context.Context, notes []Note) error {
	if len(notes) == 0 {
		return nil
	}
	records := make([]Record, len(notes))
	for i, note := range notes {
		records[i] = Record{Key: fmt.Sprintf("task/%s/%d", note.Task.Topic, note.Task.Partition), Value: encode(value{Note: &note})}
	}
	return l.topic.Append(ctx, records)
}

func (l *Log) catchUp(ctx context.Context) error {
	records, end, err := l.topic.Read(ctx, l.next)
	if err != nil {
		return err
	}
	for _, record := range records {
		if err := l.apply(record); err != nil {
			return err
		}
	}
	l.next = end
	return nil
}

func (l *Log) apply(record Record) error {
	if record.Value == nil {
		delete(l.proposals, record.Key)
		return nil
	}
	v, err := decode(record)
	if err != nil {
		return err
	}
	if v.Note != nil {
		l.notes[v.Note.Task] = *v.Note
	}
	if v.State != nil {
		l.proposals[record.Key] = v.State.Revision
		if v.State.Revision > l.state.Revision {
			l.state = *v.State
		}
	}
	return nil
}

func encode(v value) []byte {
	v.Version = version
	b, _ := json.Marshal(v) // its types cannot fail
	return b
}

func decode(record Record) (v value, err error) {
	err = json.Unmarshal(record.Value, &v)
	switch {
	case v.Version > version:
		return v, fmt.Errorf("the control topic has a record of format version %d, and this aggsvc reads up to %d; "+
			"run the newer aggsvc that wrote it", v.Version, version)
	case err != nil || v.Version < 1:
		return v, fmt.Errorf("%w, with key %.60q; choose another application name, or run `aggsvc reset`", ErrForeign, record.Key)
	}
	return v, nil
}
