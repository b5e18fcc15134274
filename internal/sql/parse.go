// Package sql parses Flink-dialect SQL. It knows syntax only: names, types and
// functions are the planner's.
//
// Invariants:
//  1. Any text gives a tree or an *Error placed inside it, never a panic (FuzzParse).
//  2. A tree is at most MaxDepth deep and has at most MaxNodes nodes, a shared node
//     counting each time, so callers may recurse over it freely (TestLimits).
//  3. SQL that the tree cannot hold is refused by name, never skipped (testdata/errors.txt).
//  4. An error never quotes a string literal, which may be a password (TestErrorsHideStrings).
//
// The parser never backtracks, so its time is linear in the text. A generated
// parser was rejected because it cannot name a remedy.
package sql

import (
	"fmt"
	"strings"
)

// Limits on what is parsed.
const (
	MaxLength = 1 << 20 // bytes of text
	MaxDepth  = 1000    // levels of the tree; each link of a chain such as a OR b OR c is one
	MaxName   = 1000    // bytes of one name
	MaxNodes  = 500_000 // nodes of the tree
)

// ParseQuery parses one query, with an optional trailing semicolon.
func ParseQuery(text string) (Query, error) {
	return parseWhole(text, func(p *parser) Query {
		query := p.query()
		for p.accept(";") {
			if !p.atEnd() && !p.at(";") {
				p.fail(p.peek(), "a query holds one statement; give each its own name under queries")
			}
		}
		return bounded(p, query)
	})
}

// ParseColumn parses one item of column DDL, with an optional trailing comma.
func ParseColumn(text string) (*Column, error) {
	return parseWhole(text, func(p *parser) *Column {
		p.refuse(tableClauses)
		column := p.column()
		p.refuse(tableClauses)
		if p.accept(",") && !p.atEnd() {
			p.fail(p.peek(), "an item holds one column; put each on its own line, after a dash")
		}
		return column.Column
	})
}

// ParseExpr parses one expression.
func ParseExpr(text string) (Expr, error) {
	return parseWhole(text, func(p *parser) Expr { return bounded(p, p.expr()) })
}

func parseWhole[T any](text string, rule func(*parser) T) (T, error) {
	var none T
	if len(text) > MaxLength {
		return none, Errorf(Pos{1, 1}, "the SQL is %d bytes long and the limit is %d; split it up", len(text), MaxLength)
	}
	p := &parser{text: text, tokens: lex(text)}
	result := rule(p)
	if !p.atEnd() {
		p.expected("the end of the SQL")
	}
	if p.err != nil {
		return none, p.err
	}
	return result, nil
}

// parser keeps its first error and then sees only the end of the text, so rules
// need no error checks: every loop stops, and the half-built tree is dropped.
type parser struct {
	text   string
	tokens []token
	next   int
	depth  int
	err    error
}

func (p *parser) fail(at Node, format string, args ...any) {
	if p.err == nil {
		p.err = Errorf(at, format, args...)
	}
	p.next = len(p.tokens) - 1
}

func (p *parser) ahead(n int) *token { return &p.tokens[min(p.next+n, len(p.tokens)-1)] }

func (p *parser) peek() *token { return p.ahead(0) }

func (p *parser) atEnd() bool { return p.peek().kind == endToken }

func (p *parser) take() *token {
	t := p.peek()
	p.next = min(p.next+1, len(p.tokens)-1)
	return t
}

// at reports whether the next tokens are these keywords or symbols.
func (p *parser) at(keys ...string) bool {
	for i, key := range keys {
		if p.ahead(i).key != key {
			return false
		}
	}
	return true
}

func (p *parser) accept(keys ...string) bool {
	found := p.at(keys...)
	if found {
		p.next += len(keys)
	}
	return found
}

// acceptOne takes one of keys and returns it, or returns "".
func (p *parser) acceptOne(keys ...string) string {
	for _, key := range keys {
		if p.accept(key) {
			return key
		}
	}
	return ""
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.expected(describeKey(key))
		}
	}
}

// descend guards the parser's own stack. Call the result on the way out.
func (p *parser) descend() (ascend func()) {
	if p.depth++; p.depth > MaxDepth {
		p.fail(p.peek(), tooDeep, MaxDepth)
	}
	return func() { p.depth-- }
}

// commaList parses one or more items.
func commaList[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosedList parses one or more items between open and closing.
func enclosedList[T any](p *parser, open, closing string, item func() T) []T {
	p.expect(open)
	items := commaList(p, item)
	if !p.accept(closing) {
		p.expected(fmt.Sprintf(`"," or %q`, closing))
	}
	return items
}

func (t *token) isName() bool { return t.kind == wordToken || t.kind == quotedToken }

// anyName takes a name where even a keyword can mean nothing else.
func (p *parser) anyName() Name {
	if !p.peek().isName() {
		p.expected("a name")
	}
	t := p.take()
	return Name{t.Pos, t.text}
}

// name takes a name where a clause could also start.
func (p *parser) name(what string) Name {
	if !p.peek().isName() || p.atReserved() {
		p.expected(what)
	}
	return p.anyName()
}

func (p *parser) nameList() []Name { return enclosedList(p, "(", ")", p.anyName) }

// tableName takes [catalog.][database.]name and returns the last part.
func (p *parser) tableName() Name {
	name := p.name("a table name")
	for p.accept(".") {
		name.Text = p.anyName().Text
	}
	if t := p.peek(); p.at("-") && t.start == p.tokens[p.next-1].end {
		p.fail(name, "a name that holds a hyphen needs back quotes, as in `my-table`")
	}
	return name
}

func (p *parser) stringValue() string {
	if p.peek().kind != stringToken {
		p.expected("a string in single quotes")
	}
	return p.take().text
}

// textFrom returns the text from a token up to the last one taken.
func (p *parser) textFrom(first *token) string {
	if p.err != nil || p.next == 0 || p.tokens[p.next-1].end < first.start {
		return ""
	}
	return strings.Clone(p.text[first.start:p.tokens[p.next-1].end])
}
