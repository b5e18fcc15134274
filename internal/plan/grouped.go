package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aggsvc/aggregate"
	"aggsvc/expr"
	"aggsvc/internal/sql"
)

// groupBinder binds the parts of a SELECT that come after its GROUP BY. They
// read a row of the grouping's keys, then its calls, which it collects on the way.
type groupBinder struct {
	*binder
	grouping
	builder   builder
	rows      *relation
	input     *binder       // for what comes before the GROUP BY
	window    *groupWindow  // or nil
	callTTL   time.Duration // of the calls in the item being bound
	keyDigest []digest
}

func (b builder) aggregated(s *sql.Select, rows *relation, names *scope, items []item, ttls lifetimes) (*relation, outputs, error) {
	g := &groupBinder{binder: b.binder(names, "SELECT"), builder: b, rows: rows, input: b.binder(names, "GROUP BY")}
	g.intercept, g.ttl = g.afterGrouping, ttls.all
	if err := g.bindKeys(s.GroupBy); err != nil {
		return nil, outputs{}, err
	}
	g.input.clause = "another aggregate"
	g.keyDigest = mapped(g.keys, func(k key) digest { return g.rows.lineageOf(k.value) })
	out, err := bindItems(g.binder, items, func(i item) (*expr.Expr, error) {
		if g.callTTL = ttls.byAlias[i.alias]; i.starred == nil {
			return nil, nil
		}
		if value := g.keyFor(i.starred); value != nil {
			return value, nil
		}
		return nil, g.notGrouped(i.at, i.name)
	})
	if err != nil {
		return nil, out, err
	}
	g.callTTL, g.clause = inherited, "HAVING"
	if out.having, err = g.conditions(s.Having); err != nil {
		return nil, out, err
	}
	rows, err = b.groupBy(s, g.rows, g.grouping)
	return rows, out, err
}

// inherited marks a use of an aggregate that has no say in its TTL, if another use does.
const inherited time.Duration = -1

func (g *groupBinder) keyRef(i int) *expr.Expr {
	return expr.Column(i, g.keys[i].name(g.rows.node), g.keys[i].value.Type())
}

// keyIndex returns the position of the key with this value, or -1.
func (g *groupBinder) keyIndex(value *expr.Expr) int {
	i := slices.Index(g.keyDigest, g.rows.lineageOf(value))
	if i >= 0 && g.keys[i].numbersSets {
		return -1
	}
	return i
}

func (g *groupBinder) keyFor(value *expr.Expr) *expr.Expr {
	if i := g.keyIndex(value); i >= 0 {
		return g.keyRef(i)
	}
	return nil
}

func (g *groupBinder) afterGrouping(e sql.Expr) (*expr.Expr, error) {
	switch e := e.(type) {
	case *sql.Ident:
		return g.groupedName(e)
	case *sql.Call:
		if g.isAggregate(e) {
			return g.aggregate(e)
		}
		if isGroupingFunction(e) {
			return g.groupingBits(e)
		}
		if kind, r, ok := groupWindowColumn(e.Name); ok && g.window != nil {
			return g.windowColumn(e, kind, r)
		}
		if isProctime(e) {
			return operate("CURRENT_TIMESTAMP"), g.checkPlain(e)
		}
		// What does not bind over the input holds an aggregate, or fails again further down.
		if value, err := g.input.bind(e); err == nil {
			return g.keyFor(value), nil
		}
	}
	return nil, nil
}

// plainArguments binds the arguments of a group window or of GROUPING over the rows before the GROUP BY.
func (g *groupBinder) plainArguments(c *sql.Call) ([]*expr.Expr, error) {
	if err := g.checkPlain(c); err != nil {
		return nil, err
	}
	return g.input.bindAll(c.Args)
}

// groupedName binds a column, or a field of one, when it or a ROW around it is a key.
func (g *groupBinder) groupedName(ident *sql.Ident) (*expr.Expr, error) {
	value, fields, err := g.scope.resolve(ident.Parts)
	if err != nil {
		return nil, g.place(ident, err)
	}
	for {
		if key := g.keyFor(value); key != nil {
			return g.fields(ident, key, fields)
		}
		if len(fields) == 0 {
			return nil, g.notGrouped(ident, strings.Join(ident.Parts, "."))
		}
		if value, err = g.fields(ident, value, fields[:1]); err != nil {
			return nil, err
		}
		fields = fields[1:]
	}
}

func (g *groupBinder) notGrouped(at sql.Node, name string) error {
	return g.errorf(at, "%s is neither grouped nor aggregated; add it to GROUP BY, or put it in an aggregate such as MAX(%[1]s)", name)
}

func (g *groupBinder) aggregate(c *sql.Call) (*expr.Expr, error) {
	bound, err := g.bindCall(c)
	if err != nil {
		return nil, err
	}
	lineage := bound.digest(g.rows.node)
	i := slices.IndexFunc(g.calls, func(other call) bool { return other.digest(g.rows.node) == lineage })
	switch {
	case i < 0:
		bound.ttl = max(g.callTTL, 0)
		i, g.calls = len(g.calls), append(g.calls, bound)
	case g.callTTL != inherited:
		g.calls[i].ttl = max(g.calls[i].ttl, g.callTTL)
	}
	return expr.Column(len(g.keys)+i, bound.name, bound.function.Result), nil
}

func (g *groupBinder) bindCall(c *sql.Call) (call, error) {
	if c.Star && c.Name != "COUNT" || c.Name == "COUNT" && !c.Star && len(c.Args) == 0 {
		return call{}, g.errorf(c, "%s needs an argument; name a column, or count rows with COUNT(*)", c.Name)
	}
	args, err := g.input.bindAll(c.Args)
	if err != nil {
		return call{}, err
	}
	function, err := g.catalog.aggregates[c.Name].Bind(mapped(args, func(arg *expr.Expr) aggregate.Argument {
		constant, _ := arg.Constant()
		return aggregate.Argument{Type: arg.Type(), Constant: constant}
	}))
	if err == nil && c.Distinct {
		function, err = aggregate.Distinct(function)
	}
	if err == nil && len(function.Args) > len(args) {
		err = fmt.Errorf("%s takes %d arguments, not %d", c.Name, len(function.Args), len(args))
	}
	if err != nil {
		return call{}, g.place(c, err)
	}
	bound := call{function: function, countsDistinct: c.Distinct && c.Name == "COUNT", constants: args[len(function.Args):]}
	for i, t := range function.Args {
		arg, err := g.cast(c.Args[i], args[i], t)
		if err != nil {
			return call{}, err
		}
		bound.args = append(bound.args, arg)
	}
	conditions, err := g.binder.language.binder(g.scope, "FILTER").conditions(c.Filter)
	bound.filter = and(conditions...)
	bound.name = callName(c, args, bound.filter)
	return bound, err
}

func callName(c *sql.Call, args []*expr.Expr, filter *expr.Expr) string {
	inside := strings.Join(mapped(args, (*expr.Expr).String), ", ")
	if c.Star {
		inside = "*"
	} else if c.Distinct {
		inside = "DISTINCT " + inside
	}
	if filter != nil {
		return fmt.Sprintf("%s(%s) FILTER (WHERE %s)", c.Name, inside, filter)
	}
	return fmt.Sprintf("%s(%s)", c.Name, inside)
}
