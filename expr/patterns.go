package expr

import (
	"fmt"
	"regexp"

	"aggsvc/column"
)

var patternFunctions = []Function{
	{"LIKE", "s [NOT] LIKE pattern [ESCAPE c]", "Whether all of `s` matches: `%` is any text and `_` one character. Nothing escapes them by default.", escaped(compileLike)},
	{"SIMILAR TO", "s [NOT] SIMILAR TO pattern [ESCAPE c]", "As LIKE, with a regular expression's groups, classes, alternatives and repeats.", escaped(compileSimilar)},
	{"REGEXP", "REGEXP(s, regexp)", "Whether any part of `s` matches.", withRegexp(twoTexts, boolType, func(c *Call, row int, re *regexp.Regexp) error {
		return c.putBool(re.Match(c.text(0, row)))
	})},
	{"REGEXP_EXTRACT", "REGEXP_EXTRACT(s, regexp [, group])", "A group of the first match, by default all of it, or NULL.", withRegexp(twoTexts.Optional(bigintType), stringType, regexpExtract)},
	{"REGEXP_SUBSTR", "REGEXP_SUBSTR(s, regexp)", "The first match, or NULL.", withRegexp(twoTexts, stringType, regexpExtract)},
	{"REGEXP_EXTRACT_ALL", "REGEXP_EXTRACT_ALL(s, regexp [, group])", "An ARRAY of one group, by default the first, of every match.",
		withRegexp(twoTexts.Optional(bigintType), column.ArrayOf(stringType), regexpExtractAll)},
	{"REGEXP_REPLACE", "REGEXP_REPLACE(s, regexp, new)", "With every match replaced. As in Flink, `$1` in `new` is plain text.", withRegexp(threeTexts, stringType, regexpReplace)},
	{"REGEXP_COUNT", "REGEXP_COUNT(s, regexp)", "The number of matches.", withRegexp(twoTexts, intType, func(c *Call, row int, re *regexp.Regexp) error {
		return c.putInt(int64(len(re.FindAllIndex(c.text(0, row), -1))))
	})},
	{"REGEXP_INSTR", "REGEXP_INSTR(s, regexp)", "Where the first match starts, or 0.", withRegexp(twoTexts, intType, regexpPosition)},
}

func compileRegexp(source string) (*regexp.Regexp, error) {
	re, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("%s; write it in RE2 syntax, which has no lookaround or backreferences", shorten(err.Error(), 200))
	}
	return re, nil
}

func withRegexp(p Params, result column.Type, compute patternFunc[*regexp.Regexp]) BindFunc {
	return withPattern(p, result, 1, compileRegexp, compute)
}

// appendGroup appends a group of a match, or NULL if it took no part.
func appendGroup(out *column.Vector, text []byte, match []int, group int64) {
	if group < 0 || group >= int64(len(match)/2) || match[2*group] < 0 {
		out.AppendNull()
		return
	}
	out.AppendBytes(text[match[2*group]:match[2*group+1]])
}

func regexpExtract(c *Call, row int, re *regexp.Regexp) error {
	text := c.text(0, row)
	appendGroup(c.Out, text, re.FindSubmatchIndex(text), c.integerOr(2, row, 0))
	return nil
}

func regexpExtractAll(c *Call, row int, re *regexp.Regexp) error {
	text, group := c.text(0, row), c.integerOr(2, row, 1)
	if group < 0 || group > int64(re.NumSubexp()) {
		return c.putNull()
	}
	for _, match := range re.FindAllSubmatchIndex(text, -1) {
		appendGroup(c.Out.Children[0], text, match, group)
	}
	return c.putNested()
}

func regexpReplace(c *Call, row int, re *regexp.Regexp) error {
	data, text, copied := c.Out.Data, c.text(0, row), 0
	for _, match := range re.FindAllIndex(text, -1) {
		data, copied = append(append(data, text[copied:match[0]]...), c.text(2, row)...), match[1]
		if err := c.checkRoom(row, len(data)-len(c.Out.Data)); err != nil {
			return err
		}
	}
	return c.putData(append(data, text[copied:]...))
}

func regexpPosition(c *Call, row int, re *regexp.Regexp) error {
	if match := re.FindIndex(c.text(0, row)); match != nil {
		return c.putInt(characters(c.text(0, row)[:match[0]]) + 1)
	}
	return c.putInt(0)
}
