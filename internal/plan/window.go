package plan

import (
	"fmt"
	"time"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/topology"
	"aggsvc/windows"
)

// windowing says how rows fall into windows or sessions.
type windowing struct {
	time     *expr.Expr
	timing   timing
	assigner windows.Assigner // nil for sessions
	gap      time.Duration
	zone     *time.Location // nil unless time is a TIMESTAMP_LTZ
}

// inOwnWindow is the windowing of rows that already have the window w.
func inOwnWindow(r *relation, w *window) *windowing {
	return &windowing{time: r.ref(r.instant(w)), timing: w.timing, assigner: windows.Instants}
}

func (w *windowing) isSession() bool { return w != nil && w.assigner == nil }

// over returns the windowing with each column of its time replaced.
func (w *windowing) over(values []*expr.Expr) *windowing {
	if w == nil {
		return nil
	}
	moved := *w
	moved.time = substitute(w.time, values)
	return &moved
}

func (w *windowing) digest(input *node) digest {
	if w == nil {
		return ""
	}
	shape := fmt.Sprint("SESSION ", w.gap.Milliseconds())
	if !w.isSession() {
		shape = w.assigner.String()
	}
	return digestOf(shape, input.lineageOf(w.time), w.timing.clock, zoneName(w.zone))
}

// addColumns appends window_start, window_end and window_time to n.
func (w *windowing) addColumns(n *node) {
	types := [...]column.Type{boundType, boundType, {Kind: w.time.Type().Kind, Precision: 3}}
	for r, name := range roleNames {
		n.add(name, types[r], digestOf(n.rows, name))
	}
}

// windowFunction repeats each row for each of its windows, and appends their three columns.
type windowFunction struct {
	*windowing
	partition  []*expr.Expr // of sessions
	partitions int          // of the stage that sessions need
	keepsOrder bool         // the rows of sessions have one more column, which sorts them as events
}

func (w *windowFunction) node(input *node) *node {
	n := newNode(w, digestOf("windows", input.rows, w.digest(input), sorted(input.lineagesOf(w.partition))), input)
	if w.isSession() {
		n.paths = 1
	}
	n.passThrough()
	w.addColumns(n)
	if w.keepsOrder {
		n.add("event order", orderType, digestOf(n.rows, "order"))
	}
	return n
}

// filterFirst moves the leading conditions that read no window column under
// n, if it repeats rows for their windows. It returns the other conditions.
func filterFirst(n *node, conditions []*expr.Expr) (*node, []*expr.Expr) {
	w, ok := n.op.(*windowFunction)
	if !ok || w.isSession() {
		return n, conditions
	}
	input, moved := n.inputs[0], 0
	for moved < len(conditions) && !reads(atLeast(input.width()), conditions[moved]) && !conditions[moved].Volatile() {
		moved++
	}
	if moved == 0 {
		return n, conditions
	}
	return w.node(filter(input, conditions[:moved]...)), conditions[moved:]
}

func (w *windowFunction) need(n *node, live []bool, inputs []columnSet) {
	inputs[0].union(live[:n.inputs[0].width()])
	inputs[0].use(w.time)
	inputs[0].use(w.partition...)
}

func (w *windowFunction) emit(e *emitter, n *node, live []bool, inputs []flow) (flow, error) {
	if w.isSession() {
		return gathering{keys: w.partition, window: w.windowing, partitions: w.partitions, keepsOrder: w.keepsOrder}.emit(e, n, live, inputs)
	}
	f := inputs[0].narrowFor(n, live)
	step := &topology.AssignWindows{Time: f.bind(w.time), Assigner: w.assigner, Zone: w.zone}
	return f.through(step, &step.Next).extended(n, upTo(len(roleNames)), len(roleNames)), nil
}
