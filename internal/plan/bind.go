package plan

import (
	"errors"
	"maps"
	"slices"
	"time"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/config"
	"aggsvc/internal/sql"
	"aggsvc/internal/suggest"
)

// language is a piece of SQL text, with the functions and the time zone that give it meaning.
type language struct {
	*catalog
	text config.Text
	zone *time.Location
}

func (l language) scalars() expr.Binder { return expr.Binder{Zone: l.zone, Extra: l.functions} }

func (l language) errorf(at sql.Node, format string, args ...any) error {
	return l.text.At(at.Position().Line, at.Position().Column).Errorf(format, args...)
}

// place puts an error, which may be nil, at a node.
func (l language) place(at sql.Node, err error) error {
	if err == nil {
		return nil
	}
	return l.errorf(at, "%w", err)
}

// placeSyntax moves an error of the parser into the job file.
func (l language) placeSyntax(err error) error {
	var syntax *sql.Error
	if errors.As(err, &syntax) {
		return l.errorf(syntax.Pos, "%s", syntax.Message)
	}
	return l.text.Place.Errorf("%w", err)
}

func (l language) cast(at sql.Node, e *expr.Expr, to column.Type) (*expr.Expr, error) {
	if e.Type().Equal(to) {
		return e, nil
	}
	cast, err := l.scalars().Cast(e, to)
	return cast, l.place(at, err)
}

// binder types the expressions of one clause.
type binder struct {
	language
	scope  *scope
	clause string
	// intercept may give the value of an expression in place of the usual one.
	intercept func(sql.Expr) (*expr.Expr, error)
	done      map[sql.Expr]outcome
}

type outcome struct {
	value *expr.Expr
	err   error
}

func (l language) binder(s *scope, clause string) *binder {
	return &binder{language: l, scope: s, clause: clause, done: map[sql.Expr]outcome{}}
}

func (b *binder) bind(e sql.Expr) (*expr.Expr, error) {
	o, ok := b.done[e]
	if !ok {
		if b.intercept != nil {
			o.value, o.err = b.intercept(e)
		}
		if o == (outcome{}) {
			o.value, o.err = b.translate(e)
		}
		b.done[e] = o
	}
	return o.value, o.err
}

