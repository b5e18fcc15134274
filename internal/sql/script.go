package sql

import "strings"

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
