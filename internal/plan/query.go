package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"aggsvc/expr"
	"aggsvc/internal/config"
	"aggsvc/internal/sql"
	"aggsvc/internal/suggest"
)

// Limits on the size of one query's plan, which views could otherwise double at each level.
const (
	maxStages  = 64
	maxPaths   = 4096
	maxColumns = 10_000
	maxTerms   = 50_000 // of the expressions that the planner may join into one
)

// settings are what a query's keys and hints say of its stages.
type settings struct {
	parallelism int
	ttl         time.Duration
	split       config.Split
}

// inlining is the state of planning one query together with those that it reads.
type inlining struct {
	*planner
	top     settings
	fires   bool // the query sets allowed_lateness or emit_every
	views   map[string]*relation
	reading []string // the queries being planned, outermost first
}

// builder turns the text of one query into relations.
type builder struct {
	language
	settings
	within *inlining
	named  map[string]*relation // the WITH tables in reach
}

func (p *planner) planQuery(q *config.Query) (*output, error) {
	in := &inlining{
		planner: p, views: map[string]*relation{}, fires: setsFiring(q),
		top: settings{parallelism: q.Parallelism},
	}
	rows, err := in.inline(q)
	return &output{Query: q, rows: rows, parallelism: in.top.parallelism}, err
}

func setsFiring(q *config.Query) bool { return q.AllowedLateness > 0 || q.EmitEvery > 0 }

// inline plans a query. What it does not set, it takes from the one whose sink its rows go to.
func (in *inlining) inline(q *config.Query) (*relation, error) {
	b := builder{language: language{in.catalog, q.SQL, q.TimeZone}, settings: in.top, within: in}
	tree, err := sql.ParseQuery(q.SQL.Value)
	if err != nil {
		return nil, b.placeSyntax(err)
	}
	if q.Has("parallelism") {
		b.parallelism = q.Parallelism
	}
	b.ttl, b.split = cmp.Or(q.StateTTL, b.ttl), cmp.Or(q.SplitDistinct, b.split)
	if err := b.applyQueryHints(tree); err != nil {
		return nil, err
	}
	if len(in.reading) == 0 {
		in.top = b.settings
	}
	in.reading = append(in.reading, q.Name)
	defer func() { in.reading = in.reading[:len(in.reading)-1] }()
	return b.query(tree)
}

func (b builder) query(q sql.Query) (r *relation, err error) {
	switch q := q.(type) {
	case *sql.Select:
		r, err = b.selectBlock(q)
	case *sql.UnionAll:
		r, err = b.unionAll(q)
	case *sql.With:
		r, err = b.with(q)
	}
	if err == nil {
		err = b.checkSize(q, r.paths, r.width())
	}
	return r, err
}

func (b builder) checkSize(at sql.Node, paths, columns int) error {
	if paths > maxPaths {
		return b.errorf(at, "UNION ALL and grouping sets copy rows here in more than %d ways; read each input fewer times", maxPaths)
	}
	if columns > maxColumns {
		return b.errorf(at, "this has more than %d columns; select only those that are needed", maxColumns)
	}
	return nil
}

func (b builder) checkTerms(at sql.Node, exprs []*expr.Expr) error {
	total := 0
	for _, e := range exprs {
		if total += size(e); total > maxTerms {
			return b.errorf(at, "the conditions or aggregates here have more than %d terms; put long lists of values in a table, and join it", maxTerms)
		}
	}
	return nil
}

func (b builder) with(w *sql.With) (*relation, error) {
	outer := b.named
	b.named = map[string]*relation{}
	maps.Copy(b.named, outer)
	for i, table := range w.Tables {
		if slices.ContainsFunc(w.Tables[:i], func(t sql.NamedQuery) bool { return t.Name.Text == table.Name.Text }) {
			return nil, b.errorf(table.Name, "WITH defines %s twice; rename one", table.Name.Text)
		}
		r, err := b.query(table.Query)
		if err != nil {
			return nil, err
		}
		if b.named[table.Name.Text], err = b.renamed(r, table.Columns); err != nil {
			return nil, err
		}
	}
	return b.query(w.Body)
}

// renamed gives a relation's columns the names that follow its alias, if any do.
func (b builder) renamed(r *relation, columns []sql.Name) (*relation, error) {
	if len(columns) == 0 {
		return r, nil
	}
	visible := r.visible()
	if len(columns) != len(visible) {
		return nil, b.errorf(columns[0], "this lists %d names for %d columns (%s); give one for each",
			len(columns), len(visible), strings.Join(r.names(visible), ", "))
	}
	names := mapped(columns, func(name sql.Name) string { return name.Text })
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return nil, b.errorf(columns[i], "the name %q is listed twice; rename one", name)
		}
	}
	return r.project(pick(r.refs(), visible), names), nil
}

// withTable returns nil unless the name is that of a WITH table.
func (b builder) withTable(t *sql.TableName) *relation {
	if t.Qualified {
		return nil
	}
	return b.named[t.Name]
}

// stream returns the rows of a WITH table, a source or another query.
func (b builder) stream(t *sql.TableName) (*relation, error) {
	if r := b.withTable(t); r != nil {
		return r, nil
	}
	switch s, err := b.within.source(t.Name); {
	case err != nil:
		return nil, err
	case s != nil && len(s.key) > 0:
		return nil, b.errorf(t, "%s has a primary_key, so it is a table and cannot be read as a stream; "+
			"write JOIN %[1]s FOR SYSTEM_TIME AS OF PROCTIME(), or declare a second source without the key", t.Name)
	case s != nil:
		return s.stream(), nil
	}
	if q := b.within.query(t.Name); q != nil {
		return b.view(t, q)
	}
	return nil, b.unknownTable(t)
}

func (b builder) unknownTable(t *sql.TableName) error {
	known := slices.DeleteFunc(b.within.queryNames(), func(name string) bool { return slices.Contains(b.within.reading, name) })
	known = slices.AppendSeq(known, maps.Keys(b.named))
	for _, s := range b.within.job.Sources {
		known = append(known, s.Name)
	}
	return b.errorf(t, "unknown source or query %q%s", t.Name, suggest.Hint(t.Name, known))
}

func (b builder) view(at sql.Node, q *config.Query) (*relation, error) {
	in := b.within
	if first := slices.Index(in.reading, q.Name); first >= 0 {
		return nil, b.errorf(at, "query %s reads itself (%s -> %[1]s); read a source or another query here",
			q.Name, strings.Join(in.reading[first:], " -> "))
	}
	if setsFiring(q) {
		return nil, b.errorf(at, "query %s sets allowed_lateness or emit_every, so its rows change after they are written "+
			"and no query can read it; move its SQL to a query without them, and read that from both", q.Name)
	}
	in.read[q.Name] = true
	if in.views[q.Name] == nil {
		r, err := in.inline(q)
		if err != nil {
			return nil, err
		}
		in.views[q.Name] = r
	}
	return in.views[q.Name], nil
}
