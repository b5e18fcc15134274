package topology

import (
	"aggsvc/column"
	"aggsvc/expr"
)

// screen takes failed rows out of batches, and reports them.
type screen struct {
	picker
	failed []bool
}

func (s *screen) remove(in rows, failures []expr.Failure, judge judge) rows {
	if len(failures) == 0 {
		return in
	}
	s.failed = zeroed(s.failed, in.Rows)
	for _, failure := range failures {
		// The row that a retraction takes back failed too, and was reported then.
		if !s.failed[failure.Row] && !in.isRetracted(failure.Row) {
			judge.dead(in.origins[failure.Row], failure.Err)
		}
		s.failed[failure.Row] = true
	}
	return s.without(in, s.failed)
}

// projection evaluates expressions, and leaves out the rows for which one fails.
type projection struct {
	flow       *flow
	evaluators []*expr.Evaluator
	columns    []*column.Vector
	screen     screen
}

func newProjection(f *flow, expressions []*expr.Expr) *projection {
	p := &projection{flow: f}
	for _, e := range expressions {
		p.evaluators = append(p.evaluators, expr.NewEvaluator(e))
	}
	return p
}

// apply returns the expressions' columns.
func (p *projection) apply(in rows) rows { return p.evaluate(in, nil) }

// extend returns the input's columns, then the expressions'.
func (p *projection) extend(in rows) rows { return p.evaluate(in, in.Columns) }

func (p *projection) evaluate(in rows, leading []*column.Vector) rows {
	context := &p.flow.context
	context.Failures = context.Failures[:0]
	p.columns = append(p.columns[:0], leading...)
	for _, evaluator := range p.evaluators {
		p.columns = append(p.columns, evaluator.Eval(in.Batch, context))
	}
	in.Columns = p.columns
	return p.screen.remove(in, context.Failures, p.flow.judge)
}