func (b *binder) bindAll(exprs []sql.Expr) ([]*expr.Expr, error) {
	values := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		var err error
		if values[i], err = b.bind(e); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// conditions binds a condition, which may be nil, as the terms of its AND.
func (b *binder) conditions(e sql.Expr) ([]*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	value, err := b.bind(e)
	if err != nil {
		return nil, err
	}
	switch value.Type().Kind {
	case column.Boolean:
		return conjuncts(value), nil
	case column.Null:
		return []*expr.Expr{expr.Bool(false)}, nil
	}
	return nil, b.errorf(e, "%s needs a condition, and this is of type %s; compare it with something", b.clause, value.Type())
}

func (b *binder) translate(e sql.Expr) (*expr.Expr, error) {
	switch e := e.(type) {
	case *sql.Literal:
		value, err := literal(e)
		return value, b.place(e, err)
	case *sql.Interval:
		if e.YearMonth {
			return expr.IntervalMonth(int64(e.Months)), nil
		}
		return expr.IntervalDay(e.Duration.Milliseconds()), nil
	case *sql.Symbol:
		return expr.Symbol(e.Name), nil
	case *sql.Ident:
		value, fields, err := b.scope.resolve(e.Parts)
		if err != nil {
			return nil, b.place(e, err)
		}
		return b.fields(e, value, fields)
	case *sql.Call:
		return b.call(e)
	case *sql.Subquery:
		return nil, b.errorf(e, "a subquery must be a whole term of WHERE: [NOT] IN or [NOT] EXISTS, joined to the rest by AND; "+
			"otherwise write a LEFT JOIN")
	}
	return nil, b.errorf(e, "this is not a value, as %s needs; name a column or write an expression", b.clause)
}

func (b *binder) fields(at sql.Node, value *expr.Expr, names []string) (*expr.Expr, error) {
	for _, name := range names {
		var err error
		if value, err = expr.Field(value, name); err != nil {
			return nil, b.place(at, err)
		}
	}
	return value, nil
}

func literal(l *sql.Literal) (*expr.Expr, error) {
	switch l.Kind {
	case sql.NullLiteral:
		return expr.Null(column.Of(column.Null)), nil
	case sql.BoolLiteral:
		return expr.Bool(l.Text == "TRUE"), nil
	case sql.StringLiteral:
		return expr.Text(l.Text), nil
	case sql.BinaryLiteral:
		value := column.NewVector(column.Of(column.Bytes))
		value.AppendBytes([]byte(l.Text))
		return expr.Literal(value), nil
	case sql.DateLiteral:
		return expr.TypedLiteral(column.Date, l.Text)
	case sql.TimeLiteral:
		return expr.TypedLiteral(column.Time, l.Text)
	case sql.TimestampLiteral:
		return expr.TypedLiteral(column.Timestamp, l.Text)
	}
	return expr.Number(l.Text)
}

func isProctime(e sql.Expr) bool {
	call, ok := e.(*sql.Call)
	return ok && call.Name == "PROCTIME" && len(call.Args) == 0
}

func (b *binder) call(c *sql.Call) (*expr.Expr, error) {
	if err := b.checkScalar(c); err != nil {
		return nil, err
	}
	if isProctime(c) {
		if b.scope.arrival != nil {
			return b.scope.arrival, nil
		}
		return operate("CURRENT_TIMESTAMP"), nil
	}
	args, err := b.bindAll(c.Args)
	if err != nil {
		return nil, err
	}
	var value *expr.Expr
	switch c.Name {
	case "CAST":
		value, err = b.scalars().Cast(args[0], typeOf(c.Type))
	case "TRY_CAST":
		value, err = b.scalars().TryCast(args[0], typeOf(c.Type))
	default:
		if value, err = b.scalars().Call(c.Name, args...); err == nil && c.Type != nil {
			value, err = b.scalars().Cast(value, typeOf(c.Type))
		}
	}
	return value, b.place(c, err)
}

// checkScalar refuses the calls that mean something only in another place, and unknown ones.
func (b *binder) checkScalar(c *sql.Call) error {
	kind, _, isWindowColumn := groupWindowColumn(c.Name)
	switch {
	case c.Over != nil:
		return b.checkPlain(c)
	case c.Name == "PROCTIME" && len(c.Args) > 0:
		return b.errorf(c, "PROCTIME takes no arguments; write PROCTIME()")
	case c.Name == "ROW_NUMBER":
		return b.errorf(c, "ROW_NUMBER needs OVER (PARTITION BY window_start, window_end ORDER BY ...)")
	case b.isAggregate(c) || isGroupingFunction(c):
		return b.errorf(c, "%s is an aggregate, which cannot be used in %s; "+
			"use it in SELECT or HAVING, or compute it in a subquery", c.Name, b.clause)
	case isWindowColumn:
		return b.errorf(c, "%s belongs in the SELECT or HAVING of a query with GROUP BY %s(...) and the same arguments", c.Name, kind)
	case b.isWindow(c.Name):
		return b.errorf(c, "%s is a window, not a value; write FROM %[1]s(TABLE ..., DESCRIPTOR(...), ...)", c.Name)
	case !b.scalars().Has(c.Name) && !slices.Contains(plannerFunctions, c.Name):
		known := slices.Collect(maps.Keys(b.aggregates))
		if !writtenAsAggregate(c) {
			known = slices.Concat(known, b.scalars().Names(), plannerNames)
		}
		return b.errorf(c, "unknown function %s%s", c.Name, suggest.Hint(c.Name, known))
	}
	return b.checkPlain(c)
}

func writtenAsAggregate(c *sql.Call) bool { return c.Star || c.Distinct || c.Filter != nil }

// checkPlain refuses a call that has more than a name and arguments.
func (b *binder) checkPlain(c *sql.Call) error {
	switch {
	case c.Over != nil && c.Name == "ROW_NUMBER":
		return b.errorf(c, "ROW_NUMBER must be a select item by itself; give it an alias, and use that in an outer query")
	case c.Over != nil:
		return b.errorf(c, "%s with OVER is not supported, only ROW_NUMBER for a window Top-N; "+
			"for a running or moving aggregate use CUMULATE or HOP", c.Name)
	case writtenAsAggregate(c):
		return b.errorf(c, "%s is not an aggregate, so it takes no *, DISTINCT or FILTER; remove that", c.Name)
	}
	return nil
}

// plannerFunctions are the scalar calls that are bound here.
var plannerFunctions = []string{"PROCTIME", "CAST", "TRY_CAST", "EXISTS"}

// plannerNames are offered for a misspelt function, with the scalars and aggregates.
var plannerNames = []string{
	"PROCTIME", "ROW_NUMBER", "GROUPING", "GROUPING_ID", "TUMBLE", "HOP", "SESSION",
	"TUMBLE_START", "TUMBLE_END", "TUMBLE_ROWTIME", "HOP_START", "HOP_END", "HOP_ROWTIME",
	"SESSION_START", "SESSION_END", "SESSION_ROWTIME",
}
