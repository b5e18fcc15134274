package sql

// Pos is a place in the text that was parsed. Line and Column count from 1,
// and Column counts characters, not bytes.
type Pos struct{ Line, Column int }

// Position makes every type that embeds Pos a Node.
func (p Pos) Position() Pos { return p }

// Node is any part of the tree. An operator is placed at the operator itself,
// everything else at its first character.
type Node interface{ Position() Pos }

// Name is one identifier, in the letter case it was written, without back
// quotes. An absent name has an empty Text.
type Name struct {
	Pos
	Text string
}

// Query is a *Select, *UnionAll or *With.
type Query interface {
	Node
	query()
}

// Select is one SELECT block.
type Select struct {
	Pos
	Hints    []Hint
	Distinct bool
	Items    []SelectItem
	From     Table // never nil
	Where    Expr  // or nil
	// GroupBy holds expressions, group windows (a Call of TUMBLE, HOP or
	// SESSION) and *Grouping items. GROUP BY (a, b) is given as a, b.
	GroupBy []Expr
	Having  Expr // or nil
}

// SelectItem is one output of a SELECT. Expr may be a *Star.
type SelectItem struct {
	Expr  Expr
	Alias Name
}

// UnionAll concatenates two or more queries.
type UnionAll struct {
	Pos
	Inputs []Query
}

// With names queries for Body, and for the definitions after them.
type With struct {
	Pos
	Tables []NamedQuery
	Body   Query
}

// NamedQuery is `name [(columns)] AS (query)`.
type NamedQuery struct {
	Name    Name
	Columns []Name
	Query   Query
}

// Hint is one item of a /*+ ... */ comment. Name is in upper case.
type Hint struct {
	Pos
	Name    string
	Options []Option
}

// Option is 'key' = 'value', or in a hint also a lone word, which leaves Value empty.
type Option struct {
	Pos
	Key, Value string
}

// Table is a *TableName, *Derived, *TableFunc or *Join.
type Table interface {
	Node
	table()
}

// Alias is `[AS] name [(columns)]` after a table. Name.Text is empty without one.
type Alias struct {
	Name    Name
	Columns []Name
}

// TableName reads a source, a query or a WITH table. Of catalog.database.table
// only the last part is kept.
type TableName struct {
	Pos
	Name      string
	Qualified bool // it had a database before it, so it is no WITH table
	Hints     []Hint
	AsOf      Expr // FOR SYSTEM_TIME AS OF, or nil
	Alias     Alias
}

// Derived is a query in parentheses that is read as a table.
type Derived struct {
	Pos
	Query Query
	Alias Alias
}

// TableFunc is a window table function, written with or without TABLE(...).
// Name is in upper case and may be any name, since programs add their own windows.
type TableFunc struct {
	Pos
	Name        string
	Input       Table  // the table argument (DATA): a *TableName or *Derived, never nil
	PartitionBy []Expr // of the table argument
	TimeColumn  Name   // the DESCRIPTOR argument (TIMECOL), never empty
	Args        []Arg  // the other arguments, as written
	Alias       Alias
}

// Arg is an argument of a table function. Name is in upper case (SIZE, SLIDE,
// STEP, GAP, OFFSET), or empty when the argument is given by position.
type Arg struct {
	Pos
	Name  string
	Value Expr
}

// JoinKind says which unmatched rows a join keeps.
type JoinKind string

// The kinds of join. A comma between tables is a CrossJoin.
const (
	InnerJoin JoinKind = "INNER"
	LeftJoin  JoinKind = "LEFT"
	RightJoin JoinKind = "RIGHT"
	FullJoin  JoinKind = "FULL"
	CrossJoin JoinKind = "CROSS"
)

// Join has On or Using, unless it is a CrossJoin, which has neither.
type Join struct {
	Pos
	Kind        JoinKind
	Left, Right Table
	On          Expr
	Using       []Name
}

func (*Select) query()   {}
func (*UnionAll) query() {}
func (*With) query()     {}

func (*TableName) table() {}
func (*Derived) table()   {}
func (*TableFunc) table() {}
func (*Join) table()      {}
