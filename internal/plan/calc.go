package plan

import (
	"slices"

	"aggsvc/expr"
)

// maxInlinedTerms stops the merging of projections, each of which can double an expression.
const maxInlinedTerms = 5000

// calc keeps the rows that pass its conditions, then computes its values. A
// calc over another merges with it, so a WHERE comes before computed columns,
// and an aggregate finds its window function directly beneath.
type calc struct {
	conditions []*expr.Expr
	values     []*expr.Expr
}

// newCalc does not merge. Values without a name in names are named by their text.
func newCalc(input *node, c calc, names []string) *node {
	rows := input.rows
	for _, condition := range c.conditions {
		rows = digestOf("filter", rows, input.lineageOf(condition))
	}
	n := newNode(&c, rows, limitRank(input, c.conditions))
	for i, value := range c.values {
		lineage := input.lineageOf(value)
		if value.Volatile() {
			lineage = lineageOfDraw(lineage, i, input)
		}
		if i < len(names) && names[i] != "" {
			n.add(names[i], value.Type(), lineage)
		} else {
			n.add(nameOf(value, input), value.Type(), lineage)
		}
	}
	return n
}

// lineageOfDraw tells a volatile value from the same expression in another column, of this calc or of its input.
func lineageOfDraw(lineage digest, position int, input *node) digest {
	for {
		if lineage = digestOf(lineage, position); !slices.Contains(input.lineage, lineage) {
			return lineage
		}
	}
}

func nameOf(value *expr.Expr, input *node) string {
	if i, ok := value.Column(); ok {
		return input.fields[i].Name
	}
	return value.String()
}

// peel returns the node under n, and the calc that makes n from it, if the
// readers of n can take that calc in. Otherwise it returns n and a calc that does nothing.
func peel(n *node, readers ...*expr.Expr) (*node, calc) {
	if c, ok := n.op.(*calc); ok && c.fitsInto(readers) {
		return n.inputs[0], *c
	}
	return n, calc{values: n.refs()}
}

func (c *calc) fitsInto(readers []*expr.Expr) bool {
	sizes := mapped(c.values, size)
	total := 0
	for _, condition := range c.conditions {
		total += size(condition)
	}
	for _, reader := range readers {
		total += terms(reader, func(i int) int { return sizes[i] })
	}
	return total <= maxInlinedTerms && !reads(func(i int) bool { return c.values[i].Volatile() }, readers...)
}

func project(input *node, values []*expr.Expr, names ...string) *node {
	base, under := peel(input, values...)
	names = append(slices.Clone(names), make([]string, len(values)-len(names))...)
	for i, value := range values {
		if names[i] == "" {
			names[i] = nameOf(value, input)
		}
	}
	return newCalc(base, calc{under.conditions, substituteAll(values, under.values)}, names)
}

func filter(input *node, conditions ...*expr.Expr) *node {
	if len(conditions) == 0 {
		return input
	}
	base, under := peel(input, conditions...)
	for _, condition := range substituteAll(conditions, under.values) {
		under.conditions = slices.Concat(under.conditions, conjuncts(condition))
	}
	base, under.conditions = filterFirst(base, under.conditions)
	return newCalc(base, under, fieldNames(input.fields))
}

func (c *calc) need(_ *node, live []bool, inputs []columnSet) {
	inputs[0].use(c.conditions...)
	inputs[0].use(pick(c.values, columnSet(live).positions())...)
}

func (c *calc) emit(_ *emitter, n *node, live []bool, inputs []flow) (flow, error) {
	f := inputs[0]
	if len(c.conditions) > 0 {
		f = f.narrowFor(n, live).filter(and(c.conditions...))
	}
	positions := columnSet(live).positions()
	values := pick(c.values, positions)
	if slices.ContainsFunc(values, isComputed) {
		return f.project(values).holding(n, positions), nil
	}
	out := f.holding(n, nil)
	for _, i := range positions {
		from, _ := c.values[i].Column()
		out.at[i] = f.at[from]
	}
	return out, nil
}

func isComputed(e *expr.Expr) bool {
	_, isColumn := e.Column()
	return !isColumn
}
