package expr_test

import (
	"bytes"
	"errors"
	"fmt"

	"aggsvc/column"
	"aggsvc/expr"
)

func ExampleFunction() {
	text := column.Of(column.String)
	domain := expr.Function{
		Name:      "DOMAIN",
		Signature: "DOMAIN(address)",
		Doc:       "What follows the @ of an address.",
		Bind: expr.Takes(text).Returns(text, func(c *expr.Call, row int) error {
			_, host, found := bytes.Cut(c.Args[0].Bytes(row), []byte("@"))
			if !found {
				return errors.New("it has no @; filter such rows out")
			}
			c.Out.AppendBytes(host)
			return nil
		}),
	}
	e, err := expr.Binder{Extra: []expr.Function{domain}}.Call("domain", expr.Column(0, "email", text))
	if err != nil {
		panic(err)
	}

	emails := column.NewVector(text)
	emails.AppendBytes([]byte("sales@shop.example"))
	emails.AppendBytes([]byte("nobody"))
	var ctx expr.Context
	result := expr.NewEvaluator(e).Eval(column.Batch{Columns: []*column.Vector{emails}, Rows: 2}, &ctx)
	fmt.Println(string(result.Bytes(0)))
	fmt.Println(ctx.Failures[0].Err)
	// Output:
	// shop.example
	// DOMAIN(email) fails for 'nobody': it has no @; filter such rows out
}

// BYTE_COUNT has a form for each of two types, and takes one argument or more.
func ExampleOverloads() {
	count := func(c *expr.Call, row int) error {
		var n int64
		for _, arg := range c.Args {
			n += int64(len(arg.Bytes(row)))
		}
		c.Out.AppendInt(n)
		return nil
	}
	bigint := column.Of(column.BigInt)
	binder := expr.Binder{Extra: []expr.Function{{
		Name: "BYTE_COUNT", Signature: "BYTE_COUNT(string, ...)\nBYTE_COUNT(bytes, ...)",
		Bind: expr.Overloads(
			expr.Takes(column.Of(column.String)).Repeating().Returns(bigint, count),
			expr.Takes(column.Of(column.Bytes)).Repeating().Returns(bigint, count)),
	}}}
	fmt.Println(binder.Call("BYTE_COUNT", expr.Text("thé"), expr.Text("!")))
	fmt.Println(binder.Call("BYTE_COUNT", expr.Int(7)))
	// Output:
	// CAST(5 AS BIGINT) <nil>
	// <nil> BYTE_COUNT does not take (INT); write BYTE_COUNT(string, ...) or BYTE_COUNT(bytes, ...), with a CAST where a type differs
}

// The type of LAST_ELEMENT depends on its argument's, so it makes its own Binding.
func ExampleBinding() {
	last := expr.PerRow(func(c *expr.Call, row int) error {
		array := c.Args[0]
		if end := array.Offsets[row+1]; end > array.Offsets[row] {
			c.Out.AppendFrom(array.Children[0], int(end-1))
		} else {
			c.Out.AppendNull()
		}
		return nil
	})
	binder := expr.Binder{Extra: []expr.Function{{
		Name: "LAST_ELEMENT", Signature: "LAST_ELEMENT(array)",
		Bind: func(_ expr.Binder, args []*expr.Expr) (expr.Binding, error) {
			if len(args) != 1 || args[0].Type().Kind != column.Array {
				return expr.Binding{}, expr.ErrArguments
			}
			return expr.Binding{Type: args[0].Type().Fields[0].Type, Kernel: func() expr.Kernel { return last }}, nil
		},
	}}}
	array, err := binder.Call("ARRAY", expr.Text("tea"), expr.Text("cake"))
	if err != nil {
		panic(err)
	}
	fmt.Println(binder.Call("LAST_ELEMENT", array))
	// Output: 'cake' <nil>
}
