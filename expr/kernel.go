package expr

import (
	"fmt"
	"slices"

	"aggsvc/column"
)

// Kernel computes a call for a whole batch. The slot of a NULL must be zero or empty.
type Kernel func(c *Call)

// RowFunc appends one value or NULL to c.Out, or returns why the row fails.
type RowFunc func(c *Call, row int) error

// PerRow makes a Kernel that gives NULL where an argument is NULL and calls compute for the other rows.
func PerRow(compute RowFunc) Kernel {
	return func(c *Call) {
		c.nulls = c.anyNull(c.nulls)
		c.eachRow(compute)
	}
}

// perRowWithNulls is PerRow for a function that looks at NULL arguments itself.
func perRowWithNulls(compute RowFunc) Kernel {
	return func(c *Call) {
		c.nulls = resized(c.nulls, c.Rows)
		c.eachRow(compute)
	}
}

func (c *Call) eachRow(compute RowFunc) {
	out := c.Out
	varies := out.Type.Kind >= column.String
	for row, null := range c.nulls {
		if null {
			out.AppendNull()
			continue
		}
		err := compute(c, row)
		if added := out.Len() - row; added != 1 && err == nil { // or later rows would get each other's values
			err = fmt.Errorf("a function must append one value, but it appended %d", added)
		}
		if varies && err == nil {
			err = c.checkSize(row)
		}
		if err != nil {
			out.Truncate(row)
			out.AppendNull()
			c.Fail(row, err)
		}
	}
}

func stateless(kernel Kernel) func() Kernel { return func() Kernel { return kernel } }

// resized returns s with length n and whatever its memory held.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// anyNull marks, in the memory of nulls, the rows that have a NULL argument.
func (c *Call) anyNull(nulls []bool) []bool {
	nulls = resized(nulls, c.Rows)
	clear(nulls)
	for i, arg := range c.Args {
		e := c.expr.args[i]
		if e.kind == symbolNode || c.Rows > 0 && e.kind == literalNode && !arg.Nulls[c.Rows-1] {
			continue
		}
		for row, null := range arg.Nulls[:len(nulls)] {
			if null {
				nulls[row] = true
			}
		}
	}
	return nulls
}

// startInts sizes Out, NULL where an argument is, for a kernel that then writes every slot.
func (c *Call) startInts() (out []int64, nulls []bool) {
	c.Out.Ints, c.Out.Nulls = resized(c.Out.Ints, c.Rows), c.anyNull(c.Out.Nulls)
	return c.Out.Ints, c.Out.Nulls
}

// rejectInt clears a slot of startInts, and fails its row unless that was NULL anyway.
func (c *Call) rejectInt(row int, cause error) {
	if c.Out.Ints[row] = 0; !c.Out.Nulls[row] {
		c.Out.Nulls[row] = true
		c.Fail(row, cause)
	}
}

// relabel is the kernel of a call that changes only its argument's type.
func relabel(c *Call) {
	c.view = *c.Args[0]
	c.view.Type, c.result = c.expr.typ, &c.view
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
