package expr

import (
	"slices"

	"aggsvc/column"
)

var conditionals = []Function{
	{"AND", "p AND q", "FALSE if either is FALSE, else NULL if either is NULL. `q` cannot fail where `p` is FALSE.", connective(0)},
	{"OR", "p OR q", "TRUE if either is TRUE, else NULL if either is NULL. `q` cannot fail where `p` is TRUE.", connective(1)},
	{"NOT", "NOT p", "The opposite; NULL stays NULL.", Takes(boolType).runs(boolType, stateless(negate))},
	{"IS NULL", "a IS [NOT] NULL", "Whether the value is NULL.", arity(1, 1, bindIsNull)},
	{"IS TRUE", "p IS [NOT] TRUE", "Whether the value is TRUE; never NULL.", truthTest(1)},
	{"IS FALSE", "p IS [NOT] FALSE", "Whether the value is FALSE; never NULL.", truthTest(0)},
	{"CASE", "CASE WHEN p THEN a ... [ELSE b] END\nCASE x WHEN y THEN a ... [ELSE b] END",
		"The first branch whose condition is TRUE. A branch that is not taken cannot fail.", arity(3, anyNumber, bindCase)},
	{"IF", "IF(p, a, b)", "`a` if `p` is TRUE, else `b`.", arity(3, 3, bindCase)},
	{"COALESCE", "COALESCE(a, ...)", "The first argument that is not NULL.", arity(1, anyNumber, bindCoalesce)},
	{"IFNULL", "IFNULL(a, b)", "`COALESCE(a, b)`.", arity(2, 2, bindCoalesce)},
	{"NULLIF", "NULLIF(a, b)", "NULL if `a = b`, else `a`.", arity(2, 2, bindNullIf)},
}

// connective binds AND, which FALSE decides, or OR, which TRUE decides.
func connective(decisive int64) BindFunc {
	bind := Takes(boolType, boolType).runs(boolType, stateless(func(c *Call) {
		out, nulls := resized(c.Out.Ints, c.Rows), resized(c.Out.Nulls, c.Rows)
		p, pNulls := c.Args[0].Ints[:len(out)], c.Args[0].Nulls[:len(out)]
		q, qNulls := c.Args[1].Ints[:len(out)], c.Args[1].Nulls[:len(out)]
		for row := range out {
			pNull, qNull := bit(pNulls[row]), bit(qNulls[row])
			decided := (p[row]^decisive^1)&^pNull | (q[row]^decisive^1)&^qNull
			null := (pNull | qNull) &^ decided
			out[row], nulls[row] = (decided^decisive^1)&^null, null != 0
		}
		c.Out.Ints, c.Out.Nulls = out, nulls
	}))
	return func(b Binder, args []*Expr) (Binding, error) {
		binding, err := bind(b, args)
		binding.needs = func(earlier []*column.Vector, row int) bool {
			return len(earlier) == 0 || earlier[0].Nulls[row] || earlier[0].Ints[row] != decisive
		}
		return binding, err
	}
}

func negate(c *Call) {
	out, nulls := c.startInts()
	for row, p := range c.Args[0].Ints[:len(out)] {
		out[row] = (p ^ 1) &^ bit(nulls[row])
	}
}

func bindIsNull(Binder, []*Expr) (Binding, error) {
	return Binding{Type: boolType, Kernel: stateless(func(c *Call) {
		out, nulls := c.startInts()
		for row, null := range nulls {
			out[row] = bit(null)
		}
		clear(nulls)
	})}, nil
}

func truthTest(want int64) BindFunc {
	return Takes(boolType).runs(boolType, stateless(func(c *Call) {
		out, nulls := c.startInts()
		for row, p := range c.Args[0].Ints[:len(out)] {
			out[row] = bit(p == want) &^ bit(nulls[row])
		}
		clear(nulls)
	}))
}

// bindCase takes conditions and values in turn, then the ELSE value.
func bindCase(_ Binder, args []*Expr) (Binding, error) {
	last := len(args) - 1
	var values []column.Type
	for i := 0; i < last; i += 2 {
		if last%2 != 0 || !passesAs(args[i].typ, boolType) {
			return Binding{}, ErrArguments
		}
		values = append(values, args[i+1].typ)
	}
	common, err := CommonType(append(values, args[last].typ)...)
	params := append(slices.Repeat([]column.Type{boolType, common}, last/2), common)
	return Binding{Type: common, Params: params, needs: caseNeeds, Kernel: choosing(func(args []*column.Vector, picks []int32) {
		for i := last - 2; i >= 0; i -= 2 {
			for row, holds := range args[i].Ints[:len(picks)] {
				picks[row] += (int32(i+1) - picks[row]) * int32(holds)
			}
		}
	})}, err
}

func caseNeeds(earlier []*column.Vector, row int) bool {
	for i := 0; i < len(earlier); i += 2 {
		if earlier[i].IsTrue(row) {
			return i == len(earlier)-1
		}
	}
	return len(earlier)%2 == 0
}

func bindCoalesce(_ Binder, args []*Expr) (Binding, error) {
	common, err := CommonType(typesOf(args)...)
	needs := func(earlier []*column.Vector, row int) bool {
		return !slices.ContainsFunc(earlier, func(v *column.Vector) bool { return !v.Nulls[row] })
	}
	return Binding{Type: common, Params: repeated(common, len(args)), needs: needs, Kernel: choosing(func(args []*column.Vector, picks []int32) {
		for i := len(args) - 2; i >= 0; i-- {
			for row, null := range args[i].Nulls[:len(picks)] {
				if !null {
					picks[row] = int32(i)
				}
			}
		}
	})}, err
}

// choosing makes a kernel that copies, for each row, the argument that choose picks, or else the last.
func choosing(choose func(args []*column.Vector, picks []int32)) func() Kernel {
	return func() Kernel {
		var picks []int32
		copyRows := perRowWithNulls(func(c *Call, row int) error {
			v := c.Args[picks[row]]
			if v.Type.Kind == column.String && !v.Nulls[row] {
				return c.putText(v.Bytes(row))
			}
			return c.putFrom(v, row)
		})
		return func(c *Call) {
			picks = resized(picks, c.Rows)
			for row := range picks {
				picks[row] = int32(len(c.Args) - 1)
			}
			choose(c.Args, picks)
			switch out := c.Out; {
			case out.Type.Kind.InInts():
				out.Ints = picked(c, out.Ints, picks, func(v *column.Vector, row int) int64 { return v.Ints[row] })
			case out.Type.Kind.IsFloat():
				out.Floats = picked(c, out.Floats, picks, func(v *column.Vector, row int) float64 { return v.Floats[row] })
			case out.Type.Kind == column.Decimal:
				out.Decimals = picked(c, out.Decimals, picks, func(v *column.Vector, row int) column.Int128 { return v.Decimals[row] })
			default:
				copyRows(c)
			}
		}
	}
}

func picked[T any](c *Call, out []T, picks []int32, slot func(*column.Vector, int) T) []T {
	out, c.Out.Nulls = resized(out, c.Rows), resized(c.Out.Nulls, c.Rows)
	for row, pick := range picks {
		out[row], c.Out.Nulls[row] = slot(c.Args[pick], row), c.Args[pick].Nulls[row]
	}
	return out
}

func bindNullIf(b Binder, args []*Expr) (Binding, error) {
	same, err := b.Call("=", args...)
	if err != nil {
		return Binding{}, err
	}
	return rewriteTo(b.Call("CASE", same, Null(column.Of(column.Null)), args[0]))
}
