package expr

import (
	"errors"
	"maps"
	"regexp"
	"slices"

	"aggsvc/column"
)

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
