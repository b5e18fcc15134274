package sql

import "strings"

// call parses name(...) with the FILTER and OVER that may follow it.
func (p *parser) call() Expr {
	name := p.anyName()
	call := newCall(name, upper(name.Text))
	if !isWord(name.Text) || reserved[call.Name] { // the tree would take it for the operator
		p.fail(name, "%q is not the name of a function; write an operator without back quotes", abbreviate(name.Text))
	}
	p.expect("(")
	p.arguments(call)
	if strings.HasPrefix(call.Name, "JSON_") && p.peek().kind == wordToken {
		p.fail(p.peek(), "this clause of %s is not supported; read JSON with JSON_VALUE, JSON_QUERY(text, path) "+
			"or JSON_EXISTS(text, path), and write nested output with ROW, MAP or ARRAY", abbreviate(call.Name))
	}
	if !p.accept(")") {
		p.expected(`"," or ")" in the arguments of ` + abbreviate(call.Name))
	}
	if p.accept("FILTER", "(") {
		p.expect("WHERE")
		call.Filter = p.expr()
		p.expect(")")
	}
	if p.at("OVER") && (p.ahead(1).key == "(" || p.ahead(1).isName() && !reserved[p.ahead(1).key]) {
		call.Over = p.over()
	}
	return call
}

func (p *parser) arguments(call *Call) {
	switch call.Name {
	case "CAST", "TRY_CAST":
		call.Args = []Expr{p.expr()}
		p.expect("AS")
		call.Type = p.dataType()
	case "EXTRACT":
		call.Args = []Expr{p.timeUnit()}
		p.expect("FROM")
		call.Args = append(call.Args, p.expr())
	case "TIMESTAMPADD", "TIMESTAMPDIFF":
		call.Args = []Expr{p.timeUnit()}
		p.expect(",")
		call.Args = append(call.Args, commaList(p, p.expr)...)
	case "FLOOR", "CEIL":
		if call.Args = commaList(p, p.expr); p.accept("TO") {
			call.Args = append(call.Args, p.timeUnit())
		}
	case "SUBSTRING", "SUBSTR":
		call.Args = p.separatedBy("FROM", "FOR")
	case "POSITION":
		call.Args = p.separatedBy("IN", "FROM")
	case "OVERLAY":
		call.Args = p.separatedBy("PLACING", "FROM", "FOR")
	case "TRIM":
		call.Args = p.trimArguments()
	case "JSON_VALUE":
		p.jsonValueArguments(call)
	default:
		p.plainArguments(call)
	}
}

func (p *parser) plainArguments(call *Call) {
	if call.Star = p.accept("*"); call.Star || p.at(")") {
		return
	}
	if call.Distinct = p.accept("DISTINCT"); !call.Distinct && p.at("ALL") && p.ahead(1).isName() {
		p.take()
	}
	call.Args = commaList(p, p.expr)
}

// separatedBy parses arguments that are set apart by these words in turn, or by commas.
func (p *parser) separatedBy(words ...string) []Expr {
	args := []Expr{p.exprAbove(bindMatch)}
	for _, word := range words {
		if p.acceptOne(word, ",") == "" {
			break
		}
		args = append(args, p.expr())
	}
	return args
}

func (p *parser) trimArguments() []Expr {
	mode := &Symbol{Pos: p.peek().Pos, Name: "BOTH"}
	if p.ahead(1).key != ")" { // else it is a column named leading
		mode = p.symbol("BOTH", "LEADING", "TRAILING")
	}
	blank := &Literal{mode.Pos, StringLiteral, " "}
	if p.accept("FROM") {
		return []Expr{mode, blank, p.expr()}
	}
	first := p.expr()
	if p.accept("FROM") {
		return []Expr{mode, first, p.expr()}
	}
	if p.at(",") {
		p.fail(p.peek(), "TRIM takes no comma; write TRIM(BOTH 'x' FROM text)")
	}
	return []Expr{mode, blank, first}
}

func (p *parser) jsonValueArguments(call *Call) {
	call.Args = []Expr{p.expr()}
	p.expect(",")
	call.Args = append(call.Args, p.expr())
	if p.accept("RETURNING") {
		call.Type = p.dataType()
	}
	for p.at("NULL") || p.at("ERROR") || p.at("DEFAULT") {
		if len(call.Args) == 2 {
			byDefault := &Symbol{Pos: call.Pos, Name: "NULL"}
			call.Args = append(call.Args, byDefault, null(call), byDefault, null(call))
		}
		behaviour := p.symbol("NULL", "ERROR", "DEFAULT")
		var value Expr = null(behaviour)
		if behaviour.Name == "DEFAULT" {
			value = p.expr()
		}
		p.expect("ON")
		switch p.acceptOne("EMPTY", "ERROR") {
		case "EMPTY":
			call.Args[2], call.Args[3] = behaviour, value
		case "ERROR":
			call.Args[4], call.Args[5] = behaviour, value
		default:
			p.expected("EMPTY or ERROR")
		}
	}
}

func (p *parser) over() *Over {
	over := &Over{Pos: p.take().Pos}
	if !p.accept("(") {
		p.fail(p.peek(), "a named window is not supported; write OVER (PARTITION BY ... ORDER BY ...) in place")
	}
	if p.accept("PARTITION", "BY") {
		for _, keys := range commaList(p, p.groupingColumns) {
			over.PartitionBy = append(over.PartitionBy, keys...)
		}
	}
	if p.accept("ORDER", "BY") {
		over.OrderBy = commaList(p, p.orderItem)
	}
	p.refuse(windowFrames)
	p.expect(")")
	return over
}

func (p *parser) orderItem() OrderItem {
	item := OrderItem{Expr: p.expr(), Descending: p.acceptOne("ASC", "DESC") == "DESC"}
	switch {
	case p.accept("NULLS", "FIRST"):
		item.Nulls = NullsFirst
	case p.accept("NULLS", "LAST"):
		item.Nulls = NullsLast
	}
	return item
}
