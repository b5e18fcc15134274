package plan

import (
	"cmp"
	"slices"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/topology"
)

// spare fills the last column of a join that has no use for it.
var spare = expr.Null(column.Type{})

// join pairs the rows of two streams. Its columns are the left's, then the right's.
type join struct {
	kind       topology.JoinKind
	keys       [2][]*expr.Expr
	times      [2]int // positions in each input
	timings    [2]timing
	bounds     interval   // of the right time less the left
	condition  *expr.Expr // over both sides; or nil
	partitions int
}

func (j *join) filtersOnly() bool { return j.kind == topology.SemiJoin || j.kind == topology.AntiJoin }

// joining is a join being planned.
type joining struct {
	builder
	*join
	sides  [2]*relation
	fields []column.Field // of both sides
	shared [2]*window     // of a window join: the window of each side
}

func (b builder) join(f *from, sides [2]*relation, on []*expr.Expr) (*relation, error) {
	if sides[0].updating || sides[1].updating {
		return nil, b.errorf(f.at, "a join cannot read an updating result, since it would keep every row forever in case one changes; "+
			"group that side by window_start and window_end, and join on them")
	}
	j := &joining{builder: b, join: &join{kind: f.kind, partitions: b.parallelism}, sides: sides}
	j.fields = slices.Concat(sides[0].fields, sides[1].fields)
	rest, err := j.bound(on)
	if err != nil {
		return nil, b.place(f.at, err)
	}
	for side, rows := range sides {
		j.timings[side] = *rows.cols[j.times[side]].timing()
	}
	j.condition = and(j.takeKeys(rest)...)
	return j.result(), nil
}

// operands returns the two sides of a comparison between the inputs, left first, each over its own input.
func (j *joining) operands(condition *expr.Expr) (operator string, operands [2]*expr.Expr, ok bool) {
	operator, args := condition.Function()
	if mirrored[operator] == "" || condition.Volatile() {
		return "", operands, false
	}
	width := j.sides[0].width()
	for _, arg := range args {
		side, ok := sideOf(arg, width)
		if !ok || operands[side] != nil {
			return "", operands, false
		}
		operands[side] = shift(arg, j.fields, -side*width)
	}
	if first, _ := sideOf(args[0], width); first == 1 {
		operator = mirrored[operator]
	}
	return operator, operands, true
}

// takeKeys makes keys of the equalities between the sides, and returns the other conditions.
func (j *joining) takeKeys(conditions []*expr.Expr) (rest []*expr.Expr) {
	var order []digest
	for _, condition := range conditions {
		keys, ok := j.keysOf(condition)
		if !ok {
			rest = append(rest, condition)
			continue
		}
		j.keys[0], j.keys[1] = append(j.keys[0], keys[0]), append(j.keys[1], keys[1])
		order = append(order, digestOf(j.sides[0].lineageOf(keys[0]), j.sides[1].lineageOf(keys[1])))
	}
	positions := canonically(upTo(len(order)), order)
	j.keys[0], j.keys[1] = pick(j.keys[0], positions), pick(j.keys[1], positions)
	return rest
}

func (j *joining) keysOf(condition *expr.Expr) (keys [2]*expr.Expr, ok bool) {
	operator, keys, ok := j.operands(condition)
	if !ok || operator != "=" {
		return keys, false
	}
	common, err := expr.CommonType(keys[0].Type(), keys[1].Type())
	for side := 0; side < len(keys) && err == nil; side++ {
		if !keys[side].Type().Equal(common) {
			keys[side], err = j.scalars().Cast(keys[side], common)
		}
	}
	return keys, err == nil
}

func (j *joining) node() *node {
	left, right := j.sides[0].node, j.sides[1].node
	sides := mapped(upTo(2), func(side int) digest {
		input := j.sides[side]
		return digestOf(input.rows, input.lineagesOf(j.keys[side]), input.lineage[j.times[side]], j.timings[side].clock)
	})
	tagged := &node{}
	tagged.addFrom(left, "left")
	tagged.addFrom(right, "right")
	n := newStageNode(j.join, digestOf("join", j.kind, sides, j.bounds, tagged.lineageOf(j.condition)), left, right)
	n.addFrom(left, "left")
	n.addFrom(right, "right")
	return n
}

func (j *joining) result() *relation {
	n := j.node()
	out := &relation{}
	out.keyed, out.identity = j.identity()
	var joined *window
	if j.shared[0] != nil {
		joined = j.joinedWindow()
	}
	for side, rows := range j.sides {
		if joined != nil {
			out.cols = append(out.cols, mapped(rows.cols, func(c col) col { return j.afterWindowJoin(c, side, joined) })...)
		} else {
			out.cols = append(out.cols, j.afterIntervalJoin(side)...)
		}
	}
	width := j.sides[0].width()
	switch {
	case j.filtersOnly():
		out.node, out.cols = project(n, n.refs()[:width]), out.cols[:width]
	case j.kind == topology.FullJoin && joined != nil:
		out.node = project(n, append(n.refs(), operate("COALESCE", n.ref(j.times[0]), n.ref(width+j.times[1]))))
		out.cols = append(out.cols, col{name: roleNames[windowTime], hidden: true, window: joined, role: windowTime})
	default:
		out.node, out.cols = project(n, append(n.refs(), spare)), append(out.cols, col{hidden: true})
	}
	return out
}

