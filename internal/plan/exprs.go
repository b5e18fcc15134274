package plan

import (
	"fmt"

	"aggsvc/column"
	"aggsvc/expr"
)

var (
	bigint = column.Of(column.BigInt)
	// orderType is that of the last argument of an Ordered aggregate.
	orderType = column.Of(column.Bytes)
	// boundType is that of window_start and window_end.
	boundType = column.TimestampOf(3)
)

func ref(fields []column.Field, i int) *expr.Expr {
	return expr.Column(i, fields[i].Name, fields[i].Type)
}

func refs(fields []column.Field) []*expr.Expr {
	return mapped(upTo(len(fields)), func(i int) *expr.Expr { return ref(fields, i) })
}

// operate builds a call whose arguments the planner has already checked.
func operate(name string, args ...*expr.Expr) *expr.Expr {
	e, err := expr.Binder{}.Call(name, args...)
	if err != nil {
		panic(fmt.Sprintf("the planner built a wrong %s: %v", name, err))
	}
	return e
}

// chain joins conditions by AND or OR, in order. It skips nil, and gives nil for none.
func chain(operator string, conditions ...*expr.Expr) *expr.Expr {
	var all *expr.Expr
	for _, condition := range conditions {
		switch {
		case condition == nil:
		case all == nil:
			all = condition
		default:
			all = operate(operator, all, condition)
		}
	}
	return all
}

func and(conditions ...*expr.Expr) *expr.Expr { return chain("AND", conditions...) }

// onlyWhen is value where the condition holds, and NULL without evaluating it elsewhere.
func onlyWhen(condition, value *expr.Expr) *expr.Expr {
	return operate("CASE", condition, value, expr.Null(value.Type()))
}

func conjuncts(e *expr.Expr) []*expr.Expr {
	if name, args := e.Function(); name == "AND" {
		return append(conjuncts(args[0]), conjuncts(args[1])...)
	}
	return []*expr.Expr{e}
}

// substitute replaces column i of e, which may be nil, by values[i].
func substitute(e *expr.Expr, values []*expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return e.Substitute(func(i int) *expr.Expr { return values[i] })
}

func substituteAll(exprs, values []*expr.Expr) []*expr.Expr {
	return mapped(exprs, func(e *expr.Expr) *expr.Expr { return substitute(e, values) })
}

// shift moves the columns of e, which are those of fields, by a distance.
func shift(e *expr.Expr, fields []column.Field, by int) *expr.Expr {
	return e.Substitute(func(i int) *expr.Expr { return expr.Column(i+by, fields[i].Name, fields[i].Type) })
}

// reads reports whether any of the expressions reads a column that matches.
func reads(matches func(i int) bool, exprs ...*expr.Expr) bool {
	found := false
	for _, e := range exprs {
		if e != nil {
			e.EachColumn(func(i int) { found = found || matches(i) })
		}
	}
	return found
}

func below(n int) func(int) bool { return func(i int) bool { return i < n } }

func atLeast(n int) func(int) bool { return func(i int) bool { return i >= n } }

// terms counts the nodes of e, with column i counted as columnTerms(i).
func terms(e *expr.Expr, columnTerms func(i int) int) int {
	if e == nil {
		return 0
	}
	if i, ok := e.Column(); ok {
		return columnTerms(i)
	}
	count := 1
	_, args := e.Function()
	for _, arg := range args {
		count += terms(arg, columnTerms)
	}
	return count
}

func size(e *expr.Expr) int { return terms(e, func(int) int { return 1 }) }

// constantInt returns the value of a constant, not NULL, of a kind that matches.
func constantInt(e *expr.Expr, matches func(column.Kind) bool) (int64, bool) {
	value, ok := e.Constant()
	if !ok || !matches(e.Type().Kind) || value.Nulls[0] {
		return 0, false
	}
	return value.Ints[0], true
}

func constantMillis(e *expr.Expr) (int64, bool) {
	return constantInt(e, func(kind column.Kind) bool { return kind == column.IntervalDay })
}

// uncast returns what is under a CAST, or e itself.
func uncast(e *expr.Expr) *expr.Expr {
	if name, args := e.Function(); name == "CAST" {
		return args[0]
	}
	return e
}

// mirrored gives the comparison that holds with its operands swapped.
var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
