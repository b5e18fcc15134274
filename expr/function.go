package expr

import (
	"errors"
	"slices"

	"aggsvc/column"
)

// Function is one scalar function or operator. A program adds its own through Binder.Extra.
type Function struct {
	Name      string
	Signature string // the accepted forms, one a line, for the reference and for errors
	Doc       string // one line, for the reference
	Bind      BindFunc
}

// BindFunc chooses the result type and the code for one call, or returns
// ErrArguments. Takes builds one for a function with fixed parameter types.
type BindFunc func(b Binder, args []*Expr) (Binding, error)

// ErrArguments says that a call fits none of the function's forms. The binder lists them.
var ErrArguments = errors.New("wrong arguments")

// Binding is a function resolved for the arguments of one call.
type Binding struct {
	Type     column.Type
	Params   []column.Type // the type to cast each argument to first; nil casts none
	Kernel   func() Kernel // called once for each Evaluator, so a Kernel may keep buffers
	Volatile bool          // it reads a clock or randomness, and is never folded
	Zoned    bool          // it depends on Binder.Zone

	needs   needsFunc
	reads   int   // when set, the kernel reads only so many arguments, having taken the rest in when bound
	rewrite *Expr // when set, the call is just another way to write this
}

// needsFunc reports whether a row needs the argument that follows the earlier ones.
type needsFunc func(earlier []*column.Vector, row int) bool

func rewriteTo(e *Expr, err error) (Binding, error) { return Binding{rewrite: e}, err }

// Params is a list of parameter types. An argument is accepted if it widens to its parameter.
type Params struct {
	types     []column.Type
	required  int
	repeating bool
}

// Takes starts a list with its required parameters.
func Takes(types ...column.Type) Params { return Params{types: types, required: len(types)} }

// Optional adds parameters that may be left out from the end.
func (p Params) Optional(types ...column.Type) Params {
	p.types = slices.Concat(p.types, types)
	return p
}

// Repeating lets the last parameter be given any number of times more.
func (p Params) Repeating() Params {
	p.repeating = true
	return p
}

// Returns binds a function that is NULL when an argument is, and otherwise calls
// compute, perhaps from several goroutines at once.
func (p Params) Returns(result column.Type, compute RowFunc) BindFunc {
	return p.runs(result, stateless(PerRow(compute)))
}

func (p Params) runs(result column.Type, kernel func() Kernel) BindFunc {
	return func(_ Binder, args []*Expr) (Binding, error) {
		if len(args) < p.required || len(args) > len(p.types) && !p.repeating {
			return Binding{}, ErrArguments
		}
		params := make([]column.Type, len(args))
		for i, arg := range args {
			if params[i] = p.types[min(i, len(p.types)-1)]; !passesAs(arg.typ, params[i]) {
				return Binding{}, ErrArguments
			}
		}
		return Binding{Type: result, Params: params, Kernel: kernel}, nil
	}
}

// Overloads binds a call by the first of the forms that accepts its arguments.
func Overloads(forms ...BindFunc) BindFunc {
	return func(b Binder, args []*Expr) (Binding, error) {
		for _, form := range forms {
			if binding, err := form(b, args); !errors.Is(err, ErrArguments) {
				return binding, err
			}
		}
		return Binding{}, ErrArguments
	}
}

// arity refuses calls with fewer than least or more than most arguments.
func arity(least, most int, bind BindFunc) BindFunc {
	return func(b Binder, args []*Expr) (Binding, error) {
		if len(args) < least || len(args) > most {
			return Binding{}, ErrArguments
		}
		return bind(b, args)
	}
}

const anyNumber = maxNodes

// sameAs makes a name stand for another function.
func sameAs(name string) BindFunc {
	return func(b Binder, args []*Expr) (Binding, error) { return rewriteTo(b.Call(name, args...)) }
}

func volatile(bind BindFunc) BindFunc {
	return func(b Binder, args []*Expr) (Binding, error) {
		binding, err := bind(b, args)
		binding.Volatile = true
		return binding, err
	}
}

func zoned(bind BindFunc) BindFunc {
	return func(b Binder, args []*Expr) (Binding, error) {
		binding, err := bind(b, args)
		binding.Zoned = true
		return binding, err
	}
}

// patternFunc computes a row with the compiled form of a STRING argument.
type patternFunc[T any] func(c *Call, row int, pattern T) error

// withPattern binds a function whose argument at a position is compiled before use.
// A constant is checked now; otherwise a row compiles it when it differs from the last.
func withPattern[T any](p Params, result column.Type, at int, compile func(string) (T, error), compute patternFunc[T]) BindFunc {
	bind := p.runs(result, func() Kernel {
		var (
			source   string
			compiled T
			err      error
			started  bool
		)
		return PerRow(func(c *Call, row int) error {
			if text := c.Args[at].Bytes(row); !started || string(text) != source {
				source, started = string(text), true
				compiled, err = compile(source)
			}
			if err != nil {
				return err
			}
			return compute(c, row, compiled)
		})
	})
	return func(b Binder, args []*Expr) (Binding, error) {
		binding, err := bind(b, args)
		if err != nil {
			return binding, err
		}
		if text, ok := args[at].constantText(); ok {
			_, err = compile(text)
		}
		return binding, err
	}
}
