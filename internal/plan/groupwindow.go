package plan

import (
	"slices"
	"strings"

	"aggsvc/expr"
	"aggsvc/internal/sql"
)

// groupWindow is the TUMBLE, HOP or SESSION of a GROUP BY.
type groupWindow struct {
	kind     string
	args     []digest
	firstKey int // of its three columns
}

// groupWindowUsage has the arguments of each kind of group window.
var groupWindowUsage = map[string][]string{
	"TUMBLE":  {"time", "size"},
	"HOP":     {"time", "slide", "size"},
	"SESSION": {"time", "gap"},
}

var groupWindowRoles = map[string]role{"START": windowStart, "END": windowEnd, "ROWTIME": windowTime, "PROCTIME": windowTime}

func isGroupWindow(name string) bool { return groupWindowUsage[name] != nil }

// groupWindowColumn takes apart a name such as HOP_START.
func groupWindowColumn(name string) (kind string, r role, ok bool) {
	kind, suffix, _ := strings.Cut(name, "_")
	r, ok = groupWindowRoles[suffix]
	return kind, r, ok && isGroupWindow(kind)
}

// bindGroupWindow puts the window function that a group window stands for under the grouping, and groups by its columns.
func (g *groupBinder) bindGroupWindow(c *sql.Call, sets int) error {
	if usage := groupWindowUsage[c.Name]; len(c.Args) != len(usage) {
		return g.errorf(c, "in GROUP BY, %s takes (%s); for an offset, use the table function in FROM", c.Name, strings.Join(usage, ", "))
	}
	args, err := g.plainArguments(c)
	if err != nil {
		return err
	}
	g.window = &groupWindow{kind: c.Name, args: g.rows.lineagesOf(args), firstKey: len(g.keys)}
	call := windowCall{at: c, name: c.Name, timeAt: c.Args[0], time: args[0]}
	for _, arg := range c.Args[1:] {
		call.args = append(call.args, sql.Arg{Pos: arg.Position(), Value: arg})
	}
	if c.Name == "SESSION" {
		if sets > 1 {
			return g.errorf(c, "with grouping sets it is not clear which keys share a session; "+
				"use FROM SESSION(TABLE ... PARTITION BY ..., ...)")
		}
		call.partition = keyValues(g.keys)
	}
	width := g.rows.width()
	if g.rows, err = g.builder.windowed(g.rows, call); err != nil {
		return err
	}
	g.keys = append(g.keys, plainKeys(g.rows.refs()[width:])...)
	return nil
}

func (g *groupBinder) windowColumn(c *sql.Call, kind string, r role) (*expr.Expr, error) {
	args, err := g.plainArguments(c)
	if err != nil {
		return nil, err
	}
	if kind != g.window.kind || !slices.Equal(g.rows.lineagesOf(args), g.window.args) {
		return nil, g.errorf(c, "%s does not match the %s in GROUP BY; give it the same kind of window and the same arguments",
			c.Name, g.window.kind)
	}
	return g.keyRef(g.window.firstKey + int(r)), nil
}
