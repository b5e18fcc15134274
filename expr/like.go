package expr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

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
