package topology

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/serde"
)

// maxInspectedRows is the most open windows that one Inspection returns.
const maxInspectedRows = 1000

// inspectable is an operator that can give one key's rows without changing its state.
type inspectable interface {
	inspect(b *bucket, key []byte, out *results)
}

// Inspection asks for one key's rows: those of its open windows, or of an updating query.
type Inspection struct {
	Stage     *Stage
	Partition int
	key       []byte
}

// NewInspection checks a request. keyValues gives the text of each of the
// query's group columns, by its name in the output. The text NULL is a NULL.
func NewInspection(job *Job, queryName string, keyValues map[string]string) (*Inspection, error) {
	query := job.Query(queryName)
	if query == nil {
		return nil, fmt.Errorf("the job has no query %q with a sink", queryName)
	}
	stage, keys, err := inspectedStage(query)
	if err != nil {
		return nil, fmt.Errorf("query %s %w", queryName, err)
	}
	names := keyNames(stage, keys)
	if given := slices.Sorted(maps.Keys(keyValues)); !slices.Equal(given, slices.Sorted(slices.Values(names))) {
		return nil, fmt.Errorf("query %s is keyed by (%s), and the request gives (%s); give a value for each key",
			queryName, strings.Join(names, ", "), strings.Join(given, ", "))
	}
	var key []byte
	for i, name := range names {
		value, err := parseValue(keyValues[name], keys[i].Type())
		if err != nil {
			return nil, fmt.Errorf("key %s: %w", name, err)
		}
		key = value.AppendValue(key, 0)
	}
	return &Inspection{Stage: stage, Partition: hashOf(key).partition(stage.Partitions), key: key}, nil
}

// inspectedStage returns the query's last stage, if that holds its open results.
func inspectedStage(query *Query) (*Stage, []*expr.Expr, error) {
	if len(query.Stages) > 0 {
		switch stage := lastOf(query.Stages); op := stage.Operator.(type) {
		case *WindowAggregate:
			if op.Assigner.Span() > 1 {
				return stage, op.Keys, nil
			}
			return nil, nil, errors.New("is put together only as each window closes, so it has no live value; " +
				"ask a query that aggregates the source directly, with split_distinct: false")
		case *SessionAggregate:
			return stage, op.Keys, nil
		case *GroupAggregate:
			return stage, op.Keys, nil
		}
	}
	return nil, nil, errors.New("does not end in an aggregate, so it has no value for a key; read its topic")
}

// keyNames names each key as the output does, or else by its expression.
func keyNames(stage *Stage, keys []*expr.Expr) []string {
	var names []string
	positions := map[int]int{} // from a column at the step at hand to the key that it is
	for i, key := range keys {
		names, positions[i] = append(names, key.String()), i
	}
	for step := stage.Steps; ; step = step.Successors()[0] {
		switch step := step.(type) {
		case *Filter, *Lookup:
		case *Project:
			projected := map[int]int{}
			for i, e := range step.Columns {
				if from, bare := e.Column(); bare {
					if key, isKey := positions[from]; isKey {
						projected[i] = key
					}
				}
			}
			positions = projected
		case *Sink:
			for i, field := range slices.Backward(step.Fields) {
				if key, isKey := positions[i]; isKey {
					names[key] = field.Name
				}
			}
			return names
		default:
			return names
		}
	}
}

func parseValue(text string, t column.Type) (*column.Vector, error) {
	value := expr.Text(text)
	if text == "NULL" {
		value = expr.Null(t)
	}
	cast, err := (&expr.Binder{Zone: time.UTC}).Cast(value, t)
	if err != nil {
		return nil, err
	}
	var context expr.Context
	parsed := expr.NewEvaluator(cast).Eval(column.Batch{Rows: 1}, &context)
	if len(context.Failures) > 0 {
		return nil, context.Failures[0].Err
	}
	return parsed, nil
}

// Rows returns the key's rows, as JSON, from the task of its Stage and Partition, which must not be Busy.
func (i *Inspection) Rows(task Task) ([]json.RawMessage, error) {
	t := task.(*stageTask)
	if t.position.sweeping {
		return nil, errors.New("the key's task is firing windows; ask again in a moment")
	}
	fields := t.stage.Query.Sink.Fields
	found := &jsonRows{encoder: newJSONEncoder(fields), width: len(fields), rows: []json.RawMessage{}}
	discarded := outbox{counts: &Counts{}}
	out := newResults(t, &discarded, found)
	out.flow.context.Now = t.moment.Now
	t.operator.(inspectable).inspect(t.directory.buckets[t.directory.positionOf(hashOf(i.key).prefix())], i.key, out)
	out.flush()
	return found.rows, errors.Join(t.err(), found.err)
}

type jsonRows struct {
	encoder serde.Encoder
	width   int
	rows    []json.RawMessage
	err     error
}

func (j *jsonRows) push(in rows) {
	for row := 0; row < in.Rows && j.err == nil; row++ {
		var encoded []byte
		encoded, j.err = j.encoder.Encode(nil, in.Columns[:j.width], row)
		j.rows = append(j.rows, encoded)
	}
}
