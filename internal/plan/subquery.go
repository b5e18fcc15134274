package plan

import (
	"errors"
	"slices"

	"aggsvc/expr"
	"aggsvc/internal/sql"
	"aggsvc/topology"
)

// subquery is a term of WHERE with IN or EXISTS.
type subquery struct {
	at       *sql.Call
	query    sql.Query
	operands []sql.Expr // of IN
	negated  bool
}

func subqueryOf(term sql.Expr) (subquery, bool) {
	call, ok := term.(*sql.Call)
	if !ok || len(call.Args) == 0 {
		return subquery{}, false
	}
	if call.Name == "NOT" {
		s, ok := subqueryOf(call.Args[0])
		s.negated = !s.negated
		return s, ok
	}
	inner, ok := call.Args[len(call.Args)-1].(*sql.Subquery)
	if !ok {
		return subquery{}, false
	}
	s := subquery{at: call, query: inner.Query, operands: call.Args[:len(call.Args)-1]}
	if row, ok := call.Args[0].(*sql.Call); ok && row.Name == "ROW" {
		s.operands = row.Args
	}
	return s, true
}

// semiJoin keeps the rows of outer that have a match in a subquery or, if it is negated, none.
func (b builder) semiJoin(outer *from, s subquery) (*relation, error) {
	block := b.correlatable(s.query)
	inner, err := b.from(block.From)
	if err != nil {
		return nil, b.explainCorrelation(err, block, outer)
	}
	f := pair(s.at, topology.SemiJoin, outer, inner)
	if s.negated {
		f.kind = topology.AntiJoin
	}
	f.names = inner.names.shifted(inner.fields, len(outer.fields))
	f.names.outer = outer.names
	if f.on, err = b.binder(f.names, "WHERE").conditions(block.Where); err != nil {
		return nil, err
	}
	items, err := b.items(block, f.names)
	if err != nil {
		return nil, err
	}
	selected, err := bindItems(b.binder(f.names, "SELECT"), items, func(i item) (*expr.Expr, error) { return i.starred, nil })
	if err == nil && s.at.Name == "IN" {
		err = b.matchOperands(f, s, selected.values)
	}
	if err != nil {
		return nil, err
	}
	return b.settle(f, nil)
}

// correlatable returns a query as a plain SELECT, whose WHERE may use the
// outer query's columns. One that does more becomes a table under such a SELECT.
func (b builder) correlatable(q sql.Query) *sql.Select {
	if s, ok := q.(*sql.Select); ok && !b.isAggregation(s) {
		nested := slices.ContainsFunc(termsOf(s.Where), func(term sql.Expr) bool {
			_, ok := subqueryOf(term)
			return ok
		})
		ranks := slices.ContainsFunc(s.Items, func(item sql.SelectItem) bool {
			call, ok := item.Expr.(*sql.Call)
			return ok && call.Over != nil
		})
		if !nested && !ranks {
			return s
		}
	}
	at := q.Position()
	return &sql.Select{Pos: at, Items: []sql.SelectItem{{Expr: &sql.Star{Pos: at}}}, From: &sql.Derived{Pos: at, Query: q}}
}

// explainCorrelation replaces "unknown table" for a table of the outer query, where it is out of reach.
func (b builder) explainCorrelation(err error, block *sql.Select, outer *from) error {
	var unknown *unknownQualifier
	if errors.As(err, &unknown) && slices.Contains(outer.names.tables(), unknown.name) {
		return b.errorf(block, "this subquery uses %s from the outer query, which it may do only in a plain WHERE; "+
			"move its GROUP BY or inner query into FROM (...), and compare with %[1]s outside that", unknown.name)
	}
	return err
}

// matchOperands adds the comparisons of IN. Under NOT IN a comparison that is
// unknown rejects the row as a match does, except of window bounds, which are never NULL.
func (b builder) matchOperands(f *from, s subquery, selected []*expr.Expr) error {
	if len(selected) != len(s.operands) {
		return b.errorf(s.at, "IN compares %d values with a subquery of %d columns; select one column for each", len(s.operands), len(selected))
	}
	operands, err := b.binder(f.left.names, "WHERE").bindAll(s.operands)
	if err != nil {
		return err
	}
	isBound := func(e *expr.Expr) bool {
		i, ok := e.Column()
		return ok && f.cols[i].window != nil && !f.cols[i].padded
	}
	for i, operand := range operands {
		equal, err := b.scalars().Call("=", operand, selected[i])
		if err != nil {
			return b.place(s.operands[i], err)
		}
		if s.negated && (!isBound(operand) || !isBound(selected[i])) {
			equal = operate("NOT", operate("IS FALSE", equal))
		}
		f.on = append(f.on, equal)
	}
	return nil
}
