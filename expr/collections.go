package expr

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"aggsvc/column"
)

var collections = []entry{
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

func bindArray(_ Binder, args []*Expr) (Binding, error) {
	common, err := CommonType(typesOf(args)...)
	return Binding{Type: column.ArrayOf(common), Params: repeated(common, len(args)), Kernel: stateless(perRowWithNulls(func(c *Call, row int) error {
		for _, arg := range c.Args {
			c.Out.Children[0].AppendFrom(arg, row)
		}
		return c.putNested()
	}))}, err
}

func bindMap(_ Binder, args []*Expr) (Binding, error) {
	if len(args)%2 != 0 {
		return Binding{}, ErrArguments
	}
	var pair [2]column.Type
	for i, arg := range args {
		var err error
		if pair[i%2], err = CommonType(pair[i%2], arg.typ); err != nil {
			return Binding{}, err
		}
	}
	return Binding{Type: column.MapOf(pair[0], pair[1]), Params: slices.Repeat(pair[:], len(args)/2), Kernel: func() Kernel {
		order := newOrder(pair[0].Kind)
		return perRowWithNulls(func(c *Call, row int) error {
			for i := 0; i < len(c.Args); i += 2 {
				key, replaced := c.Args[i], false
				for later := i + 2; later < len(c.Args) && !replaced; later += 2 {
					replaced = sameValue(order, key, row, c.Args[later], row)
				}
				if !replaced {
					c.Out.Children[0].AppendFrom(key, row)
					c.Out.Children[1].AppendFrom(c.Args[i+1], row)
				}
			}
			return c.putNested()
		})
	}}, nil
}

// sameValue is equality under which NULL equals NULL.
func sameValue(order orderFunc, a *column.Vector, i int, b *column.Vector, j int) bool {
	return a.Nulls[i] == b.Nulls[j] && order(a, i, b, j) == 0
}

func bindField(_ Binder, args []*Expr) (Binding, error) {
	name, ok := args[1].constantText()
	if !ok {
		return Binding{}, ErrArguments
	}
	return rewriteTo(Field(args[0], name))
}

func bindArrayItem(_ Binder, args []*Expr) (Binding, error) {
	if args[0].typ.Kind != column.Array || !passesAs(args[1].typ, bigintType) {
		return Binding{}, ErrArguments
	}
	if n, ok := args[1].constantInt(); ok && n < 1 {
		return Binding{}, fmt.Errorf("an ARRAY has no element %d; its first is [1]", n)
	}
	return Binding{Type: elementType(args[0].typ), Kernel: stateless(PerRow(func(c *Call, row int) error {
		first, end := elements(c.Args[0], row)
		if n := c.integer(1, row); n >= 1 && n <= int64(end-first) {
			return c.putFrom(c.Args[0].Children[0], first+int(n)-1)
		}
		return c.putNull()
	}))}, nil
}

func bindMapItem(_ Binder, args []*Expr) (Binding, error) {
	t := args[0].typ
	if t.Kind != column.Map {
		return Binding{}, ErrArguments
	}
	key, sought, err := comparedAs(elementType(t), args[1].typ)
	return Binding{Type: t.Fields[1].Type, Params: []column.Type{column.MapOf(key, t.Fields[1].Type), sought}, Kernel: func() Kernel {
		order := newOrder(key.Kind)
		return PerRow(func(c *Call, row int) error {
			first, end := elements(c.Args[0], row)
			for entry := end - 1; entry >= first; entry-- {
				if sameValue(order, c.Args[0].Children[0], entry, c.Args[1], row) {
					return c.putFrom(c.Args[0].Children[1], entry)
				}
			}
			return c.putNull()
		})
	}}, err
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

// arrayFunc computes a row from the elements first to end of values.
type arrayFunc func(c *Call, values *column.Vector, first, end int, order orderFunc) error

func ofArray(result func(array column.Type) column.Type, compute arrayFunc) BindFunc {
	return arity(1, 1, func(_ Binder, args []*Expr) (Binding, error) {
		t := args[0].typ
		if t.Kind != column.Array {
			return Binding{}, ErrArguments
		}
		return Binding{Type: result(t), Kernel: func() Kernel {
			order := newOrder(elementType(t).Kind)
			return PerRow(func(c *Call, row int) error {
				first, end := elements(c.Args[0], row)
				return compute(c, c.Args[0].Children[0], first, end, order)
			})
		}}, nil
	})
}

var errSeveralElements = errors.New("the array has more than one element; write array[1] for the first")

func soleElement(c *Call, values *column.Vector, first, end int, _ orderFunc) error {
	switch end - first {
	case 0:
		return c.putNull()
	case 1:
		return c.putFrom(values, first)
	}
	return errSeveralElements
}

func extremeElement(sign int) arrayFunc {
	return func(c *Call, values *column.Vector, first, end int, order orderFunc) error {
		best := -1
		for element := first; element < end; element++ {
			if !values.Nulls[element] && (best < 0 || order(values, element, values, best) == sign) {
				best = element
			}
		}
		if best < 0 {
			return c.putNull()
		}
		return c.putFrom(values, best)
	}
}

func distinctElements(c *Call, values *column.Vector, first, end int, _ orderFunc) error {
	seen := map[string]bool{}
	for element := first; element < end; element++ {
		if c.scratch = values.AppendValue(c.scratch[:0], element); !seen[string(c.scratch)] {
			seen[string(c.scratch)] = true
			c.Out.Children[0].AppendFrom(values, element)
		}
	}
	return c.putNested()
}

// searching binds a function of an array and a value. It gives answer the value's position, or 0.
func searching(result column.Type, answer func(c *Call, row int, position int64) error) BindFunc {
	return arity(2, 2, func(_ Binder, args []*Expr) (Binding, error) {
		if args[0].typ.Kind != column.Array {
			return Binding{}, ErrArguments
		}
		held, sought, err := comparedAs(elementType(args[0].typ), args[1].typ)
		return Binding{Type: result, Params: []column.Type{column.ArrayOf(held), sought}, Kernel: func() Kernel {
			order := newOrder(held.Kind)
			return perRowWithNulls(func(c *Call, row int) error {
				if c.Args[0].Nulls[row] {
					return c.putNull()
				}
				first, end := elements(c.Args[0], row)
				for element := first; element < end; element++ {
					if sameValue(order, c.Args[0].Children[0], element, c.Args[1], row) {
						return answer(c, row, int64(element-first+1))
					}
				}
				return answer(c, row, 0)
			})
		}}, err
	})
}

func arrayContains(c *Call, _ int, position int64) error { return c.putBool(position > 0) }

func arrayPosition(c *Call, row int, position int64) error {
	return c.putIntIf(position, !c.Args[1].Nulls[row])
}

func bindArrayConcat(_ Binder, args []*Expr) (Binding, error) {
	common, err := CommonType(typesOf(args)...)
	if err != nil || common.Kind != column.Array {
		return Binding{}, ErrArguments
	}
	return Binding{Type: common, Params: repeated(common, len(args)), Kernel: stateless(PerRow(func(c *Call, row int) error {
		for _, arg := range c.Args {
			c.appendElements(arg, row, 0)
		}
		return c.putNested()
	}))}, nil
}

// appendElements adds one child's part of a row of v to the ARRAY being built.
func (c *Call) appendElements(v *column.Vector, row, child int) {
	for element, end := elements(v, row); element < end; element++ {
		c.Out.Children[0].AppendFrom(v.Children[child], element)
	}
}

func joinElements(c *Call, row int) error {
	data, values, separator := c.Out.Data, c.Args[0].Children[0], []byte(nil)
	for element, end := elements(c.Args[0], row); element < end; element++ {
		text := values.Bytes(element)
		if values.Nulls[element] {
			if len(c.Args) == 2 {
				continue
			}
			text = c.text(2, row)
		}
		data, separator = append(append(data, separator...), text...), c.text(1, row)
		if err := c.checkRoom(row, len(data)-len(c.Out.Data)); err != nil {
			return err
		}
	}
	return c.putData(data)
}

func mapPart(child int) BindFunc {
	return arity(1, 1, func(_ Binder, args []*Expr) (Binding, error) {
		if args[0].typ.Kind != column.Map {
			return Binding{}, ErrArguments
		}
		return Binding{Type: column.ArrayOf(args[0].typ.Fields[child].Type), Kernel: stateless(PerRow(func(c *Call, row int) error {
			c.appendElements(c.Args[0], row, child)
			return c.putNested()
		}))}, nil
	})
}

func bindTextToMap(b Binder, args []*Expr) (Binding, error) {
	if len(args) == 1 {
		return rewriteTo(b.Call("STR_TO_MAP", args[0], Text(","), Text("=")))
	}
	var separators []*regexp.Regexp
	for _, arg := range args[min(1, len(args)):] {
		source, ok := arg.constantText()
		if !ok {
			return Binding{}, errors.New("the separators of STR_TO_MAP must be constant strings, such as '&' and '='")
		}
		re, err := compileRegexp(source)
		if err != nil {
			return Binding{}, err
		}
		separators = append(separators, re)
	}
	return threeTexts.Returns(column.MapOf(stringType, stringType), func(c *Call, row int) error {
		pairs := map[string][]string{}
		for _, text := range separators[0].Split(string(c.text(0, row)), -1) {
			if pair := separators[1].Split(text, 2); text != "" {
				pairs[pair[0]] = pair
			}
		}
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			c.Out.Children[0].AppendBytes([]byte(key))
			if pair := pairs[key]; len(pair) == 2 {
				c.Out.Children[1].AppendBytes([]byte(pair[1]))
			} else {
				c.Out.Children[1].AppendNull()
			}
		}
		return c.putNested()
	})(b, args)
}
