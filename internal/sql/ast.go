package sql

import (
	"fmt"
	"time"
)

// Pos is a place in the text that was parsed. Line and Column count from 1,
// and Column counts characters, not bytes.
type Pos struct{ Line, Column int }

// Position makes every type that embeds Pos a Node.
func (p Pos) Position() Pos { return p }

// Node is any part of the tree. An operator is placed at the operator itself,
// everything else at its first character.
type Node interface{ Position() Pos }

// Error is a fault at a place in the text. Every error of this package is one.
type Error struct {
	Pos     Pos
	Message string // cause and remedy, without the place
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Pos.Line, e.Pos.Column, e.Message)
}

// Errorf returns an *Error placed at a node.
func Errorf(at Node, format string, args ...any) error {
	return &Error{Pos: at.Position(), Message: fmt.Sprintf(format, args...)}
}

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

// Expr is a *Literal, *Interval, *Ident, *Call, *Symbol, *Star, *Subquery or
// *Grouping. Parentheses leave no node.
type Expr interface {
	Node
	expr()
}

// LiteralKind is the form in which a literal was written.
type LiteralKind uint8

// The kinds of literal, with what Literal.Text holds.
const (
	NullLiteral      LiteralKind = iota // "NULL"
	BoolLiteral                         // "TRUE" or "FALSE"
	IntegerLiteral                      // digits, of any length
	DecimalLiteral                      // digits with a point: "1.50", "0.5"
	DoubleLiteral                       // a number with an exponent: "1e3"
	StringLiteral                       // the characters, unquoted
	BinaryLiteral                       // the bytes of X'..', decoded
	DateLiteral                         // the string after DATE, not yet checked
	TimeLiteral                         // the string after TIME, not yet checked
	TimestampLiteral                    // the string after TIMESTAMP, not yet checked
)

// Literal is a constant. A minus sign directly before a number is part of its Text.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
}

// Interval is an INTERVAL literal, signed. A year-month interval (YEAR, QUARTER,
// MONTH) has Months; any other has Duration, in whole milliseconds.
type Interval struct {
	Pos
	YearMonth bool
	Months    int
	Duration  time.Duration
}

// Ident is a dotted name: column, table.column, column.field and so on.
type Ident struct {
	Pos
	Parts []string
}

// Call is a function call, an operator or a keyword form. Name is in upper case.
//
//	written                              Name, Args
//	a + b   - * / % ||                   "+", [a b]      (a % b is "MOD")
//	-a                                   "-", [a]        (+a is a)
//	a = b   <> < <= > >=                 "=", [a b]      (!= is "<>")
//	a AND b, a OR b, NOT a               "AND", "OR": [a b]; "NOT": [a]
//	a IS NULL, IS TRUE, IS FALSE         "IS NULL", "IS TRUE", "IS FALSE": [a]  (IS UNKNOWN is "IS NULL")
//	a IS DISTINCT FROM b                 "IS DISTINCT FROM", [a b]
//	a IS JSON [VALUE|OBJECT|ARRAY|SCALAR]  "IS JSON", [Symbol a]
//	a BETWEEN b AND c                    "BETWEEN", [a b c]  (SYMMETRIC is an OR of two)
//	a LIKE b [ESCAPE c]                  "LIKE", [a b c?]
//	a SIMILAR TO b [ESCAPE c]            "SIMILAR TO", [a b c?]
//	a IN (b, c)                          "IN", [a b c]
//	a IN (SELECT ...)                    "IN", [a *Subquery]
//	EXISTS (SELECT ...)                  "EXISTS", [*Subquery]
//	IS NOT ..., NOT IN, NOT LIKE ...     "NOT", [the plain form]
//	CASE WHEN c THEN v ... ELSE e END    "CASE", [c v ... e]  (e is a NULL literal when left out;
//	                                     CASE x WHEN y has the condition x = y, sharing the node x)
//	CAST(a AS t), TRY_CAST(a AS t)       "CAST", "TRY_CAST": [a], with Type
//	EXTRACT(unit FROM a)                 "EXTRACT", [Symbol a]
//	FLOOR(a TO unit), CEIL(a TO unit)    "FLOOR", "CEIL": [a Symbol]  (CEILING is "CEIL")
//	TIMESTAMPADD(unit, n, a)             "TIMESTAMPADD", [Symbol n a]
//	TIMESTAMPDIFF(unit, a, b)            "TIMESTAMPDIFF", [Symbol a b]
//	TRIM([mode] [chars] FROM a), TRIM(a) "TRIM", [Symbol chars a]  (always three: BOTH and ' ' are filled in)
//	SUBSTRING(a FROM b [FOR c])          "SUBSTRING", [a b c?]
//	POSITION(a IN b [FROM c])            "POSITION", [a b c?]
//	OVERLAY(a PLACING b FROM c [FOR d])  "OVERLAY", [a b c d?]
//	JSON_VALUE(a, path [RETURNING t]     "JSON_VALUE", [a path] and Type, if any. With an ON clause it is
//	  [x ON EMPTY] [y ON ERROR])         [a path Symbol value Symbol value], for EMPTY and then ERROR; the Symbol
//	                                     is NULL, ERROR or DEFAULT, and value is a NULL literal unless DEFAULT
//	CURRENT_TIMESTAMP, CURRENT_DATE,     that name, no Args
//	  CURRENT_TIME, LOCALTIME, LOCALTIMESTAMP
//	ROW(a, b), (a, b)                    "ROW", [a b]
//	ARRAY[a, b], MAP[k, v, ...]          "ARRAY", "MAP"
//	a[i]                                 "ITEM", [a i]
//	a[i].f, f(x).f                       "FIELD", [a[i] StringLiteral]  (plain a.f is an Ident)
//	COUNT(*)                             "COUNT", no Args, with Star
type Call struct {
	Pos
	Name     string
	Args     []Expr
	Type     *Type // or nil
	Star     bool  // f(*)
	Distinct bool  // f(DISTINCT ...)
	Filter   Expr  // FILTER (WHERE ...), or nil
	Over     *Over // or nil
}

