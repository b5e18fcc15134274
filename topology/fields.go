package topology

import (
	"fmt"
	"slices"
	"strings"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/serde"
)

// newJSONEncoder returns an encoder for fields of any types and names.
func newJSONEncoder(fields []column.Field) serde.Encoder {
	fields = slices.Clone(fields)
	for i := range fields {
		if slices.ContainsFunc(fields[:i], func(f column.Field) bool { return f.Name == fields[i].Name }) {
			fields[i].Name = fmt.Sprintf("%s #%d", fields[i].Name, i+1)
		}
	}
	writer, err := serde.NewWriter(serde.WriterConfig{Format: serde.JSON, Fields: fields})
	if err != nil {
		return failingEncoder{err}
	}
	return writer.NewEncoder()
}

type failingEncoder struct{ err error }

func (e failingEncoder) Encode([]byte, []*column.Vector, int) ([]byte, error) { return nil, e.err }

func fieldsOf(expressions []*expr.Expr) []column.Field {
	fields := make([]column.Field, len(expressions))
	for i, e := range expressions {
		fields[i] = column.Field{Name: e.String(), Type: e.Type()}
	}
	return fields
}

func (g *Grouping) fields() []column.Field {
	fields := fieldsOf(g.Keys)
	for _, call := range g.Calls {
		var args []string
		for _, arg := range call.Args {
			args = append(args, arg.String())
		}
		fields = append(fields, column.Field{Name: fmt.Sprintf("%s(%s)", call.Function.Name, strings.Join(args, ", ")), Type: call.Function.Result})
	}
	return fields
}
