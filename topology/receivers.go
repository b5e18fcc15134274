package topology

import (
	"errors"
	"slices"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/windows"
)

var errNoEventTime = errors.New("its event time is NULL; make the producer set it, or compute the time column with COALESCE")

type filter struct {
	condition *projection
	rejected  []bool
	picker    picker
	next      receiver
}

func newFilter(f *flow, condition *expr.Expr, next receiver) *filter {
	return &filter{condition: newProjection(f, []*expr.Expr{condition}), next: next}
}

func (s *filter) push(in rows) { send(s.next, s.apply(in)) }

func (s *filter) apply(in rows) rows {
	in, verdict := splitLast(s.condition.extend(in))
	s.rejected = resized(s.rejected, in.Rows)
	for row := range s.rejected {
		s.rejected[row] = !verdict.IsTrue(row)
	}
	return s.picker.without(in, s.rejected)
}

type project struct {
	columns *projection
	next    receiver
}

func (s *project) push(in rows) { send(s.next, s.columns.apply(in)) }

type fork []receiver

func (s fork) push(in rows) {
	for _, next := range s {
		next.push(in)
	}
}

// expander repeats rows, adds columns to them, and sends them on a batch at a time.
type expander struct {
	added   []*column.Vector
	sources []int32
	picker  picker
	columns []*column.Vector
	next    receiver
}

// repeat notes that the caller has appended values to added for one copy of a row.
func (e *expander) repeat(in rows, row int) {
	if e.sources = append(e.sources, int32(row)); len(e.sources) == batchRows {
		e.flush(in)
	}
}

func (e *expander) flush(in rows) {
	out := e.picker.pick(in, e.sources)
	e.columns = append(append(e.columns[:0], out.Columns...), e.added...)
	out.Columns = e.columns
	send(e.next, out)
	e.sources = e.sources[:0]
	column.Truncate(e.added, 0)
}

type assignWindows struct {
	flow     *flow
	time     *projection
	millis   millis
	calendar calendar
	expander
}

func newAssignWindows(f *flow, step *AssignWindows, next receiver) *assignWindows {
	return &assignWindows{
		flow:     f,
		time:     newProjection(f, []*expr.Expr{step.Time}),
		calendar: calendar{step.Assigner, windows.NewZone(step.Zone)},
		expander: expander{added: column.NewVectors(column.Types(windowFields(step.Time))), next: next},
	}
}

func (s *assignWindows) push(in rows) {
	in, times := splitLast(s.time.extend(in))
	for row, t := range s.millis.of(times) {
		if times.Nulls[row] {
			s.flow.judge.dead(in.origins[row], errNoEventTime)
			continue
		}
		local := s.calendar.zone.Local(t)
		last := s.calendar.LastWindow(local)
		for end := s.calendar.NextWindow(local); end <= last; end = s.calendar.NextWindow(end) {
			s.calendar.bounds(end).appendTo(s.added)
			s.repeat(in, row)
		}
	}
	s.flush(in)
}

type unnest struct {
	column int
	others []*column.Vector
	expander
}

func newUnnest(step *Unnest, next receiver) *unnest {
	return &unnest{column: step.Column, expander: expander{next: next}}
}

func (s *unnest) push(in rows) {
	arrays := in.Columns[s.column]
	elements := arrays.Children[0]
	if s.added == nil {
		s.added = column.NewVectors(append(column.Types(elements.Type.Fields), column.Of(column.BigInt)))
	}
	s.others = slices.Delete(append(s.others[:0], in.Columns...), s.column, s.column+1)
	in.Columns = s.others
	for row := range in.Rows {
		first := arrays.Offsets[row]
		for element := first; element < arrays.Offsets[row+1]; element++ {
			for i, field := range elements.Children {
				s.added[i].AppendFrom(field, int(element))
			}
			s.added[len(elements.Children)].AppendInt(int64(element-first) + 1)
			s.repeat(in, row)
		}
	}
	s.flush(in)
}
