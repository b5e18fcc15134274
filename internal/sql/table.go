package sql

// from parses a FROM clause. As in Flink, a comma joins left to right with the other joins.
func (p *parser) from() Table {
	defer p.descend()()
	table := p.table()
	for {
		p.refuse(unsupportedTables)
		join := &Join{Pos: p.peek().Pos, Left: table}
		if join.Kind = p.joinKind(); join.Kind == "" {
			return table
		}
		join.Right = p.table()
		p.joinCondition(join)
		table = join
	}
}

// joinKind takes the words that start a join, or returns "".
func (p *parser) joinKind() JoinKind {
	switch {
	case p.accept(","):
		return CrossJoin
	case p.accept("JOIN"):
		return InnerJoin
	}
	kind := JoinKind(p.acceptOne("INNER", "LEFT", "RIGHT", "FULL", "CROSS"))
	if kind == "" {
		return ""
	}
	if t := p.peek(); p.at("SEMI") || p.at("ANTI") {
		p.fail(t, "%s JOIN is not Flink SQL; write WHERE [NOT] EXISTS (SELECT ...)", t.key)
	}
	if kind != InnerJoin && kind != CrossJoin {
		p.accept("OUTER")
	}
	p.expect("JOIN")
	return kind
}

func (p *parser) joinCondition(join *Join) {
	switch {
	case join.Kind == CrossJoin:
		if p.at("ON") || p.at("USING") {
			p.fail(p.peek(), "a comma or CROSS JOIN takes no condition; write JOIN ... ON, or move it to WHERE")
		}
	case p.accept("ON"):
		join.On = p.expr()
	case p.accept("USING"):
		join.Using = p.nameList()
	default:
		p.expected("ON and the join's condition")
	}
}

func (p *parser) table() Table {
	p.refuse(unsupportedTables)
	start := p.peek()
	switch {
	case start.opensQuery:
		return &Derived{Pos: start.Pos, Query: p.enclosedQuery(), Alias: p.tableAlias()}
	case p.accept("("):
		joined := p.from()
		p.expect(")")
		return joined
	case p.accept("TABLE", "("):
		function := p.tableFunc()
		p.expect(")")
		function.Alias = p.tableAlias()
		return function
	case start.isName() && !p.atReserved() && p.ahead(1).key == "(":
		function := p.tableFunc()
		function.Alias = p.tableAlias()
		return function
	}
	table := p.namedTable()
	if p.accept("FOR") {
		p.expect("SYSTEM_TIME", "AS", "OF")
		table.AsOf = p.expr()
	}
	table.Alias = p.tableAlias()
	table.Hints = append(table.Hints, p.hints()...)
	return table
}

func (p *parser) namedTable() *TableName {
	qualified := p.ahead(1).key == "."
	name := p.tableName()
	return &TableName{Pos: name.Pos, Name: name.Text, Qualified: qualified, Hints: p.hints()}
}

func (p *parser) tableAlias() Alias {
	alias := Alias{Name: p.alias()}
	if alias.Name.Text != "" && p.at("(") {
		alias.Columns = p.nameList()
	}
	return alias
}

const windowExample = "TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE)"

func (p *parser) tableFunc() *TableFunc {
	p.refuse(unsupportedTables)
	name := p.name("a window function's name")
	f := &TableFunc{Pos: name.Pos, Name: upper(name.Text)}
	named := map[string]bool{}
	position := 0
	enclosedList(p, "(", ")", func() struct{} {
		arg := Arg{Pos: p.peek().Pos, Name: p.argumentName(named)}
		switch {
		case arg.Name == "DATA" || arg.Name == "" && position == 0:
			p.tableArgument(f)
		case arg.Name == "TIMECOL" || arg.Name == "" && position == 1:
			p.descriptor(f)
		default:
			arg.Value = p.expr()
			f.Args = append(f.Args, arg)
		}
		position++
		return struct{}{}
	})
	if f.Input == nil || f.TimeColumn.Text == "" {
		p.fail(f, "%s needs a table and its time column, as in %s", f.Name, windowExample)
	}
	return f
}

// argumentName takes `name =>` if it is there, and adds it to those seen.
func (p *parser) argumentName(seen map[string]bool) string {
	if p.ahead(1).key != "=>" {
		if len(seen) > 0 {
			p.fail(p.peek(), "an argument by position cannot follow a named one; name them all")
		}
		return ""
	}
	name := p.anyName()
	p.expect("=>")
	key := upper(name.Text)
	if seen[key] {
		p.fail(name, "the argument %s is given twice; remove one", key)
	}
	seen[key] = true
	return key
}

func (p *parser) tableArgument(f *TableFunc) {
	if f.Input != nil {
		p.fail(p.peek(), "the table is given twice; remove one")
	}
	p.accept("TABLE")
	switch start := p.peek(); {
	case start.opensQuery:
		f.Input = &Derived{Pos: start.Pos, Query: p.enclosedQuery()}
	case p.accept("("):
		f.Input = p.namedTable()
		p.expect(")")
	case start.isName() && p.ahead(1).key != "(":
		f.Input = p.namedTable()
	default:
		p.expected("a table, as in " + windowExample)
	}
	if !p.accept("PARTITION", "BY") {
		return
	}
	f.PartitionBy = p.groupingColumns()
	// Without parentheses, the keys run up to the next argument.
	for p.at(",") && p.ahead(1).isName() && p.ahead(2).key != "(" && p.ahead(2).key != "=>" && p.ahead(1).key != "INTERVAL" {
		p.take()
		f.PartitionBy = append(f.PartitionBy, p.expr())
	}
}

func (p *parser) descriptor(f *TableFunc) {
	if f.TimeColumn.Text != "" {
		p.fail(p.peek(), "the time column is given twice; remove one")
	}
	if !p.accept("DESCRIPTOR", "(") {
		p.expected("DESCRIPTOR(time_column)")
	}
	f.TimeColumn = p.anyName()
	if p.at(",") || p.at(".") {
		p.fail(p.peek(), "DESCRIPTOR takes one plain column name; give a nested time field a computed column")
	}
	p.expect(")")
}
