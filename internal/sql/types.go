package sql

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"aggsvc/internal/suggest"
)

// Type is a data type. Name is one of BOOLEAN, TINYINT, SMALLINT, INT, BIGINT,
// FLOAT, DOUBLE, DECIMAL, CHAR, VARCHAR, STRING, BINARY, VARBINARY, BYTES, DATE,
// TIME, TIMESTAMP, TIMESTAMP_LTZ, INTERVAL (of days to seconds), ARRAY, MAP and
// ROW. Synonyms (INTEGER, NUMERIC, WITH LOCAL TIME ZONE...) are resolved.
type Type struct {
	Pos
	Name    string
	Params  []int   // length, or precision and scale, as far as written; within Flink's ranges
	Key     *Type   // of a MAP
	Elem    *Type   // of an ARRAY, or the value of a MAP
	Fields  []Field // of a ROW
	NotNull bool
}

// Field is one field of a ROW type.
type Field struct {
	Name Name
	Type *Type
}

// paramRange is what one parameter of a type may be.
type paramRange struct {
	name      string
	low, high int
}

var (
	length         = []paramRange{{"length", 1, math.MaxInt32}}
	fractionDigits = []paramRange{{"precision", 0, 9}}
	typeParamRange = map[string][]paramRange{
		"BOOLEAN": nil, "TINYINT": nil, "SMALLINT": nil, "INT": nil, "BIGINT": nil, "FLOAT": nil, "DOUBLE": nil,
		"DECIMAL": {{"precision", 1, 38}, {"scale", 0, 38}},
		"CHAR":    length, "VARCHAR": length, "STRING": nil, "BINARY": length, "VARBINARY": length, "BYTES": nil,
		"DATE": nil, "TIME": fractionDigits, "TIMESTAMP": fractionDigits, "TIMESTAMP_LTZ": fractionDigits,
		"INTERVAL": nil, "ARRAY": nil, "MAP": nil, "ROW": nil,
	}
	typeSynonyms = map[string]string{"INTEGER": "INT", "NUMERIC": "DECIMAL", "DEC": "DECIMAL", "REAL": "FLOAT", "CHARACTER": "CHAR"}
	// foreignTypes are what other systems call a type, and the nearest one here.
	foreignTypes = map[string]string{
		"TEXT": "STRING", "UUID": "STRING", "JSON": "STRING", "VARIANT": "STRING", "LONG": "BIGINT", "INT64": "BIGINT",
		"INT32": "INT", "SHORT": "SMALLINT", "FLOAT64": "DOUBLE", "NUMBER": "DECIMAL(p, s)", "BOOL": "BOOLEAN",
		"DATETIME": "TIMESTAMP(3)", "TIMESTAMPTZ": "TIMESTAMP_LTZ(3)", "BLOB": "BYTES", "RAW": "BYTES",
		"STRUCT": "ROW<name type>", "LIST": "ARRAY<type>", "MULTISET": "MAP<type, INT>",
	}
)

func (p *parser) dataType() *Type {
	defer p.descend()()
	t := &Type{Pos: p.peek().Pos, Name: p.typeName()}
	switch t.Name {
	case "ARRAY":
		p.expect("<")
		t.Elem = p.dataType()
		p.expect(">")
	case "MAP":
		p.expect("<")
		t.Key = p.dataType()
		p.expect(",")
		t.Elem = p.dataType()
		p.expect(">")
	case "ROW":
		t.Fields = p.rowFields()
	case "INTERVAL":
		if _, yearMonth := p.intervalQualifier(); yearMonth {
			p.fail(t, "a type of years and months is not supported; keep the number of months in an INT")
		}
	default:
		t.Params = p.typeParams()
		p.checkParams(t)
		p.timeZoneSuffix(t)
	}
	return p.typeSuffixes(t)
}

func (p *parser) typeName() string {
	t := p.peek()
	if t.kind != wordToken {
		p.expected("a type, such as STRING, BIGINT or TIMESTAMP(3)")
	}
	name := p.take().key
	if canonical, ok := typeSynonyms[name]; ok {
		name = canonical
	}
	switch _, known := typeParamRange[name]; {
	case foreignTypes[name] != "":
		p.fail(t, "the type %s is not supported; use %s", name, foreignTypes[name])
	case !known:
		p.fail(t, "unknown type %s%s", describe(t), suggest.Hint(name, slices.Collect(maps.Keys(typeParamRange))))
	case name == "DOUBLE":
		p.accept("PRECISION")
	case (name == "CHAR" || name == "BINARY") && p.accept("VARYING"):
		return "VAR" + name
	}
	return name
}

func (p *parser) typeParams() []int {
	if !p.at("(") {
		return nil
	}
	return enclosedList(p, "(", ")", p.wholeNumber)
}

func (p *parser) wholeNumber() int {
	n, err := strconv.Atoi(p.peek().text)
	if err != nil || p.peek().kind != numberToken {
		p.expected("a whole number")
	}
	p.take()
	return n
}

func (p *parser) checkParams(t *Type) {
	ranges := typeParamRange[t.Name]
	if len(t.Params) > len(ranges) {
		p.fail(t, "%s takes %s in parentheses; remove the rest", t.Name,
			[]string{"nothing", "one number", "at most two numbers"}[len(ranges)])
		return
	}
	for i, value := range t.Params {
		allowed := ranges[i]
		if allowed.name == "scale" {
			allowed.high = t.Params[0]
		}
		if value < allowed.low || value > allowed.high {
			p.fail(t, "the %s of this %s is %d; it must be from %d to %d", allowed.name, t.Name, value, allowed.low, allowed.high)
		}
	}
}

func (p *parser) timeZoneSuffix(t *Type) {
	switch {
	case t.Name != "TIMESTAMP" && t.Name != "TIME", p.accept("WITHOUT", "TIME", "ZONE"):
	case t.Name == "TIMESTAMP" && p.accept("WITH", "LOCAL", "TIME", "ZONE"):
		t.Name = "TIMESTAMP_LTZ"
	case p.at("WITH", "TIME"), p.at("WITH", "LOCAL"):
		p.fail(t, "%s WITH TIME ZONE is not supported; use TIMESTAMP_LTZ for an instant", t.Name)
	}
}

// typeSuffixes parses NULL, NOT NULL, and the ARRAY of `INT ARRAY`.
func (p *parser) typeSuffixes(t *Type) *Type {
	// The NULL of JSON_VALUE's `RETURNING INT NULL ON EMPTY` is not the type's.
	if t.NotNull = p.accept("NOT", "NULL"); !t.NotNull && !p.at("NULL", "ON") {
		p.accept("NULL")
	}
	if p.accept("ARRAY") {
		p.descend() // for good: the suffix deepens all that came before it
		return p.typeSuffixes(&Type{Pos: t.Pos, Name: "ARRAY", Elem: t})
	}
	return t
}

func (p *parser) rowFields() []Field {
	open, closing := "<", ">"
	if p.at("(") {
		open, closing = "(", ")"
	}
	seen := map[string]bool{}
	return enclosedList(p, open, closing, func() Field {
		field := Field{Name: p.anyName(), Type: p.dataType()}
		if seen[field.Name.Text] {
			p.fail(field.Name, "the ROW has two fields named %q; rename one", field.Name.Text)
		}
		seen[field.Name.Text] = true
		if p.accept("COMMENT") || p.peek().kind == stringToken {
			p.stringValue()
		}
		return field
	})
}
