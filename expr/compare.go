package expr

import (
	"bytes"
	"cmp"
	"slices"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

var comparisons = []Function{
	{"=", "a = b", "Equal. Numbers compare with numbers, and times with times or strings. NULL if either is NULL.", comparison(equal)},
	{"<>", "a <> b", "Not equal; also written `!=`.", comparison(less | greater)},
	{"<", "a < b", "Less. Strings compare by code point.", comparison(less)},
	{"<=", "a <= b", "Less or equal.", comparison(less | equal)},
	{">", "a > b", "Greater.", comparison(greater)},
	{">=", "a >= b", "Greater or equal.", comparison(greater | equal)},
	{"IS DISTINCT FROM", "a IS [NOT] DISTINCT FROM b", "As `<>`, but NULL equals NULL and differs from any value.", bindDistinct},
	{"BETWEEN", "a [NOT] BETWEEN low AND high", "`a >= low AND a <= high`.", arity(3, 3, bindBetween)},
	{"IN", "a [NOT] IN (b, ...)", "`a = b OR ...`, so NULL when nothing matches and the list holds a NULL.", arity(2, anyNumber, bindIn)},
	{"GREATEST", "GREATEST(a, ...)", "The greatest argument, or NULL if any is NULL.", extreme(1)},
	{"LEAST", "LEAST(a, ...)", "The least argument, or NULL if any is NULL.", extreme(-1)},
}

// outcomes is the set of orderings for which a comparison is TRUE.
type outcomes int64

const (
	less outcomes = 1 << iota
	equal
	greater
)

// comparedAs returns the type to cast each operand to. They differ only when no one DECIMAL holds both.
func comparedAs(a, b column.Type) (left, right column.Type, err error) {
	readsText := func(t column.Type) bool { return isTemporal(t.Kind) || t.Kind == column.Boolean }
	if b.Kind == column.String && readsText(a) {
		b = atLeastMillis(a)
	} else if a.Kind == column.String && readsText(b) {
		a = atLeastMillis(b)
	}
	common, err := CommonType(a, b)
	if common.Kind == column.Decimal && common.Scale < max(a.Scale, b.Scale) {
		return asDecimal(a), asDecimal(b), nil
	}
	return common, common, err
}

func atLeastMillis(t column.Type) column.Type {
	if t.Kind.IsTimestamp() {
		t.Precision = max(t.Precision, 3)
	}
	return t
}

func comparison(want outcomes) BindFunc {
	return arity(2, 2, func(_ Binder, args []*Expr) (Binding, error) {
		left, right, err := comparedAs(args[0].typ, args[1].typ)
		return Binding{Type: boolType, Params: []column.Type{left, right}, Kernel: func() Kernel { return compareKernel(left.Kind, want) }}, err
	})
}

func compareKernel(kind column.Kind, want outcomes) Kernel {
	switch {
	case kind.InInts():
		return func(c *Call) { compareNumbers(c, c.Args[0].Ints, c.Args[1].Ints, want) }
	case kind.IsFloat():
		return func(c *Call) { compareNumbers(c, c.Args[0].Floats, c.Args[1].Floats, want) }
	case kind == column.String && (want == equal || want == less|greater):
		return func(c *Call) {
			out, nulls := c.startInts()
			a, b, flip := c.Args[0], c.Args[1], bit(want != equal)
			for row := range out {
				out[row] = (bit(bytes.Equal(a.Bytes(row), b.Bytes(row))) ^ flip) &^ bit(nulls[row])
			}
		}
	}
	order := newOrder(kind)
	return func(c *Call) {
		out, nulls := c.startInts()
		for row := range out {
			out[row] = int64(want) >> (order(c.Args[0], row, c.Args[1], row) + 1) & bit(!nulls[row])
		}
	}
}

// compareNumbers follows IEEE 754: with NaN, only <> is TRUE.
func compareNumbers[T int64 | float64](c *Call, a, b []T, want outcomes) {
	out, nulls := c.startInts()
	if want == greater || want == greater|equal {
		a, b, want = b, a, want^greater^less
	}
	a, b, nulls = a[:len(out)], b[:len(out)], nulls[:len(out)]
	switch want {
	case less:
		for row := range out {
			out[row] = bit(a[row] < b[row]) &^ bit(nulls[row])
		}
	case less | equal:
		for row := range out {
			out[row] = bit(a[row] <= b[row]) &^ bit(nulls[row])
		}
	default:
		flip := bit(want != equal)
		for row := range out {
			out[row] = (bit(a[row] == b[row]) ^ flip) &^ bit(nulls[row])
		}
	}
}

// orderFunc returns -1, 0 or 1 for two values of one kind. It belongs to one kernel.
type orderFunc func(a *column.Vector, i int, b *column.Vector, j int) int

func newOrder(kind column.Kind) orderFunc {
	switch {
	case kind.InInts():
		return func(a *column.Vector, i int, b *column.Vector, j int) int { return cmp.Compare(a.Ints[i], b.Ints[j]) }
	case kind == column.Decimal:
		return func(a *column.Vector, i int, b *column.Vector, j int) int {
			return scalar.Compare(a.Decimals[i], a.Type.Scale, b.Decimals[j], b.Type.Scale)
		}
	case kind == column.String:
		return func(a *column.Vector, i int, b *column.Vector, j int) int {
			return bytes.Compare(a.Bytes(i), b.Bytes(j))
		}
	}
	var x, y []byte
	return func(a *column.Vector, i int, b *column.Vector, j int) int {
		x, y = a.AppendSortKey(x[:0], i, column.Order{}), b.AppendSortKey(y[:0], j, column.Order{})
		return bytes.Compare(x, y)
	}
}

func bindDistinct(b Binder, args []*Expr) (Binding, error) {
	binding, err := comparison(less|greater)(b, args)
	newDiffers := binding.Kernel
	binding.Kernel = func() Kernel {
		differs := newDiffers()
		return func(c *Call) {
			differs(c)
			for row := range c.Out.Ints {
				c.Out.Ints[row] |= bit(c.Args[0].Nulls[row] != c.Args[1].Nulls[row])
			}
			clear(c.Out.Nulls)
		}
	}
	return binding, err
}

func bindBetween(b Binder, args []*Expr) (Binding, error) {
	above, err := b.Call(">=", args[0], args[1])
	if err != nil {
		return Binding{}, err
	}
	below, err := b.Call("<=", args[0], args[2])
	if err != nil {
		return Binding{}, err
	}
	return rewriteTo(b.Call("AND", above, below))
}

// bindIn looks a value up in a set when the list is constant and equal values have equal bytes.
func bindIn(b Binder, args []*Expr) (Binding, error) {
	common, err := CommonType(typesOf(args)...)
	unfit := func(e *Expr) bool { return e.kind != literalNode || e.value.Nulls[0] || e.typ.Scale > common.Scale }
	if err != nil || common.Kind.IsFloat() || args[0].typ.Scale > common.Scale || slices.ContainsFunc(args[1:], unfit) {
		return rewriteTo(b.equalsAny(args[0], args[1:]))
	}
	set := map[string]bool{}
	for _, item := range args[1:] {
		if item, err = b.Cast(item, common); err != nil {
			return Binding{}, err
		}
		set[string(NewEvaluator(item).Eval(column.Batch{Rows: 1}, &Context{}).AppendValue(nil, 0))] = true
	}
	kernel := PerRow(func(c *Call, row int) error {
		c.scratch = c.Args[0].AppendValue(c.scratch[:0], row)
		return c.putBool(set[string(c.scratch)])
	})
	return Binding{Type: boolType, Params: repeated(common, len(args)), Kernel: stateless(kernel), reads: 1}, nil
}

func (b Binder) equalsAny(value *Expr, list []*Expr) (*Expr, error) {
	if len(list) == 1 {
		return b.Call("=", value, list[0])
	}
	left, err := b.equalsAny(value, list[:len(list)/2])
	if err != nil {
		return nil, err
	}
	right, err := b.equalsAny(value, list[len(list)/2:])
	if err != nil {
		return nil, err
	}
	return b.Call("OR", left, right)
}

func extreme(sign int) BindFunc {
	return arity(1, anyNumber, func(_ Binder, args []*Expr) (Binding, error) {
		common, err := CommonType(typesOf(args)...)
		return Binding{Type: common, Params: repeated(common, len(args)), Kernel: func() Kernel {
			order := newOrder(common.Kind)
			return PerRow(func(c *Call, row int) error {
				best := c.Args[0]
				for _, arg := range c.Args[1:] {
					if order(arg, row, best, row) == sign {
						best = arg
					}
				}
				return c.putFrom(best, row)
			})
		}}, err
	})
}

// sameValue is equality under which NULL equals NULL.
func sameValue(order orderFunc, a *column.Vector, i int, b *column.Vector, j int) bool {
	return a.Nulls[i] == b.Nulls[j] && order(a, i, b, j) == 0
}
