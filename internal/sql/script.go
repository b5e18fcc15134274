package sql

import (
	"cmp"
	"slices"
	"strings"

	"aggsvc/internal/suggest"
)

// Statement is a *CreateTable, *CreateView, *Insert, *Set or *Other.
type Statement interface {
	Node
	statement()
}

// QueryText is a query of a script with the text that it was written as.
type QueryText struct {
	Pos
	Query Query
	Text  string
}

// ColumnText is a column of a CREATE TABLE with the text that it was written
// as, less any PRIMARY KEY.
type ColumnText struct {
	*Column
	Text     string
	TypeText string // empty for a computed column
}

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

// CreateView is CREATE VIEW.
type CreateView struct {
	Pos
	Name    string
	Columns []Name
	Query   QueryText
}

// Insert is INSERT INTO. A SELECT on its own is one whose Table has no Text.
type Insert struct {
	Pos
	Table   Name
	Hints   []Hint
	Columns []Name
	Query   QueryText
}

// Set is SET key = value, with or without quotes.
type Set struct{ Option }

// Other is a statement that is known only by its first words, such as "CREATE FUNCTION".
type Other struct {
	Pos
	Kind string
}

func (*CreateTable) statement() {}
func (*CreateView) statement()  {}
func (*Insert) statement()      {}
func (*Set) statement()         {}
func (*Other) statement()       {}

var otherStatements = wordSet("USE DROP ALTER SHOW DESCRIBE DESC EXPLAIN RESET ADD REMOVE LOAD UNLOAD ANALYZE " +
	"CALL COMPILE STOP TRUNCATE UPDATE DELETE REPLACE QUIT EXIT HELP CLEAR")

// ParseScript parses statements that end in semicolons. The INSERTs of a
// statement set come back as statements of their own.
func ParseScript(text string) ([]Statement, error) {
	return parseWhole(text, func(p *parser) []Statement {
		var statements []Statement
		for !p.atEnd() {
			if p.accept(";") || p.acceptStatementSetMark() {
				continue
			}
			statements = append(statements, p.statement())
			if !p.atEnd() && !p.at("END") {
				p.expect(";")
			}
		}
		return statements
	})
}

func (p *parser) acceptStatementSetMark() bool {
	return p.accept("EXECUTE") || p.accept("STATEMENT", "SET", "BEGIN") || p.accept("BEGIN", "STATEMENT", "SET") || p.accept("END")
}

func (p *parser) statement() Statement {
	start := p.peek()
	switch {
	case p.accept("CREATE"):
		return p.create(start.Pos)
	case p.accept("INSERT"):
		return p.insert(start.Pos)
	case p.at("SET") && p.ahead(1).key != ";":
		return p.set()
	case otherStatements[start.key] || p.at("SET"):
		return p.other(start.Pos, start.key)
	case !p.at("SELECT") && !p.at("WITH") && !p.at("("):
		p.expected("CREATE TABLE, CREATE VIEW, INSERT INTO or SET")
	}
	return &Insert{Pos: start.Pos, Query: p.queryText()}
}

// skipStatement passes every token up to the semicolon.
func (p *parser) skipStatement() {
	for !p.atEnd() && !p.at(";") {
		// An open quote or comment has swallowed the statements after it.
		if t := p.take(); t.kind == invalidToken && t.end == len(p.text) {
			p.fail(t, "%s", t.text)
		}
	}
}

func (p *parser) other(at Pos, kind string) Statement {
	p.skipStatement()
	return &Other{Pos: at, Kind: kind}
}

func (p *parser) queryText() QueryText {
	start := p.peek()
	query := bounded(p, p.query())
	return QueryText{Pos: start.Pos, Query: query, Text: p.textFrom(start)}
}

func (p *parser) set() Statement {
	keyword := p.take()
	if p.peek().kind == stringToken {
		option := p.option()
		option.Pos = keyword.Pos
		return &Set{option}
	}
	start := p.peek()
	p.skipStatement()
	setting := p.textFrom(start)
	key, value, found := strings.Cut(setting, "=")
	if !found || strings.ContainsAny(setting, "\r\n") {
		p.fail(keyword, "write a setting as SET 'key' = 'value'; with its semicolon")
	}
	return &Set{Option{keyword.Pos, strings.Trim(key, " \t`\""), strings.Trim(value, " \t'\"")}}
}

func (p *parser) option() Option {
	option := Option{Pos: p.peek().Pos, Key: p.stringValue()}
	p.expect("=")
	option.Value = p.hintWord()
	return option
}

func (p *parser) insert(at Pos) Statement {
	if p.at("OVERWRITE") {
		p.fail(p.peek(), "INSERT OVERWRITE is not supported, because a topic cannot be overwritten; write INSERT INTO")
	}
	p.expect("INTO")
	insert := &Insert{Pos: at, Table: p.tableName(), Hints: p.hints()}
	if p.at("(") && !p.peek().opensQuery {
		insert.Columns = p.nameList()
	}
	insert.Query = p.queryText()
	return insert
}

func (p *parser) create(at Pos) Statement {
	p.accept("OR", "REPLACE")
	p.accept("TEMPORARY")
	p.accept("SYSTEM")
	kind := p.peek().key
	if p.acceptOne("TABLE", "VIEW") == "" {
		if p.peek().kind != wordToken || misspeltKeyword(p.peek()) != "" {
			p.expected("TABLE or VIEW")
		}
		return p.other(at, "CREATE "+kind)
	}
	p.accept("IF", "NOT", "EXISTS")
	name := p.tableName().Text
	if kind == "TABLE" {
		return p.createTable(&CreateTable{Pos: at, Name: name})
	}
	view := &CreateView{Pos: at, Name: name}
	if p.at("(") {
		view.Columns = p.nameList()
	}
	p.skipComment()
	p.expect("AS")
	view.Query = p.queryText()
	return view
}

func (p *parser) skipComment() {
	if p.accept("COMMENT") {
		p.stringValue()
	}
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
