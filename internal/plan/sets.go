package plan

import (
	"slices"

	"aggsvc/expr"
	"aggsvc/internal/sql"
)

const (
	maxGroupingSets = 256
	maxGroupingBits = 62
)

// bindKeys binds a GROUP BY. Its items multiply out into sets of keys; most often there is one.
func (g *groupBinder) bindKeys(items []sql.Expr) error {
	sets := [][]digest{nil}
	var window *sql.Call
	for _, item := range items {
		choices := [][]sql.Expr{{item}}
		if grouping, ok := item.(*sql.Grouping); ok {
			choices = grouping.Sets
		} else if call, ok := item.(*sql.Call); ok && isGroupWindow(call.Name) {
			if window != nil {
				return g.errorf(call, "GROUP BY has two windows; keep one, and put the other in an outer query")
			}
			window = call
			continue
		}
		if len(sets)*len(choices) > maxGroupingSets {
			return g.errorf(item, "GROUP BY has more than %d grouping sets, and each row is aggregated once for each; "+
				"list the ones that you need with GROUPING SETS", maxGroupingSets)
		}
		var err error
		if sets, err = g.multiply(sets, choices); err != nil {
			return err
		}
	}
	if window != nil {
		if err := g.bindGroupWindow(window, len(sets)); err != nil {
			return err
		}
	}
	g.numberSets(sets)
	return nil
}

func (g *groupBinder) multiply(sets [][]digest, choices [][]sql.Expr) ([][]digest, error) {
	var product [][]digest
	for _, choice := range choices {
		var chosen []digest
		for _, e := range choice {
			if literal, ok := e.(*sql.Literal); ok && literal.Kind == sql.IntegerLiteral {
				return nil, g.errorf(e, "GROUP BY %s would group by a constant, not by a select item; write the item's expression", literal.Text)
			}
			value, err := g.input.bind(e)
			if err != nil {
				return nil, err
			}
			lineage := g.rows.lineageOf(value)
			if !slices.Contains(g.keyDigest, lineage) {
				g.keys, g.keyDigest = append(g.keys, key{value: value}), append(g.keyDigest, lineage)
			}
			chosen = append(chosen, lineage)
		}
		for _, set := range sets {
			product = append(product, slices.Compact(sorted(slices.Concat(set, chosen))))
		}
	}
	return product, nil
}

// numberSets adds the key that tells several sets apart. Their numbers do not depend on the order in the SQL.
func (g *groupBinder) numberSets(sets [][]digest) {
	if len(sets) == 1 {
		return
	}
	slices.SortFunc(sets, slices.Compare)
	for i, lineage := range g.keyDigest {
		for number, set := range sets {
			if !slices.Contains(set, lineage) {
				g.keys[i].absent = append(g.keys[i].absent, number)
			}
		}
	}
	g.sets = len(sets)
	g.keys = append(g.keys, key{value: expr.Int(0), numbersSets: true})
}

func isGroupingFunction(c *sql.Call) bool { return c.Name == "GROUPING" || c.Name == "GROUPING_ID" }

// groupingBits has a 1 for each argument that the row's set leaves out, the first being the highest.
func (g *groupBinder) groupingBits(c *sql.Call) (*expr.Expr, error) {
	if len(c.Args) == 0 || len(c.Args) > maxGroupingBits {
		return nil, g.errorf(c, "%s takes 1 to %d of the GROUP BY keys", c.Name, maxGroupingBits)
	}
	args, err := g.plainArguments(c)
	if err != nil {
		return nil, err
	}
	bits := make([]int64, max(g.sets, 1))
	for at, value := range args {
		i := g.keyIndex(value)
		if i < 0 {
			return nil, g.errorf(c.Args[at], "the arguments of %s must be keys of the GROUP BY; add this one there", c.Name)
		}
		for _, number := range g.keys[i].absent {
			bits[number] |= 1 << (len(c.Args) - 1 - at)
		}
	}
	value := expr.Int(bits[0])
	if len(bits) > 1 {
		var branches []*expr.Expr
		for number := 1; number < len(bits); number++ {
			branches = append(branches, operate("=", g.keyRef(len(g.keys)-1), expr.Int(int64(number))), expr.Int(bits[number]))
		}
		value = operate("CASE", append(branches, value)...)
	}
	return g.cast(c, value, bigint)
}

// expandSets repeats each row for each grouping set, with NULL for the keys that the set leaves out.
func (g grouping) expandSets() grouping {
	if g.sets == 0 {
		return g
	}
	names := mapped(g.keys, func(k key) string { return k.name(g.input) })
	copies := make([][]*expr.Expr, g.sets)
	for number := range copies {
		copies[number] = mapped(g.keys, func(k key) *expr.Expr {
			if k.numbersSets {
				return expr.Int(int64(number))
			}
			if slices.Contains(k.absent, number) {
				return expr.Null(k.value.Type())
			}
			return k.value
		})
	}
	var keys []*expr.Expr
	g.input, keys = replicate(g.input, copies, names)
	g.keys, g.sets = plainKeys(keys), 0
	return g
}

// replicate gives each row once for each list of values, appended to it, and returns the new columns.
func replicate(input *node, copies [][]*expr.Expr, names []string) (*node, []*expr.Expr) {
	names = append(fieldNames(input.fields), names...)
	out := newUnion(mapped(copies, func(values []*expr.Expr) *node {
		return newCalc(input, calc{values: append(input.refs(), values...)}, names)
	}))
	return out, out.refs()[input.width():]
}
