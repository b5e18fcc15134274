package expr

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// String returns the expression much as SQL writes it. A call that depends on the
// time zone names it. Given unique column names, equal strings mean equal expressions.
func (e *Expr) String() string {
	switch e.kind {
	case columnNode:
		return quoteName(e.name)
	case symbolNode:
		return e.name
	case literalNode:
		return literalText(e.value, 0)
	}
	if e.zone != "" {
		return fmt.Sprintf("%s IN ZONE '%s'", e.callText(), e.zone)
	}
	return e.callText()
}

var plainName = regexp.MustCompile(`^[\pL_$][\pL\d_$]*$`)

func quoteName(name string) string {
	if plainName.MatchString(name) && !slices.Contains([]string{"TRUE", "FALSE", "NULL"}, name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

var infixOperators = []string{
	"+", "-", "*", "/", "||", "=", "<>", "<", "<=", ">", ">=", "AND", "OR", "IS DISTINCT FROM", "LIKE", "SIMILAR TO",
}

func (e *Expr) isOperator() bool {
	return e.kind == callNode && (slices.Contains(infixOperators, e.name) ||
		e.name == "NOT" || e.name == "IN" || strings.HasPrefix(e.name, "IS ") || e.zone != "")
}

// writtenArg returns an argument without the cast that the binder would add again.
func (e *Expr) writtenArg(i int) *Expr {
	arg := e.args[i]
	switch {
	case e.coerced == nil || !e.coerced[i]:
		return arg
	case arg.uncast != nil:
		return arg.uncast
	case arg.kind == callNode && arg.zone == "":
		return arg.args[0]
	}
	return arg
}

func (e *Expr) callText() string {
	args := make([]string, len(e.args))
	for i := range args {
		arg := e.writtenArg(i)
		if args[i] = arg.String(); arg.isOperator() && (e.isOperator() || e.name == "ITEM" || e.name == "FIELD") {
			args[i] = "(" + args[i] + ")"
		}
	}
	switch e.name {
	case "CAST", "TRY_CAST":
		return fmt.Sprintf("%s(%s AS %s)", e.name, args[0], e.typ)
	case "FIELD":
		name, _ := e.args[1].constantText()
		return args[0] + "." + quoteName(name)
	case "ITEM":
		return fmt.Sprintf("%s[%s]", args[0], args[1])
	case "NOT":
		return "NOT " + args[0]
	case "IS NULL", "IS TRUE", "IS FALSE":
		return args[0] + " " + e.name
	case "IN":
		return fmt.Sprintf("%s IN (%s)", args[0], strings.Join(args[1:], ", "))
	case "ARRAY", "MAP":
		return fmt.Sprintf("%s[%s]", e.name, strings.Join(args, ", "))
	case "CASE":
		var text strings.Builder
		for ; len(args) > 1; args = args[2:] {
			fmt.Fprintf(&text, " WHEN %s THEN %s", args[0], args[1])
		}
		return fmt.Sprintf("CASE%s ELSE %s END", text.String(), args[0])
	}
	if len(args) == 2 && slices.Contains(infixOperators, e.name) {
		return args[0] + " " + e.name + " " + args[1]
	}
	return fmt.Sprintf("%s(%s)", e.name, strings.Join(args, ", "))
}

// literalText writes a value so that the text also tells its type.
func literalText(v *column.Vector, row int) string {
	text := valueText(v, row)
	typed := !v.Nulls[row] || v.Type.Kind == column.Null
	switch kind := v.Type.Kind; {
	case kind.IsNumeric():
		if kind == column.Double && !strings.Contains(text, "E") {
			text += "E0"
		}
		number, err := Number(text)
		typed = err == nil && number.typ.Equal(v.Type)
	case kind.IsNested():
		typed = false
	}
	if typed {
		return text
	}
	return fmt.Sprintf("CAST(%s AS %s)", valueText(v, row), v.Type)
}

// valueText writes a value as SQL does.
func valueText(v *column.Vector, row int) string {
	if v.Nulls[row] {
		return "NULL"
	}
	switch kind := v.Type.Kind; kind {
	case column.String:
		return "'" + strings.ReplaceAll(string(v.Bytes(row)), "'", "''") + "'"
	case column.Bytes:
		return "X'" + hex.EncodeToString(v.Bytes(row)) + "'"
	case column.Date, column.Timestamp, column.TimestampLTZ:
		return fmt.Sprintf("%s '%s'", kind, appendText(nil, v, row, time.UTC))
	case column.Time:
		return fmt.Sprintf("TIME '%s'", scalar.AppendTime(nil, v.Ints[row], 3))
	case column.IntervalDay:
		return intervalText(v.Ints[row])
	case column.IntervalMonth:
		return fmt.Sprintf("INTERVAL '%d' MONTH", v.Ints[row])
	case column.Row, column.Array, column.Map:
		var parts []string
		for element, end := elements(v, row); element < end; element++ {
			for _, child := range v.Children {
				parts = append(parts, valueText(child, element))
			}
		}
		return fmt.Sprintf("%s[%s]", kind, strings.Join(parts, ", "))
	}
	return string(appendText(nil, v, row, time.UTC))
}

func intervalText(ms int64) string {
	for _, name := range []string{"DAY", "HOUR", "MINUTE", "SECOND"} {
		if size := units[name].nanos / 1e6; ms%size == 0 {
			return fmt.Sprintf("INTERVAL '%d' %s", ms/size, name)
		}
	}
	return fmt.Sprintf("INTERVAL '%s' SECOND", scalar.AppendDecimal(nil, column.Int128Of(ms), 3))
}
