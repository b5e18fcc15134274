package expr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"aggsvc/column"
)

var patternFunctions = []entry{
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

// matcher reports whether the whole of a text fits a pattern.
type matcher func(text []byte) bool

const noEscape = -1

// escaped binds an operator of a text, a pattern and perhaps an escape character.
func escaped(compile func(pattern string, escape rune) (matcher, error)) BindFunc {
	return func(b Binder, args []*Expr) (Binding, error) {
		escape := rune(noEscape)
		if len(args) == 3 {
			text, _ := args[2].constantText()
			if utf8.RuneCountInString(text) != 1 {
				return Binding{}, errors.New("ESCAPE must be one constant character, such as '!'")
			}
			escape, _ = utf8.DecodeRuneInString(text)
		}
		return withPattern(twoTexts.Optional(stringType), boolType, 1,
			func(pattern string) (matcher, error) { return compile(pattern, escape) },
			func(c *Call, row int, matches matcher) error { return c.putBool(matches(c.text(0, row))) })(b, args)
	}
}

// eachPatternRune gives each character, and whether the escape made it plain text.
func eachPatternRune(pattern string, escape rune, visit func(r rune, plain bool)) error {
	plain := false
	for _, r := range pattern {
		if r == escape && !plain {
			plain = true
			continue
		}
		visit(r, plain)
		plain = false
	}
	if plain {
		return fmt.Errorf("the pattern %q ends in its escape character; double it to match one", shorten(pattern, 80))
	}
	return nil
}

// likeSegment is what stands between two %: plain texts, with any one character between each two.
type likeSegment [][]byte

func compileLike(pattern string, escape rune) (matcher, error) {
	segments, lastLength := []likeSegment{{nil}}, int64(0)
	err := eachPatternRune(pattern, escape, func(r rune, plain bool) {
		segment := &segments[len(segments)-1]
		switch lastLength++; {
		case r == '%' && !plain:
			segments, lastLength = append(segments, likeSegment{nil}), 0
		case r == '_' && !plain:
			*segment = append(*segment, nil)
		default:
			(*segment)[len(*segment)-1] = utf8.AppendRune((*segment)[len(*segment)-1], r)
		}
	})
	last := len(segments) - 1
	return func(text []byte) bool {
		rest, ok := segments[0].cutPrefix(text)
		if last == 0 {
			return ok && len(rest) == 0
		}
		for i := 1; i < last && ok; i++ {
			rest, ok = segments[i].cutThrough(rest)
		}
		if ok {
			_, ok = segments[last].cutPrefix(tail(rest, lastLength))
		}
		return ok
	}, err
}

func (s likeSegment) cutPrefix(text []byte) (rest []byte, ok bool) {
	for i, plain := range s {
		if i > 0 {
			if len(text) == 0 {
				return nil, false
			}
			text = after(text, 1)
		}
		if text, ok = bytes.CutPrefix(text, plain); !ok {
			return nil, false
		}
	}
	return text, true
}

// cutThrough returns what follows the segment's first occurrence.
func (s likeSegment) cutThrough(text []byte) (rest []byte, ok bool) {
	for {
		at := bytes.Index(text, s[0])
		if at < 0 {
			return nil, false
		}
		if rest, ok = s.cutPrefix(text[at:]); ok || at == len(text) {
			return rest, ok
		}
		text = after(text[at:], 1)
	}
}

func compileSimilar(pattern string, escape rune) (matcher, error) {
	var source strings.Builder
	depth := 0            // 1 within a class, and 2 within a named class of that, such as [:alpha:]
	mayStartName := false // the last character was a [ within a class
	err := eachPatternRune(pattern, escape, func(r rune, plain bool) {
		afterBracket := mayStartName
		mayStartName = r == '[' && !plain && depth > 0
		switch {
		case plain && r == '-':
			source.WriteString(`\-`)
		case plain || r == '\\' || depth == 0 && strings.ContainsRune(".^$", r):
			source.WriteString(regexp.QuoteMeta(string(r)))
		case r == '%' && depth == 0:
			source.WriteString(".*")
		case r == '_' && depth == 0:
			source.WriteByte('.')
		default:
			source.WriteRune(r)
			if r == '[' && depth == 0 || r == ':' && afterBracket {
				depth++
			} else if r == ']' && depth > 0 {
				depth--
			}
		}
	})
	// It is checked on its own first, or a stray ) would close the group around it.
	if _, invalid := compileRegexp(source.String()); err != nil || invalid != nil {
		return nil, cmp.Or(err, invalid)
	}
	re, err := compileRegexp("(?s)^(?:" + source.String() + ")$")
	if err != nil {
		return nil, err
	}
	return re.Match, nil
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
