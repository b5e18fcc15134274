package expr

import (
	"errors"
	"fmt"

	"aggsvc/column"
)

func bindArray(_ Binder, args []*Expr) (Binding, error) {
	common, err := CommonType(typesOf(args)...)
	return Binding{Type: column.ArrayOf(common), Params: repeated(common, len(args)), Kernel: stateless(perRowWithNulls(func(c *Call, row int) error {
		for _, arg := range c.Args {
			c.Out.Children[0].AppendFrom(arg, row)
		}
		return c.putNested()
	}))}, err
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