func (j *joining) joinedWindow() *window {
	fired := [2]*window{j.shared[0].fired(), j.shared[1].fired()}
	switch j.kind {
	case topology.RightJoin:
		return fired[1]
	case topology.FullJoin:
		both, _ := fired[0].merge(fired[1])
		return both
	}
	return fired[0]
}

func (j *joining) afterWindowJoin(c col, side int, joined *window) col {
	c = c.movedTo(j.shared[side], joined)
	c.through = &passage{join: j.join, side: side, before: c}
	if pads(j.kind, side) {
		c.padded, c.within, c.arrival = c.window != nil, nil, false
	}
	return c
}

// afterIntervalJoin keeps a side's compared time as a time attribute, with the window that it is part of.
func (j *joining) afterIntervalJoin(side int) []col {
	rows := j.sides[side]
	if pads(j.kind, side) {
		return mapped(rows.cols, func(c col) col { return col{name: c.name, hidden: c.hidden} })
	}
	held := timing{clock: j.timings[side].clock, lag: (&topology.Join{Lower: j.bounds.low, Upper: j.bounds.high}).Span()}
	compared := rows.cols[j.times[side]]
	before := cmp.Or(compared.window, compared.within)
	cols := mapped(rows.cols, col.untimed)
	if before != nil {
		after := *before
		after.timing = held
		if compared.window == nil {
			after.timing.reach = before.span + clockChange(before.zone)
		}
		cols = mapped(rows.cols, func(c col) col { return c.movedTo(before, &after) })
	}
	for i := range cols {
		if rows.lineage[i] == rows.lineage[j.times[side]] && cols[i].window == nil {
			cols[i].own = &held
		}
	}
	return cols
}

// identity is that of a side whose rows come out at most once.
func (j *joining) identity() (keyed bool, positions []int) {
	for side, rows := range j.sides {
		if rows.keyed && !pads(j.kind, side) && (side == 0 && j.filtersOnly() || !j.filtersOnly() && j.matchesOne(1-side)) {
			return true, offset(rows.identity, side*j.sides[0].width())
		}
	}
	return false, nil
}

// matchesOne reports whether the keys and the window pick out at most one row of a side.
func (j *joining) matchesOne(side int) bool {
	rows := j.sides[side]
	keys := rows.lineagesOf(j.keys[side])
	return rows.keyed && !slices.ContainsFunc(rows.identity, func(i int) bool {
		inWindow := j.shared[side] != nil && rows.cols[i].window == j.shared[side]
		return !inWindow && !slices.Contains(keys, rows.lineage[i])
	})
}

// kept returns the columns of each side that the result or the condition uses.
func (j *join) kept(n *node, live []bool) [2]columnSet {
	needed := columnSet(slices.Clone(live))
	needed.use(j.condition)
	width := n.inputs[0].width()
	return [2]columnSet{needed[:width], needed[width:]}
}

func (j *join) need(n *node, live []bool, inputs []columnSet) {
	for side, kept := range j.kept(n, live) {
		inputs[side].union(kept)
		inputs[side].use(j.keys[side]...)
		inputs[side][j.times[side]] = true
	}
}

func (j *join) emit(e *emitter, n *node, live []bool, inputs []flow) (flow, error) {
	operator := &topology.Join{Kind: j.kind, Lower: j.bounds.low, Upper: j.bounds.high}
	var columns []int
	for side, kept := range j.kept(n, live) {
		input, f := n.inputs[side], inputs[side]
		positions := canonically(kept.positions(), input.lineage)
		operator.Sides[side] = topology.JoinSide{
			Keys: f.bindAll(j.keys[side]), Time: f.bind(input.ref(j.times[side])), Columns: f.bindAll(pick(input.refs(), positions)),
		}
		columns = append(columns, offset(positions, side*n.inputs[0].width())...)
	}
	stage := e.addStage(operator, j.partitions, digestOf(n.rows, pick(n.lineage, columns)))
	for side, f := range inputs {
		f.into(j.timings[side].exchange(stage, side))
	}
	out := flowFrom(&stage.Steps, len(columns)).holding(n, columns)
	operator.Condition = out.bind(j.condition)
	if j.filtersOnly() {
		out.width = len(operator.Sides[0].Columns)
	}
	return out, nil
}
