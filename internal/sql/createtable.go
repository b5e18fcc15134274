package sql

import (
	"cmp"
	"slices"

	"aggsvc/internal/suggest"
)

// CreateTable is CREATE TABLE.
type CreateTable struct {
	Pos
	Name            string
	Columns         []ColumnText
	WatermarkColumn Name
	Watermark       Expr // or nil
	PrimaryKey      []Name
	Buckets         int // of DISTRIBUTED ... INTO n BUCKETS, or 0
	Options         []Option
	Like            Name       // the table that it copies
	Excluding       []string   // what LIKE leaves out: CONSTRAINTS, GENERATED, METADATA, OPTIONS, WATERMARKS
	As              *QueryText // or nil
}

// lenientList parses items in parentheses, of which there may be none, and allows a last comma.
func (p *parser) lenientList(item func()) {
	p.expect("(")
	for !p.at(")") && !p.atEnd() {
		if item(); !p.accept(",") {
			break
		}
	}
	if !p.accept(")") {
		p.expected(`"," or ")"`)
	}
}

func (p *parser) createTable(table *CreateTable) Statement {
	if p.at("(") {
		p.lenientList(func() { p.tableElement(table) })
	}
	p.skipComment()
	p.distribution(table)
	if p.accept("WITH") {
		p.lenientList(func() { table.Options = append(table.Options, p.option()) })
	}
	if p.accept("LIKE") {
		p.likeClause(table)
	}
	if p.accept("AS") {
		query := p.queryText()
		table.As = &query
	}
	return table
}

func (p *parser) tableElement(table *CreateTable) {
	switch start := p.peek(); {
	case p.accept("WATERMARK", "FOR"):
		if table.Watermark != nil {
			p.fail(start, "a table has one WATERMARK; remove the other")
		}
		table.WatermarkColumn = p.anyName()
		p.expect("AS")
		table.Watermark = bounded(p, p.expr())
	case p.acceptPrimaryKey():
		table.PrimaryKey = p.nameList()
		p.accept("NOT", "ENFORCED")
	default:
		column := p.column()
		table.Columns = append(table.Columns, column)
		if p.acceptPrimaryKey() {
			table.PrimaryKey = []Name{{column.Pos, column.Name}}
			p.accept("NOT", "ENFORCED")
			p.skipComment()
		}
	}
}

func (p *parser) acceptPrimaryKey() bool {
	if p.at("CONSTRAINT") && p.ahead(2).key == "PRIMARY" {
		p.next += 2
	}
	return p.accept("PRIMARY", "KEY")
}

func (p *parser) distribution(table *CreateTable) {
	if p.accept("DISTRIBUTED") {
		if p.accept("BY") {
			p.acceptOne("HASH", "RANGE")
			p.nameList()
		}
		if p.accept("INTO") {
			table.Buckets = p.wholeNumber()
			p.expect("BUCKETS")
		}
	}
	if p.accept("PARTITIONED", "BY") {
		p.nameList()
	}
}

// likeParts are the parts of a table that CreateTable.Excluding can name.
var likeParts = []string{"CONSTRAINTS", "GENERATED", "METADATA", "OPTIONS", "WATERMARKS"}

// likeClause lets an option that names a part win over one for ALL, in whichever order they come.
func (p *parser) likeClause(table *CreateTable) {
	table.Like = p.tableName()
	if !p.accept("(") {
		return
	}
	known := append([]string{"ALL", "DISTRIBUTION", "PARTITIONS"}, likeParts...)
	strategies := map[string]string{}
	for p.at("INCLUDING") || p.at("EXCLUDING") || p.at("OVERWRITING") {
		strategy, name := p.take().key, p.anyName()
		part := upper(name.Text)
		if !slices.Contains(known, part) {
			p.fail(name, "LIKE copies no part named %q%s", abbreviate(name.Text), suggest.Hint(part, known))
		}
		strategies[part] = strategy
		p.accept(",")
	}
	p.expect(")")
	for _, part := range likeParts {
		if cmp.Or(strategies[part], strategies["ALL"]) == "EXCLUDING" {
			table.Excluding = append(table.Excluding, part)
		}
	}
}
