package sql

import "slices"

// maxGroupingSets is what CUBE makes of maxCubeColumns.
const (
	maxCubeColumns  = 12
	maxGroupingSets = 1 << maxCubeColumns
)

func (p *parser) groupBy() []Expr {
	if t := p.peek(); p.at("ALL") || p.at("DISTINCT") {
		p.fail(t, "GROUP BY %s is not supported; list the columns to group by", t.key)
	}
	return slices.Concat(commaList(p, func() []Expr {
		if !p.atGrouping() {
			return p.groupingColumns()
		}
		return []Expr{&Grouping{Pos: p.peek().Pos, Sets: p.groupingSets()}}
	})...)
}

func (p *parser) atGrouping() bool {
	return p.at("GROUPING", "SETS") || p.at("ROLLUP", "(") || p.at("CUBE", "(") || p.at("(", ")")
}

// groupingColumns parses an expression, or several in parentheses that count as one.
func (p *parser) groupingColumns() []Expr {
	e := p.expr()
	if call, ok := e.(*Call); ok && call.Name == "ROW" {
		return call.Args
	}
	return []Expr{e}
}

func (p *parser) groupingSets() [][]Expr {
	defer p.descend()()
	start := p.peek()
	switch {
	case !p.atGrouping():
		return [][]Expr{p.groupingColumns()}
	case p.accept("(", ")"):
		return [][]Expr{nil}
	case p.accept("GROUPING", "SETS"):
		count := 0
		return slices.Concat(enclosedList(p, "(", ")", func() [][]Expr {
			sets := p.groupingSets()
			if count += len(sets); count > maxGroupingSets {
				p.fail(start, "there are more than %d grouping sets; list only those that you need", maxGroupingSets)
			}
			return sets
		})...)
	}
	p.take()
	items := enclosedList(p, "(", ")", p.groupingColumns)
	expand, most := rollup, 64
	if start.key == "CUBE" {
		expand, most = cube, maxCubeColumns
	}
	if len(slices.Concat(items...)) > most {
		p.fail(start, "%s takes at most %d columns; list the sets that you need with GROUPING SETS", start.key, most)
		return nil
	}
	return expand(items)
}

func rollup(items [][]Expr) [][]Expr {
	var sets [][]Expr
	for n := len(items); n >= 0; n-- {
		sets = append(sets, slices.Concat(items[:n]...))
	}
	return sets
}

func cube(items [][]Expr) [][]Expr {
	if len(items) == 0 {
		return [][]Expr{nil}
	}
	without := cube(items[1:])
	var sets [][]Expr
	for _, set := range without {
		sets = append(sets, slices.Concat(items[0], set))
	}
	return append(sets, without...)
}
