package sql

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Error is a fault at a place in the text. Every error of this package is one.
type Error struct {
	Pos     Pos
	Message string // cause and remedy, without the place
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Pos.Line, e.Pos.Column, e.Message)
}

// Errorf returns an *Error placed at a node.
func Errorf(at Node, format string, args ...any) error {
	return &Error{Pos: at.Position(), Message: fmt.Sprintf(format, args...)}
}

// expected fails at the next token, with the most specific message it knows.
func (p *parser) expected(what string) {
	t := p.peek()
	if t.kind == invalidToken {
		p.fail(t, "%s", t.text)
	}
	p.refuse(unsupported)
	p.fail(p.placeOfNext(), "expected %s, found %s%s", what, describe(t), p.likelySlip(what))
}

// placeOfNext puts the end of the text at the last token, not after trailing blank lines.
func (p *parser) placeOfNext() Pos {
	if p.atEnd() && p.next > 0 {
		return p.tokens[p.next-1].Pos
	}
	return p.peek().Pos
}

func describeKey(key string) string {
	if wordLength(key) == 0 {
		return fmt.Sprintf("%q", key)
	}
	return key
}

func describe(t *token) string {
	switch t.kind {
	case endToken:
		return "the end of the SQL"
	case stringToken, binaryToken:
		return "a string"
	}
	return fmt.Sprintf("%q", abbreviate(t.text))
}

// likelySlip guesses why the next token is not what was expected.
func (p *parser) likelySlip(expected string) string {
	t := p.peek()
	var before token
	if p.next > 0 {
		before = p.tokens[p.next-1]
	}
	wantsName := strings.HasSuffix(expected, "name") || expected == anExpression
	switch {
	case before.key == "," && wantsName && (p.atReserved() || p.atEnd() || t.key == ")"):
		return "; remove the comma before it"
	case wantsName && p.atReserved():
		return fmt.Sprintf("; if that is a name, write `%s`", t.text)
	}
	// A misspelt keyword is often taken for an alias, so the fault shows a word later.
	for _, word := range []*token{t, &before} {
		if keyword := misspeltKeyword(word); keyword != "" {
			return fmt.Sprintf("; is %q meant to be %s?", word.text, keyword)
		}
	}
	if expected == "FROM" && t.kind != endToken && !p.atReserved() {
		return "; is a comma missing before it?"
	}
	return ""
}

func misspeltKeyword(t *token) string {
	if t.kind != wordToken || len(t.key) < 4 || len(t.key) > 12 || reserved[t.key] || clauseWords[t.key] {
		return ""
	}
	for _, keyword := range commonKeywords {
		edits := levenshtein.ComputeDistance(t.key, keyword)
		swapped := edits == 2 && len(t.key) == len(keyword) && strings.Trim(keyword, t.key) == ""
		if edits == 1 || swapped {
			return keyword
		}
	}
	return ""
}

func abbreviate(text string) string {
	const most = 40
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}
