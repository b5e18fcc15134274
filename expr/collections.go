package expr

import (
	"fmt"

	"aggsvc/column"
)

var collections = []Function{
	{"ROW", "ROW(a, ...)", "A ROW with the fields `EXPR$0`, `EXPR$1` and so on. CAST gives them other names.", arity(1, anyNumber, bindRow)},
	{"ARRAY", "ARRAY[a, ...]", "An ARRAY.", arity(1, anyNumber, bindArray)},
	{"MAP", "MAP[key, value, ...]", "A MAP. Of a repeated key, the last value counts.", arity(2, anyNumber, bindMap)},
	{"FIELD", "row.name", "A field of a ROW.", arity(2, 2, bindField)},
	{"ITEM", "array[n]\nmap[key]", "Element `n`, counted from 1, or the key's value; NULL if there is none.", arity(2, 2, Overloads(bindArrayItem, bindMapItem, bindField))},
	{"CARDINALITY", "CARDINALITY(array)\nCARDINALITY(map)", "The number of elements or entries.", arity(1, 1, bindCardinality)},
	{"ELEMENT", "ELEMENT(array)", "The only element; NULL if there is none, and a failure if there are more.", ofArray(elementType, soleElement)},
	{"ARRAY_CONTAINS", "ARRAY_CONTAINS(array, x)", "Whether an element equals `x`. A NULL `x` finds a NULL element.", searching(boolType, arrayContains)},
	{"ARRAY_POSITION", "ARRAY_POSITION(array, x)", "Where `x` first occurs, or 0.", searching(intType, arrayPosition)},
	{"ARRAY_MIN", "ARRAY_MIN(array)", "The least element that is not NULL.", ofArray(elementType, extremeElement(-1))},
	{"ARRAY_MAX", "ARRAY_MAX(array)", "The greatest element that is not NULL.", ofArray(elementType, extremeElement(1))},
	{"ARRAY_DISTINCT", "ARRAY_DISTINCT(array)", "Without repeated elements.", ofArray(func(t column.Type) column.Type { return t }, distinctElements)},
	{"ARRAY_CONCAT", "ARRAY_CONCAT(array, ...)", "The arrays joined.", arity(1, anyNumber, bindArrayConcat)},
	{"ARRAY_JOIN", "ARRAY_JOIN(array, separator [, null_text])", "The strings joined. NULLs are left out unless a text is given for them.",
		Takes(column.ArrayOf(stringType), stringType).Optional(stringType).Returns(stringType, joinElements)},
	{"MAP_KEYS", "MAP_KEYS(map)", "The keys, as an ARRAY.", mapPart(0)},
	{"MAP_VALUES", "MAP_VALUES(map)", "The values, as an ARRAY.", mapPart(1)},
	{"STR_TO_MAP", "STR_TO_MAP(s [, between_pairs, within_pair])", "Text such as `a=1,b=2` as a MAP. The separators are constant regular expressions.", bindTextToMap},
}

func elementType(t column.Type) column.Type { return t.Fields[0].Type }

func bindRow(_ Binder, args []*Expr) (Binding, error) {
	fields := make([]column.Field, len(args))
	for i, arg := range args {
		fields[i] = column.Field{Name: fmt.Sprint("EXPR$", i), Type: arg.typ}
	}
	return Binding{Type: column.RowOf(fields...), Kernel: stateless(perRowWithNulls(func(c *Call, row int) error {
		for i, arg := range c.Args {
			c.Out.Children[i].AppendFrom(arg, row)
		}
		return c.putNested()
	}))}, nil
}

func bindField(_ Binder, args []*Expr) (Binding, error) {
	name, ok := args[1].constantText()
	if !ok {
		return Binding{}, ErrArguments
	}
	return rewriteTo(Field(args[0], name))
}

func bindCardinality(_ Binder, args []*Expr) (Binding, error) {
	if kind := args[0].typ.Kind; kind != column.Array && kind != column.Map {
		return Binding{}, ErrArguments
	}
	return Binding{Type: intType, Kernel: stateless(PerRow(func(c *Call, row int) error {
		first, end := elements(c.Args[0], row)
		return c.putInt(int64(end - first))
	}))}, nil
}

// appendElements adds one child's part of a row of v to the ARRAY being built.
func (c *Call) appendElements(v *column.Vector, row, child int) {
	for element, end := elements(v, row); element < end; element++ {
		c.Out.Children[0].AppendFrom(v.Children[child], element)
	}
}

// elements returns the rows of v's children that make up one ROW, ARRAY or MAP.
func elements(v *column.Vector, row int) (first, end int) {
	if v.Type.Kind == column.Row {
		return row, row + 1
	}
	return int(v.Offsets[row]), int(v.Offsets[row+1])
}
