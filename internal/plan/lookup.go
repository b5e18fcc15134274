package plan

import (
	"cmp"
	"slices"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/sql"
	"aggsvc/topology"
)

// lookup appends the stored columns of a table's row.
type lookup struct {
	table     *source
	keys      []*expr.Expr
	condition *expr.Expr // over the result; or nil
	outer     bool
}

// lookupTable checks the right side of a join FOR SYSTEM_TIME AS OF.
func (b builder) lookupTable(j *sql.Join, t *sql.TableName, left *from) (*from, *source, error) {
	table, err := b.within.source(t.Name)
	switch {
	case err != nil:
		return nil, nil, err
	case table == nil && b.withTable(t) == nil && b.within.query(t.Name) == nil:
		return nil, nil, b.unknownTable(t)
	case table == nil || b.withTable(t) != nil || len(table.key) == 0:
		return nil, nil, b.errorf(t, "%s is not a table, so it has no row to look up; name a source that has a primary_key", t.Name)
	case j.Kind == sql.RightJoin || j.Kind == sql.FullJoin:
		return nil, nil, b.errorf(j, "a lookup cannot be a %s join, as a table's rows are never finally unmatched; use JOIN or LEFT JOIN", j.Kind)
	case len(t.Alias.Columns) > 0:
		return nil, nil, b.errorf(t.Alias.Columns[0], "a table's columns cannot be renamed here; use aliases in the select list")
	}
	if !isProctime(t.AsOf) {
		asOf, err := b.binder(left.names, "AS OF").bind(t.AsOf)
		if err != nil {
			return nil, nil, err
		}
		if i, ok := asOf.Column(); !ok || !left.cols[i].proctime {
			return nil, nil, b.errorf(t.AsOf, "a lookup sees the table's latest row, and cannot give the version as of %s; "+
				"write FOR SYSTEM_TIME AS OF PROCTIME() if the latest will do", asOf)
		}
	}
	rows := &relation{node: project(table.scan, table.values, table.names...)}
	rows.cols = mapped(table.names, func(name string) col { return col{name: name} })
	return &from{fields: rows.fields, cols: rows.cols, names: scopeOf(rows, cmp.Or(t.Alias.Name.Text, t.Name))}, table, nil
}

func (b builder) lookup(f *from, left *relation, on []*expr.Expr) (*relation, error) {
	if left.updating {
		return nil, b.errorf(f.at, "a lookup cannot follow an updating result, since a row that is taken back could find "+
			"another version of the table; join the table before the GROUP BY")
	}
	table := f.table
	op := &lookup{table: table, outer: f.kind == topology.LeftJoin}
	fields := slices.Concat(left.fields, table.scan.fields)
	declared := mapped(table.values, func(value *expr.Expr) *expr.Expr { return shift(value, table.scan.fields, left.width()) })
	on = substituteAll(on, append(left.refs(), declared...))
	if err := b.checkTerms(f.at, on); err != nil {
		return nil, err
	}
	for _, stored := range table.key {
		var value *expr.Expr
		if value, on = b.lookupKey(on, ref(fields, left.width()+stored), left.width()); value == nil {
			return nil, b.errorf(f.at, "a lookup needs the whole primary key of %s; add `%[1]s.%s = ...` to ON",
				table.Name, table.scan.fields[stored].Name)
		}
		op.keys = append(op.keys, value)
	}
	op.condition = and(on...)
	lineage := slices.Concat(left.lineage, table.scan.lineage)
	rows := digestOf("lookup", left.rows, table.scan.rows, left.lineagesOf(op.keys), lineageOf(op.condition, fields, lineage), op.outer)
	n := newNode(op, rows, left.node)
	n.passThrough()
	n.addFrom(table.scan, "table")
	if found := operate("NOT", operate("IS NULL", n.ref(left.width()+table.key[0]))); op.outer {
		for i, value := range declared {
			if isComputed(value) {
				declared[i] = onlyWhen(found, value)
			}
		}
	}
	out := *left
	out.node = project(n, slices.Concat(left.refs(), declared, []*expr.Expr{spare}), fieldNames(f.fields)...)
	out.cols = slices.Concat(left.cols, f.right.cols, []col{{hidden: true}})
	return &out, nil
}

// lookupKey finds the value that the conditions give a key column, and returns those that must still be checked.
func (b builder) lookupKey(conditions []*expr.Expr, key *expr.Expr, leftWidth int) (*expr.Expr, []*expr.Expr) {
	position, _ := key.Column()
	for at, condition := range conditions {
		name, args := condition.Function()
		if name != "=" {
			continue
		}
		for side, arg := range args {
			other := args[1-side]
			if i, ok := uncast(arg).Column(); !ok || i != position || reads(atLeast(leftWidth), other) || rounds(key.Type(), arg.Type()) {
				continue
			}
			if !isComputed(arg) && other.Type().Equal(key.Type()) {
				return other, slices.Delete(slices.Clone(conditions), at, at+1)
			}
			// A value of another type finds the only row that could be equal, and the comparison decides.
			if !sameFamily(other.Type().Kind, key.Type().Kind) {
				continue
			}
			if value, err := b.scalars().TryCast(other, key.Type()); err == nil {
				return value, conditions
			}
		}
	}
	return nil, conditions
}

// rounds reports whether a CAST gives many keys the same value, so that no one row can be looked up by it.
func rounds(from, to column.Type) bool {
	switch {
	case from.Kind.IsFloat():
		return to.Kind != column.Double && to.Kind != from.Kind
	case from.Kind == column.Decimal:
		return !to.Kind.IsFloat() && to.Scale < from.Scale
	case from.Kind.IsTimestamp():
		return to.Precision < from.Precision
	}
	return false
}

func sameFamily(a, b column.Kind) bool {
	return a == b || a.IsNumeric() && b.IsNumeric() || b.IsNumeric() && a == column.String
}

func (l *lookup) need(n *node, live []bool, inputs []columnSet) {
	needed := columnSet(slices.Clone(live))
	needed.use(l.condition)
	needed.use(l.keys...)
	width := n.inputs[0].width()
	inputs[0].union(needed[:width])
	l.table.used.union(needed[width:])
}

func (l *lookup) emit(_ *emitter, n *node, live []bool, inputs []flow) (flow, error) {
	f := inputs[0].narrowFor(n, live)
	step := &topology.Lookup{Table: l.table.built, Keys: f.bindAll(l.keys), Outer: l.outer}
	out := f.through(step, &step.Next).extended(n, l.table.position, len(l.table.built.Columns))
	step.Condition = out.bind(l.condition)
	return out, nil
}
