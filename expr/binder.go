package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"aggsvc/column"
	"aggsvc/internal/suggest"
)

const (
	// maxNodes bounds an expression. NULLIF and BETWEEN use an argument twice, so nesting them doubles it.
	maxNodes = 200_000
	// maxFoldedBytes bounds a folded constant, since an evaluator holds a copy for each row.
	maxFoldedBytes = 4 << 10
)

// Binder builds calls and casts. Its errors say nothing of a place in the SQL.
type Binder struct {
	Zone  *time.Location // the session's, for TIMESTAMP_LTZ; nil is UTC
	Extra []Function     // these hide built-in functions of the same name
}

// Call resolves a function or operator, in any letter case, casts its arguments
// and folds it if they are constant.
func (b Binder) Call(name string, args ...*Expr) (*Expr, error) {
	name = strings.ToUpper(name)
	function, ok := b.lookup(name)
	if !ok {
		words := slices.DeleteFunc(b.Names(), func(name string) bool { return !plainName.MatchString(name) })
		return nil, fmt.Errorf("unknown function %s%s", name, suggest.Hint(name, words))
	}
	if countNodes(args) > maxNodes {
		return nil, fmt.Errorf("this %s has more than %d parts; compute some of them in a query of their own", name, maxNodes)
	}
	binding, err := function.Bind(b, args)
	switch {
	case errors.Is(err, ErrArguments):
		return nil, wrongArguments(function, args)
	case err != nil:
		return nil, err
	case binding.rewrite != nil:
		return binding.rewrite, nil
	}
	return b.apply(name, args, binding)
}

// Has reports whether name is a scalar function.
func (b Binder) Has(name string) bool {
	_, ok := b.lookup(strings.ToUpper(name))
	return ok
}

// Names returns the names of the documented functions and operators, sorted.
func (b Binder) Names() []string {
	var names []string
	for _, category := range append([]category{{functions: b.Extra}}, categories...) {
		for _, function := range category.functions {
			names = append(names, strings.ToUpper(function.Name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (b Binder) lookup(name string) (Function, bool) {
	for _, function := range b.Extra {
		if strings.EqualFold(function.Name, name) {
			return function, true
		}
	}
	function, ok := builtins[name]
	return function, ok
}

func wrongArguments(function Function, args []*Expr) error {
	given := make([]string, len(args))
	for i, arg := range args {
		if given[i] = arg.symbol(); given[i] == "" {
			given[i] = arg.typ.String()
		}
	}
	return fmt.Errorf("%s does not take (%s); write %s, with a CAST where a type differs",
		function.Name, strings.Join(given, ", "), strings.ReplaceAll(function.Signature, "\n", " or "))
}

func (b Binder) apply(name string, args []*Expr, binding Binding) (*Expr, error) {
	args = slices.Clone(args)
	coerced := make([]bool, len(args))
	for i, param := range binding.Params {
		cast, err := b.Cast(args[i], param)
		if err != nil {
			return nil, err
		}
		coerced[i] = cast != args[i]
		if coerced[i] && cast.kind == literalNode && !castIsZoned(args[i].typ, param) {
			cast.uncast = args[i]
		}
		args[i] = cast
	}
	e := newCall(name, args, binding)
	if e.coerced = coerced; binding.Zoned {
		e.zone = b.zone().String()
	}
	return fold(e)
}

func (b Binder) zone() *time.Location {
	if b.Zone == nil {
		return time.UTC
	}
	return b.Zone
}

func newCall(name string, args []*Expr, binding Binding) *Expr {
	return &Expr{
		kind: callNode, typ: binding.Type, name: name, args: args, below: countNodes(args),
		newKernel: binding.Kernel, needs: binding.needs, reads: cmp.Or(binding.reads, len(args)), volatile: binding.Volatile,
	}
}

// fold replaces a call on constants with its value. A constant that cannot be cast
// is a typing mistake, but another failure may sit in a branch that no row takes.
func fold(e *Expr) (*Expr, error) {
	if e.volatile || slices.ContainsFunc(e.args, func(arg *Expr) bool { return arg.value == nil }) {
		return e, nil
	}
	var ctx Context
	value := NewEvaluator(e).Eval(column.Batch{Rows: 1}, &ctx)
	switch {
	case len(ctx.Failures) > 0 && e.name == "CAST":
		return nil, ctx.Failures[0].Err
	case len(ctx.Failures) > 0, footprint(value) > maxFoldedBytes:
		return e, nil
	}
	return Literal(value), nil
}
