package sql

func (p *parser) query() Query {
	defer p.descend()()
	p.refuse(unsupportedQueries)
	if start := p.peek(); p.accept("WITH") {
		return &With{Pos: start.Pos, Tables: commaList(p, p.namedQuery), Body: p.query()}
	}
	first := p.queryTerm()
	if !p.at("UNION") {
		return first
	}
	union := &UnionAll{Pos: p.peek().Pos, Inputs: []Query{first}}
	for p.at("UNION") {
		if keyword := p.take(); !p.accept("ALL") {
			p.fail(keyword, "UNION without ALL is not supported, because it must remember every row; "+
				"write UNION ALL, with a GROUP BY over it if duplicates matter")
		}
		union.Inputs = append(union.Inputs, p.queryTerm())
	}
	return union
}

func (p *parser) namedQuery() NamedQuery {
	named := NamedQuery{Name: p.name("a table name")}
	if p.at("(") && !p.peek().opensQuery {
		named.Columns = p.nameList()
	}
	p.expect("AS")
	named.Query = p.enclosedQuery()
	return named
}

func (p *parser) enclosedQuery() Query {
	p.expect("(")
	query := p.query()
	p.expect(")")
	return query
}

func (p *parser) queryTerm() Query {
	if p.at("(") {
		return p.enclosedQuery()
	}
	s := &Select{Pos: p.peek().Pos}
	p.expect("SELECT")
	s.Hints = p.hints()
	if s.Distinct = p.accept("DISTINCT"); !s.Distinct && !p.at("ALL", ",") && !p.at("ALL", "FROM") {
		p.accept("ALL")
	}
	s.Items = commaList(p, p.selectItem)
	p.expect("FROM")
	s.From = p.from()
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.accept("GROUP") {
		p.expect("BY")
		s.GroupBy = p.groupBy()
	}
	if p.accept("HAVING") {
		s.Having = p.expr()
	}
	return s
}

func (p *parser) selectItem() SelectItem {
	if star := p.star(); star != nil {
		return SelectItem{Expr: star}
	}
	return SelectItem{Expr: p.expr(), Alias: p.alias()}
}

// star parses * or qualifier.*, or returns nil having taken nothing.
func (p *parser) star() *Star {
	star := &Star{Pos: p.peek().Pos}
	n := 0
	for ; p.ahead(n).isName() && p.ahead(n+1).key == "."; n += 2 {
		star.Qualifier = append(star.Qualifier, p.ahead(n).text)
	}
	if p.ahead(n).key != "*" {
		return nil
	}
	p.next += n + 1
	return star
}

func (p *parser) alias() Name {
	if p.accept("AS") {
		if t := p.peek(); t.kind == stringToken {
			p.fail(t, "an alias is a name, not a string; write it bare or in back quotes")
		}
		return p.name("a name")
	}
	if t := p.peek(); t.isName() && !reserved[t.key] && !clauseWords[t.key] {
		return p.anyName()
	}
	return Name{}
}

func (p *parser) hints() []Hint {
	var hints []Hint
	for p.at(hintOpen) {
		hints = append(hints, enclosedList(p, hintOpen, hintClose, p.hint)...)
	}
	return hints
}

func (p *parser) hint() Hint {
	hint := Hint{Pos: p.peek().Pos, Name: p.peek().key}
	if p.peek().kind != wordToken {
		p.expected("the name of a hint")
	}
	p.take()
	if p.at("(") && !p.accept("(", ")") {
		hint.Options = enclosedList(p, "(", ")", p.hintOption)
	}
	return hint
}

func (p *parser) hintOption() Option {
	option := Option{Pos: p.peek().Pos, Key: p.hintWord()}
	if p.accept("=") {
		option.Value = p.hintWord()
	}
	return option
}

func (p *parser) hintWord() string {
	if t := p.peek(); t.isName() || t.kind == numberToken {
		return p.take().text
	}
	return p.stringValue()
}