// Over is the OVER (...) of a call. Frames are refused by the parser.
type Over struct {
	Pos
	PartitionBy []Expr
	OrderBy     []OrderItem
}

// NullOrder is NULLS FIRST or NULLS LAST.
type NullOrder uint8

// Where NULLs sort.
const (
	NullsDefault NullOrder = iota
	NullsFirst
	NullsLast
)

// OrderItem is one sort key of an Over.
type OrderItem struct {
	Expr       Expr
	Descending bool
	Nulls      NullOrder
}

// Symbol is a keyword given as an argument, in upper case. Time units are in
// the singular: MILLENNIUM, CENTURY, DECADE, YEAR, ISOYEAR, QUARTER, MONTH, WEEK,
// DAY, DOW, ISODOW, DOY, HOUR, MINUTE, SECOND, MILLISECOND, MICROSECOND,
// NANOSECOND and EPOCH. Trim modes are BOTH, LEADING and TRAILING.
type Symbol struct {
	Pos
	Name string
}

// Star is * or qualifier.* in a select list.
type Star struct {
	Pos
	Qualifier []string
}

// Subquery is a query under IN or EXISTS. The parser refuses it anywhere else.
type Subquery struct {
	Pos
	Query Query
}

// Grouping is GROUPING SETS, ROLLUP or CUBE in a GROUP BY, already expanded:
// ROLLUP (a, b) has the Sets [a b], [a] and []. GROUP BY () has one empty set.
// Several items of one GROUP BY multiply out, which is left to the planner.
type Grouping struct {
	Pos
	Sets [][]Expr
}

// Type is a data type. Name is one of BOOLEAN, TINYINT, SMALLINT, INT, BIGINT,
// FLOAT, DOUBLE, DECIMAL, CHAR, VARCHAR, STRING, BINARY, VARBINARY, BYTES, DATE,
// TIME, TIMESTAMP, TIMESTAMP_LTZ, INTERVAL (of days to seconds), ARRAY, MAP and
// ROW. Synonyms (INTEGER, NUMERIC, WITH LOCAL TIME ZONE...) are resolved.
type Type struct {
	Pos
	Name    string
	Params  []int   // length, or precision and scale, as far as written; within Flink's ranges
	Key     *Type   // of a MAP
	Elem    *Type   // of an ARRAY, or the value of a MAP
	Fields  []Field // of a ROW
	NotNull bool
}

// Field is one field of a ROW type.
type Field struct {
	Name Name
	Type *Type
}

// ColumnKind says where a column's value comes from.
type ColumnKind uint8

// The kinds of column.
const (
	PhysicalColumn ColumnKind = iota // name type
	ComputedColumn                   // name AS expr
	MetadataColumn                   // name type METADATA [FROM 'key'] [VIRTUAL]
)

// Column is one item of column DDL.
type Column struct {
	Pos
	Name        string
	Kind        ColumnKind
	Type        *Type  // nil for a computed column
	Expr        Expr   // of a computed column
	MetadataKey string // of a metadata column; the column's name when FROM is left out
	Virtual     bool
	Comment     string
}

func (*Select) query()   {}
func (*UnionAll) query() {}
func (*With) query()     {}

func (*TableName) table() {}
func (*Derived) table()   {}
func (*TableFunc) table() {}
func (*Join) table()      {}

func (*Literal) expr()  {}
func (*Interval) expr() {}
func (*Ident) expr()    {}
func (*Call) expr()     {}
func (*Symbol) expr()   {}
func (*Star) expr()     {}
func (*Subquery) expr() {}
func (*Grouping) expr() {}
