package plan

import (
	"slices"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/sql"
)

const maxRank = 100_000

// ranking is a bound ROW_NUMBER.
type ranking struct {
	at        *sql.Call
	item      int // its place among the select items
	partition []*expr.Expr
	sort      []*expr.Expr
	orders    []column.Order
}

func bindRanking(b *binder, c *sql.Call, item int) (*ranking, error) {
	if len(c.Args) > 0 || c.Star || c.Filter != nil || len(c.Over.OrderBy) == 0 {
		return nil, b.errorf(c, "ROW_NUMBER takes no arguments and needs an order; "+
			"write ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY ...)")
	}
	r := &ranking{at: c, item: item}
	var err error
	if r.partition, err = b.bindAll(c.Over.PartitionBy); err != nil {
		return nil, err
	}
	r.orders = mapped(c.Over.OrderBy, func(o sql.OrderItem) column.Order {
		nullsFirst := o.Nulls == sql.NullsFirst || o.Nulls == sql.NullsDefault && !o.Descending
		return column.Order{Descending: o.Descending, NullsFirst: nullsFirst}
	})
	r.sort, err = b.bindAll(mapped(c.Over.OrderBy, func(o sql.OrderItem) sql.Expr { return o.Expr }))
	return r, err
}

// rank numbers the rows of each window and key. The rank is the last column.
func (b builder) rank(rows *relation, r *ranking) (*relation, error) {
	rows, partition := rows.extend(r.partition)
	w, start, end := windowAmong(pick(rows.cols, partition))
	if w == nil {
		return nil, b.errorf(r.at, "ROW_NUMBER without a window would rank rows forever and keep changing its answers; "+
			"read a window function or a window aggregate, and PARTITION BY window_start, window_end")
	}
	g := gathering{
		keys: pick(rows.refs(), partition), window: inOwnWindow(rows, w), partitions: b.parallelism, sort: r.sort, orders: r.orders,
		latestFirst: len(r.sort) == 1 && r.orders[0].Descending && rows.describe(r.sort[0]).timing() != nil,
		unlimited: b.errorf(r.at, "this rank has no limit, so every row would be kept; "+
			"give it an alias, and add an outer WHERE such as `rn <= 10`, with a constant of at most %d", maxRank),
	}
	out := &relation{keyed: true, node: g.rankSlices(rows.node, start, end)}
	if out.node == nil {
		n := g.node(rows.node)
		out.node = project(n, append(n.refs()[:rows.width()], n.ref(n.width()-1)))
	}
	fired := w.fired()
	out.cols = append(mapped(rows.cols, func(c col) col { return c.movedTo(w, fired) }), col{name: "rank"})
	out.identity = append(slices.Compact(slices.Sorted(slices.Values(partition))), rows.width())
	return out, nil
}

// rankSlices ranks the input of the window function under rows, so that each
// row is ranked once however many windows it has. It returns nil when it cannot.
func (g gathering) rankSlices(rows *node, start, end int) *node {
	base, under := peel(rows, slices.Concat(rows.refs(), g.sort)...)
	function, ok := base.op.(*windowFunction)
	if !ok || function.isSession() {
		return nil
	}
	input := base.inputs[0]
	readsBounds := func(exprs ...*expr.Expr) bool { return reads(atLeast(input.width()), exprs...) }
	isBound := func(e *expr.Expr) bool { return !isComputed(e) && readsBounds(e) }
	keys := substituteAll(g.keys, under.values)
	if !isBound(keys[start]) || !isBound(keys[end]) {
		return nil
	}
	g.keys, g.sort, g.window = slices.DeleteFunc(keys, isBound), substituteAll(g.sort, under.values), function.windowing
	if readsBounds(slices.Concat(g.keys, g.sort, under.conditions)...) {
		return nil
	}
	// What reads no bound is computed first, as it is often smaller than what it comes from.
	early, names := input.refs(), fieldNames(input.fields)
	for i, value := range under.values {
		if readsBounds(value) {
			value = expr.Bool(true)
		}
		early, names = append(early, value), append(names, rows.fields[i].Name)
	}
	n := g.node(project(filter(input, under.conditions...), early, names...))
	columns := n.refs()
	values := columns[input.width():len(early)]
	asBase := slices.Concat(columns[:input.width()], columns[len(early):])
	for i, value := range under.values {
		if readsBounds(value) {
			values[i] = substitute(value, asBase)
		}
	}
	return project(n, slices.Concat(values, columns[len(columns)-1:]), fieldNames(rows.fields)...)
}

// limitRank returns n or, if its rows are those of a ranking that the conditions limit, a copy that knows the limit.
func limitRank(n *node, conditions []*expr.Expr) *node {
	if len(conditions) == 0 {
		return n
	}
	limit := unbounded
	for _, position := range unlimitedRanks(n) {
		for _, condition := range conditions {
			limit = min(limit, greatestAllowed(condition, position))
		}
	}
	if limit > maxRank {
		return n
	}
	return withLimit(n, max(limit, 1))
}

// unlimitedRanks returns the columns of n that hold a rank with no limit yet. It looks
// through the calcs that could not merge, such as one that reads the clock.
func unlimitedRanks(n *node) []int {
	switch op := n.op.(type) {
	case gathering:
		if op.limit == 0 {
			return []int{n.width() - 1}
		}
	case *calc:
		ranks := unlimitedRanks(n.inputs[0])
		return slices.DeleteFunc(upTo(n.width()), func(i int) bool {
			from, ok := op.values[i].Column()
			return !ok || !slices.Contains(ranks, from)
		})
	}
	return nil
}

// withLimit copies the nodes from n down to the ranking, since others may read them with another limit.
func withLimit(n *node, limit int64) *node {
	limited := *n
	if g, ok := n.op.(gathering); ok {
		g.limit = limit
		limited.op = g
	} else {
		limited.inputs = []*node{withLimit(n.inputs[0], limit)}
	}
	return &limited
}

// greatestAllowed returns the greatest value of an integer column that a condition lets pass.
func greatestAllowed(condition *expr.Expr, position int) int64 {
	isColumn := func(e *expr.Expr) bool {
		i, ok := e.Column()
		return ok && i == position
	}
	name, args := condition.Function()
	switch {
	case name == "OR":
		return max(greatestAllowed(args[0], position), greatestAllowed(args[1], position))
	case name == "AND":
		return min(greatestAllowed(args[0], position), greatestAllowed(args[1], position))
	case mirrored[name] != "" && isColumn(args[1]):
		name, args = mirrored[name], []*expr.Expr{args[1], args[0]}
	}
	if !slices.Contains([]string{"<", "<=", "=", "IN"}, name) || !isColumn(args[0]) {
		return unbounded
	}
	var greatest int64
	for _, arg := range args[1:] {
		n, ok := constantInt(arg, column.Kind.IsInteger)
		if !ok {
			return unbounded
		}
		greatest = max(greatest, n)
	}
	if name == "<" {
		greatest--
	}
	return greatest
}
