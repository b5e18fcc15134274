package expr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"aggsvc/column"
)

var jsonFunctions = []Function{
	{"IS JSON", "s IS [NOT] JSON [VALUE | OBJECT | ARRAY | SCALAR]", "Whether `s` is JSON of that shape; FALSE for NULL.", arity(2, 2, bindIsJSON)},
	{"JSON_EXISTS", "JSON_EXISTS(s, path)", "Whether the path leads to a value other than null.", withPattern(twoTexts, boolType, 1, compileJSONPath, jsonExists)},
	{"JSON_VALUE", "JSON_VALUE(s, path [RETURNING type] [NULL | ERROR | DEFAULT x ON EMPTY] [NULL | ERROR | DEFAULT x ON ERROR])",
		"The scalar at the path, as a STRING, or NULL. Finding none is EMPTY under a `lax` path and otherwise an ERROR.", bindJSONValue},
	{"JSON_QUERY", "JSON_QUERY(s, path)", "The object or array at the path, as JSON text, or NULL.", withPattern(twoTexts, stringType, 1, compileJSONPath, jsonQuery)},
}

// jsonPath is a compiled SQL/JSON path.
type jsonPath struct {
	lax      bool
	steps    []jsonStep
	wildcard bool // it has a *, and so gives an array of its matches
}

// jsonStep goes to a key, to an index, or with neither to every member.
type jsonStep struct {
	key            string
	index          int
	byKey, byIndex bool
}

var (
	pathStart = regexp.MustCompile(`^\s*(?i:(lax|strict)\s+)?\$`)
	pathStep  = regexp.MustCompile(`^(?:\.?\[\s*(?:(-?\d{1,9})|'([^']*)'|"([^"]*)"|\*)\s*\]|\.(?:\*|"([^"]*)"|([^.\[\]*()\s]+)))`)
)

func compileJSONPath(source string) (path jsonPath, err error) {
	start := pathStart.FindStringSubmatch(source)
	if start == nil {
		return path, badJSONPath(source)
	}
	path.lax = strings.EqualFold(start[1], "lax")
	for rest := strings.TrimRight(source[len(start[0]):], " "); rest != ""; {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			return path, badJSONPath(source)
		}
		step := jsonStep{key: strings.Join(match[2:], ""), byIndex: match[1] != ""}
		step.byKey = step.key != "" || strings.ContainsAny(match[0], `'"`)
		step.index, _ = strconv.Atoi(match[1])
		path.steps, path.wildcard = append(path.steps, step), path.wildcard || !step.byKey && !step.byIndex
		rest = rest[len(match[0]):]
	}
	return path, nil
}

func badJSONPath(source string) error {
	return fmt.Errorf("cannot read the JSON path %q; write $ and then .key, ['key'], [0] or [*] for each step", shorten(source, 80))
}

// find returns what the path leads to, and whether the text is JSON.
func (p jsonPath) find(text []byte) (found gjson.Result, valid bool) {
	if !json.Valid(text) {
		return found, false
	}
	matches := follow(nil, gjson.ParseBytes(text), p.steps)
	if p.wildcard {
		raws := make([]string, len(matches))
		for i, match := range matches {
			raws[i] = match.Raw
		}
		return gjson.Parse("[" + strings.Join(raws, ",") + "]"), true
	}
	if len(matches) > 0 {
		found = matches[0]
	}
	return found, true
}

func follow(matches []gjson.Result, value gjson.Result, steps []jsonStep) []gjson.Result {
	if len(steps) == 0 {
		return append(matches, value)
	}
	step := steps[0]
	if value.Type != gjson.JSON || step.byKey && !value.IsObject() || step.byIndex && !value.IsArray() {
		return matches
	}
	if step.index < 0 {
		step.index += int(value.Get("#").Int())
	}
	index, earlier := 0, len(matches)
	value.ForEach(func(key, member gjson.Result) bool {
		switch {
		case step.byKey && key.Str == step.key:
			matches = follow(matches[:earlier], member, steps[1:]) // of a repeated key, the last counts
		case !step.byKey && (!step.byIndex || index == step.index):
			matches = follow(matches, member, steps[1:])
		}
		index++
		return true
	})
	return matches
}

func bindIsJSON(b Binder, args []*Expr) (Binding, error) {
	starts, ok := map[string]string{"OBJECT": "{", "ARRAY": "[", "SCALAR": `"-0123456789tfn`, "VALUE": `{["-0123456789tfn`}[args[0].symbol()]
	if !ok {
		return Binding{}, ErrArguments
	}
	return Takes(args[0].typ, stringType).runs(boolType, stateless(perRowWithNulls(func(c *Call, row int) error {
		text := c.text(1, row)
		return c.putBool(json.Valid(text) && strings.IndexByte(starts, bytes.TrimSpace(text)[0]) >= 0)
	})))(b, args)
}

func jsonExists(c *Call, row int, path jsonPath) error {
	found, _ := path.find(c.text(0, row))
	return c.putBool(found.Type != gjson.Null && (!path.wildcard || found.Raw != "[]"))
}

func jsonQuery(c *Call, row int, path jsonPath) error {
	found, _ := path.find(c.text(0, row))
	if found.Type != gjson.JSON {
		return c.putNull()
	}
	out := bytes.NewBuffer(c.Out.Data)
	if err := json.Compact(out, []byte(found.Raw)); err != nil {
		return err
	}
	return c.putData(out.Bytes())
}

// fallback is an ON EMPTY or ON ERROR clause. Its zero value gives NULL.
type fallback struct {
	fails bool
	value *column.Vector
}

var errNoJSONValue = errors.New("the text is not JSON, or the path leads to no scalar; use NULL ON EMPTY and NULL ON ERROR to get NULL")

func (f fallback) put(c *Call) error {
	switch {
	case f.fails:
		return errNoJSONValue
	case f.value == nil:
		return c.putNull()
	}
	return c.putFrom(f.value, 0)
}

func bindJSONValue(b Binder, args []*Expr) (Binding, error) {
	var onEmpty, onError fallback
	switch len(args) {
	case 2:
	case 6:
		for i, clause := range []*fallback{&onEmpty, &onError} {
			value, err := b.Cast(args[3+2*i], stringType)
			if err != nil || value.kind != literalNode {
				return Binding{}, errors.New("the DEFAULT of JSON_VALUE must be a constant; use COALESCE(JSON_VALUE(...), x) for a column")
			}
			*clause = fallback{fails: args[2+2*i].symbol() == "ERROR", value: value.value}
		}
	default:
		return Binding{}, ErrArguments
	}
	binding, err := withPattern(twoTexts, stringType, 1, compileJSONPath, func(c *Call, row int, path jsonPath) error {
		switch found, valid := path.find(c.text(0, row)); {
		case found.Type == gjson.String:
			return c.putData(append(c.Out.Data, found.Str...))
		case found.Type != gjson.Null && found.Type != gjson.JSON:
			return c.putData(append(c.Out.Data, strings.TrimSpace(found.Raw)...))
		case valid && path.lax:
			return onEmpty.put(c)
		}
		return onError.put(c)
	})(b, args[:2])
	binding.reads = 2
	return binding, err
}
