package sql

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

// ColumnText is a column of a CREATE TABLE with the text that it was written
// as, less any PRIMARY KEY.
type ColumnText struct {
	*Column
	Text     string
	TypeText string // empty for a computed column
}

func (p *parser) column() ColumnText {
	start := p.peek()
	name := p.anyName()
	column := ColumnText{Column: &Column{Pos: name.Pos, Name: name.Text}}
	if p.at("-") || p.at(".") {
		p.fail(name, "a name that holds %q needs back quotes; for a nested field, declare a ROW<name type>", p.peek().key)
	}
	if p.accept("AS") {
		column.Kind, column.Expr = ComputedColumn, bounded(p, p.expr())
	} else {
		typeStart := p.peek()
		column.Type = p.dataType()
		column.TypeText = p.textFrom(typeStart)
	}
	if column.Kind == PhysicalColumn && p.accept("METADATA") {
		column.Kind, column.MetadataKey = MetadataColumn, column.Name
		if p.accept("FROM") {
			column.MetadataKey = p.stringValue()
		}
		column.Virtual = p.accept("VIRTUAL")
	}
	if p.accept("COMMENT") {
		column.Comment = p.stringValue()
	}
	column.Text = p.textFrom(start)
	return column
}
