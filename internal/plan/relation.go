package plan

import (
	"slices"

	"aggsvc/column"
	"aggsvc/expr"
)

// relation is a node with what SQL knows of its rows.
type relation struct {
	*node
	cols     []col
	keyed    bool  // no two rows agree in all the identity's columns, of which there may be none
	identity []int // positions
	updating bool  // rows are replaced and deleted
}

// col is what is known of one column.
type col struct {
	name   string
	hidden bool // carried for the planner's own use

	own     *timing // of a time attribute that is not a window's column
	window  *window // whose column it is
	role    role
	padded  bool     // an outer join may have made the window's column NULL
	through *passage // the last window join that it passed, which tells when it is padded
	within  *window  // a window that holds this time

	proctime bool // it may follow AS OF
	arrival  bool // it is the source's reading of the clock, which PROCTIME() gives
	varies   bool // it may change while the row's identity stays the same
}

// passage is the way of a column through a window join.
type passage struct {
	join   *join
	side   int
	before col
}

// timing returns nil unless the column is a time attribute.
func (c col) timing() *timing {
	if c.window != nil && !c.padded {
		return c.window.timingOf(c.role)
	}
	return c.own
}

// untimed returns the column as it is after a stage that does not keep its times in order.
func (c col) untimed() col {
	c.own, c.window, c.within, c.padded = nil, nil, nil, false
	return c
}

// movedTo returns the column after a stage that keeps only one of the row's windows, in a new form.
func (c col) movedTo(before, after *window) col {
	moved := c.untimed()
	if c.window == before {
		moved.window, moved.padded = after, c.padded
	}
	if c.within == before {
		moved.within = after
	}
	return moved
}

func (r *relation) visible() []int {
	return slices.DeleteFunc(upTo(len(r.cols)), func(i int) bool { return r.cols[i].hidden })
}

func (r *relation) names(positions []int) []string {
	return mapped(positions, func(i int) string { return r.cols[i].name })
}

// instant returns the position of a window's window_time.
func (r *relation) instant(w *window) int {
	return slices.IndexFunc(r.cols, func(c col) bool { return c.window == w && c.role == windowTime && !c.padded })
}

func (r *relation) arrival() int {
	return slices.IndexFunc(r.cols, func(c col) bool { return c.arrival })
}

// describe returns what is known of the value of an expression.
func (r *relation) describe(e *expr.Expr) col {
	if i, ok := e.Column(); ok {
		return r.cols[i]
	}
	if name, args := e.Function(); name == "COALESCE" {
		if c, ok := r.describeCoalesce(args); ok {
			return c
		}
	}
	return col{varies: e.Volatile() || reads(func(i int) bool { return r.cols[i].varies }, e)}
}

// describeCoalesce recognises the same bound from both sides of an outer window join.
func (r *relation) describeCoalesce(args []*expr.Expr) (col, bool) {
	cols := mapped(args, r.describe)
	first := cols[0]
	if slices.ContainsFunc(cols, func(c col) bool { return c.window == nil || c.window != first.window || c.role != first.role }) {
		return col{}, false
	}
	return col{window: first.window, role: first.role, padded: !neverAllPadded(cols)}, true
}

// neverAllPadded reports whether every row has a value in one of these columns of a window.
func neverAllPadded(cols []col) bool {
	var last *join
	var sides [2][]col
	for _, c := range cols {
		if !c.padded {
			return true
		}
		if p := c.through; p != nil && (last == nil || last == p.join) {
			last, sides[p.side] = p.join, append(sides[p.side], p.before)
		}
	}
	if last == nil {
		return false
	}
	left, right := neverAllPadded(sides[0]), neverAllPadded(sides[1])
	return left && right || left && !pads(last.kind, 0) || right && !pads(last.kind, 1)
}

func (r *relation) filter(conditions ...*expr.Expr) *relation {
	out := *r
	out.node = filter(r.node, conditions...)
	return &out
}

// project computes named values. After them it carries, hidden, the columns
// that the row's identity, its windows and PROCTIME() need.
func (r *relation) project(values []*expr.Expr, names []string) *relation {
	out := &relation{keyed: r.keyed, updating: r.updating}
	values = slices.Clone(values)
	place := map[int]int{}
	for at, value := range slices.Backward(values) {
		if i, ok := value.Column(); ok {
			place[i] = at
		}
	}
	for at, value := range values {
		c := r.describe(value)
		c.name, c.hidden = names[at], false
		out.cols = append(out.cols, c)
	}
	carry := func(i int) int {
		if _, ok := place[i]; !ok {
			c := r.cols[i]
			c.hidden, place[i] = true, len(values)
			values, out.cols = append(values, r.ref(i)), append(out.cols, c)
		}
		return place[i]
	}
	out.identity = mapped(r.identity, carry)
	for at := 0; at < len(out.cols); at++ {
		for _, w := range []*window{out.cols[at].window, out.cols[at].within} {
			if w != nil && out.instant(w) < 0 {
				carry(r.instant(w))
			}
		}
	}
	if i := r.arrival(); i >= 0 {
		carry(i)
	}
	out.node = project(r.node, values, names...)
	return out
}

// extend appends hidden values, and returns the position of each.
func (r *relation) extend(values []*expr.Expr) (*relation, []int) {
	out := *r
	out.cols = slices.Clone(r.cols)
	all := r.refs()
	positions := mapped(values, func(value *expr.Expr) int {
		if i, ok := value.Column(); ok {
			return i
		}
		c := r.describe(value)
		c.hidden = true
		all, out.cols = append(all, value), append(out.cols, c)
		return len(all) - 1
	})
	out.node = project(r.node, all)
	return &out, positions
}

// windowAmong returns the window whose two bounds are among the columns, and where they are.
func windowAmong(cols []col) (w *window, start, end int) {
	for start, c := range slices.Backward(cols) {
		if c.window == nil || c.role != windowStart {
			continue
		}
		isEnd := func(other col) bool { return other.window == c.window && other.role == windowEnd }
		if end := slices.IndexFunc(cols, isEnd); end >= 0 {
			return c.window, start, end
		}
	}
	return nil, 0, 0
}

func fieldNames(fields []column.Field) []string {
	return mapped(fields, func(field column.Field) string { return field.Name })
}
