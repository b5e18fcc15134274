package sql

import "time"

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

func (*Literal) expr()  {}
func (*Interval) expr() {}
func (*Ident) expr()    {}
func (*Call) expr()     {}
func (*Symbol) expr()   {}
func (*Star) expr()     {}
func (*Subquery) expr() {}
func (*Grouping) expr() {}
