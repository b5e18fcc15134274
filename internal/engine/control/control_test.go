package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"aggsvc/internal/engine/assign"
)

type memoryTopic struct {
	mu      sync.Mutex
	records []Record
}

func (m *memoryTopic) Read(_ context.Context, from int64) ([]Record, int64, error) {
	defer runtime.Gosched() // lets another writer in between this read and its append
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.records[from:]), int64(len(m.records)), nil
}

func (m *memoryTopic) Append(_ context.Context, records []Record) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records = append(m.records, records...)
	return nil
}

func (m *memoryTopic) compacted() *memoryTopic {
	kept := &memoryTopic{}
	for i, record := range m.records {
		if record.Value != nil && !slices.ContainsFunc(m.records[i+1:], func(r Record) bool { return r.Key == record.Key }) {
			kept.records = append(kept.records, record)
		}
	}
	return kept
}

func job(start int64, fingerprints map[string]string) Job {
	j := Job{Digest: fmt.Sprint(fingerprints), Queries: map[string]Query{}, Sources: map[string]Source{"in": {Starts: []int64{start}}}}
	for name, fingerprint := range fingerprints {
		j.Queries[name] = Query{Fingerprint: fingerprint}
	}
	return j
}

func TestConcurrentUpdatesAgree(t *testing.T) {
	for range 50 {
		topic := &memoryTopic{}
		starts := make([]int64, 8)
		var writers sync.WaitGroup
		for i := range starts {
			writers.Go(func() {
				state, err := NewLog(topic).Update(t.Context(), func(s *State) error { return s.Register(job(int64(i), nil)) })
				if err != nil {
					t.Error(err)
					return
				}
				starts[i] = state.Sources["in"].Starts[0]
			})
		}
		writers.Wait()
		state, _, _ := NewLog(topic.compacted()).Read(t.Context())
		if want := state.Sources["in"].Starts[0]; slices.Min(starts) != want || slices.Max(starts) != want {
			t.Fatalf("writers start at %v, and a later reader at %d", starts, want)
		}
	}
}

func TestCompactionKeepsTheState(t *testing.T) {
	topic := &memoryTopic{}
	log, task := NewLog(topic), assign.Task{Topic: "in"}
	for id := range int64(20) {
		_, err := log.Update(t.Context(), func(s *State) error { s.Run.ID = id + 1; return nil })
		if err := errors.Join(err, log.Leave(t.Context(), []Note{{Task: task, Offset: id}})); err != nil {
			t.Fatal(err)
		}
	}
	compacted := topic.compacted()
	state, notes, err := NewLog(compacted).Read(t.Context())
	if err != nil || state.Run.ID != 20 || notes[task].Offset != 19 || len(compacted.records) != 3 {
		t.Fatalf("%d records give run %d and notes %v: %v", len(compacted.records), state.Run.ID, notes, err)
	}
}

func TestRegister(t *testing.T) {
	log := NewLog(&memoryTopic{})
	for i, step := range []struct {
		queries map[string]string
		epochs  map[string]int64 // nil: refused
	}{
		{map[string]string{"a": "1"}, map[string]int64{"a": 1}},
		{map[string]string{"a": "1", "b": "2"}, map[string]int64{"a": 1, "b": 1}},
		{map[string]string{"a": "1", "b": "3"}, nil},
		{map[string]string{"a": "1"}, map[string]int64{"a": 1}},
		{map[string]string{"a": "1", "b": "3"}, map[string]int64{"a": 1, "b": 2}},
	} {
		state, err := log.Update(t.Context(), func(s *State) error { return s.Register(job(int64(i), step.queries)) })
		var conflict *Conflict
		if step.epochs == nil {
			if !errors.As(err, &conflict) || conflict.Query != "b" {
				t.Fatalf("step %d: got %v, want a conflict of b", i, err)
			}
		} else if err != nil || !maps.Equal(state.Epochs(), step.epochs) || state.Sources["in"].Starts[0] != 0 {
			t.Fatalf("step %d: got %+v, %v", i, state, err)
		}
	}
}

func TestRecordFormat(t *testing.T) {
	const golden = `{"version":1,"state":{"revision":3,"job":"d","replaced":["c"],"queries":{"q":{"fingerprint":"f","epoch":2,"topics":{"t":"id"}}},` +
		`"sources":{"in":{"topic_id":"x","starts":[4]}},"run":{"id":1,"drain":true,"ends":{"in":[9]}}}}`
	v, err := decode(Record{Value: []byte(golden)})
	if err != nil || string(encode(v)) != golden || v.State.Run.End("in", 0) != 9 || v.State.Run.End("in", 1) != 0 {
		t.Errorf("got %s, %v", encode(v), err)
	}
	for record, want := range map[string]string{`{"version":2,"state":7}`: "format version 2", `hello`: "did not write", `{}`: "did not write"} {
		if _, err := decode(Record{Value: []byte(record)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", record, err, want)
		}
	}
}
