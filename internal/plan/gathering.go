package plan

import (
	"slices"

	"aggsvc/aggregate"
	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/topology"
	"aggsvc/windows"
)

// gathering keeps rows until their window closes: the first few of each group
// or, with no sort, all. As a node it has its input's columns, the window's three, and the rank.
type gathering struct {
	keys        []*expr.Expr
	window      *windowing
	partitions  int
	sort        []*expr.Expr
	orders      []column.Order
	latestFirst bool
	keepsOrder  bool  // the last column is the row's order as an event, not its rank
	limit       int64 // which a filter above sets
	unlimited   error // for when none does
}

func (g gathering) node(input *node) *node {
	rows := digestOf("rank", input.rows, sorted(input.lineagesOf(g.keys)), g.window.digest(input), input.lineagesOf(g.sort), g.orders)
	n := newStageNode(g, rows, input)
	n.addFrom(input, "row")
	g.window.addColumns(n)
	n.add("rank", bigint, digestOf(rows, "rank"))
	return n
}

func (g gathering) need(n *node, live []bool, inputs []columnSet) {
	inputs[0].union(live[:n.inputs[0].width()])
	inputs[0].use(slices.Concat(g.keys, g.sort)...)
	inputs[0].use(g.window.time)
}

// emit gathers each group's rows into an array, and unnests it. It also serves
// a SESSION function, whose columns are the same but for the rank.
func (g gathering) emit(e *emitter, n *node, live []bool, inputs []flow) (flow, error) {
	if g.unlimited != nil && g.limit == 0 {
		return flow{}, g.unlimited
	}
	f, input := inputs[0], n.inputs[0]
	keys := pick(g.keys, canonically(upTo(len(g.keys)), input.lineagesOf(g.keys)))
	// After the Unnest come the keys, the window's columns, the payload and the rank.
	known := append(input.lineagesOf(keys), make([]digest, len(roleNames))...)
	if g.window.assigner == windows.Instants {
		known[len(keys)+int(windowTime)] = input.lineageOf(g.window.time)
	}
	at := placesOf(nil, input.width())
	var payload []*expr.Expr
	for _, i := range canonically(columnSet(live[:input.width()]).positions(), input.lineage) {
		if at[i] = slices.Index(known, input.lineage[i]); at[i] < 0 {
			at[i], known, payload = len(known), append(known, input.lineage[i]), append(payload, input.ref(i))
		}
	}
	if len(payload) == 0 {
		known, payload = append(known, ""), []*expr.Expr{expr.Bool(true)}
	}
	keep := topology.Call{Function: g.function(payload), Args: f.bindAll(slices.Concat(g.sort, payload))}
	operator := g.window.operator(f, topology.Grouping{Keys: f.bindAll(keys), Calls: []topology.Call{keep}}, topology.Firing{})
	stage := e.addStage(operator, g.partitions, digestOf(n.rows, known, g.limit, g.latestFirst, g.keepsOrder))
	f.into(g.window.timing.exchange(stage, 0))

	unnest := &topology.Unnest{Column: len(keys)}
	out := flowFrom(&stage.Steps, len(known)+1).through(unnest, &unnest.Next)
	if g.keepsOrder {
		out.width++
	}
	out.fields, out.at = n.fields, slices.Concat(at, offset(upTo(len(roleNames)), len(keys)), []int{len(known)})[:n.width()]
	return out, nil
}

func (g gathering) function(payload []*expr.Expr) *aggregate.Function {
	fields := mapped(payload, func(e *expr.Expr) column.Field { return column.Field{Name: e.String(), Type: e.Type()} })
	if g.keepsOrder {
		collect := aggregate.Collect(append(fields, column.Field{Name: "event order", Type: orderType}))
		collect.Ordered, collect.Args = true, collect.Args[:len(fields)]
		return collect
	}
	if len(g.sort) == 0 {
		return aggregate.Collect(fields)
	}
	return aggregate.TopN(int(g.limit), g.orders, mapped(g.sort, (*expr.Expr).Type), fields, g.latestFirst)
}
