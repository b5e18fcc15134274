package sql

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken     tokenKind = iota
	wordToken              // a keyword or a bare name
	quotedToken            // a back-quoted name
	stringToken            // text holds the characters, unquoted
	binaryToken            // text holds the bytes
	numberToken            // text is as written
	symbolToken            // an operator or punctuation
	invalidToken           // text says what is wrong, should the parser get this far
)

type token struct {
	Pos
	kind       tokenKind
	text       string
	key        string // what the grammar matches: a word in upper case, or a symbol
	start, end int    // byte offsets
	closer     int    // for "(": the index of its ")", or 0
	opensQuery bool   // for "(": it holds a query, not a join or an expression
}

const (
	hintOpen  = "/*+"
	hintClose = "*/"
)

var (
	// Longer symbols come first.
	symbols = []string{hintOpen, "<>", "<=", ">=", "!=", "=>", "||", "==", "::", "&&",
		"(", ")", "[", "]", ",", ".", ";", "+", "-", "*", "/", "%", "=", "<", ">"}
	numberPattern   = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	stringPrefixes  = map[string]bool{"N": true, "X": true, "_UTF16": true, "_UTF8": true}
	afterQueryInner = wordSet(") UNION INTERSECT EXCEPT ORDER LIMIT")
)

type lexer struct {
	text   string
	offset int
	pos    Pos
	inHint bool
}

// lex cuts text into tokens, the last of which is an endToken.
func lex(text string) []token {
	l := lexer{text: text, pos: Pos{1, 1}}
	var tokens []token
	for {
		l.skipBlanks()
		t := token{Pos: l.pos, start: l.offset}
		var size int
		t.kind, t.text, size = l.scan(text[l.offset:])
		if (t.kind == stringToken || t.kind == quotedToken) && !utf8.ValidString(t.text) {
			t.kind, t.text = invalidToken, notUTF8
		}
		if t.isName() && len(t.text) > MaxName {
			t.kind, t.text = invalidToken, fmt.Sprintf("this name is longer than %d bytes; shorten it, or close its back quote", MaxName)
		}
		if t.kind == wordToken || t.kind == symbolToken {
			t.key = strings.ToUpper(t.text)
		}
		l.advance(size)
		t.end = l.offset
		tokens = append(tokens, t)
		if t.kind == endToken {
			pairParentheses(tokens)
			return tokens
		}
	}
}

// pairParentheses lets the parser tell a query from a join in parentheses
// without backtracking, which nested input would make exponential.
func pairParentheses(tokens []token) {
	var open []int
	for i := len(tokens) - 1; i >= 0; i-- {
		t := &tokens[i]
		switch t.key {
		case ")":
			open = append(open, i)
		case "(":
			if n := len(open) - 1; n >= 0 {
				t.closer, open = open[n], open[:n]
			}
			first := tokens[i+1]
			t.opensQuery = first.key == "SELECT" || first.key == "WITH" || first.key == "VALUES" ||
				first.opensQuery && (first.closer == 0 || afterQueryInner[tokens[first.closer+1].key])
		}
	}
}

func (l *lexer) advance(size int) {
	for i, r := range l.text[l.offset : l.offset+size] {
		if r == '\n' || r == '\r' && !strings.HasPrefix(l.text[l.offset+i:], "\r\n") {
			l.pos = Pos{l.pos.Line + 1, 1}
		} else {
			l.pos.Column++
		}
	}
	l.offset += size
}

// skipBlanks passes white space and comments. Text pasted from a web page
// brings no-break and zero-width spaces, which count as white space too.
func (l *lexer) skipBlanks() {
	for {
		rest := l.text[l.offset:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b':
		case strings.HasPrefix(rest, "--"), strings.HasPrefix(rest, "//") && !l.inAddress():
			if size = strings.IndexAny(rest, "\r\n"); size < 0 {
				size = len(rest)
			}
		case strings.HasPrefix(rest, "/*") && !strings.HasPrefix(rest, hintOpen):
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				return
			}
			size = length + len("/**/")
		default:
			return
		}
		l.advance(size)
	}
}

// inAddress tells the slashes of an unquoted `SET key=file:///x` from a comment.
func (l *lexer) inAddress() bool {
	before := l.text[:l.offset]
	return strings.HasSuffix(before, ":") || strings.HasSuffix(before, ":/")
}

// scan reads the token at the start of rest, which is size bytes long.
func (l *lexer) scan(rest string) (kind tokenKind, text string, size int) {
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return endToken, "", 0
	case r == '\'':
		return scanString(rest, 0)
	case r == '`':
		return scanQuotedName(rest)
	case r == '"':
		return scanDoubleQuoted(rest)
	case isDigit(rest[0]) || r == '.' && len(rest) > 1 && isDigit(rest[1]):
		return scanNumber(rest)
	case isWordRune(r):
		return scanWord(rest)
	case l.inHint && strings.HasPrefix(rest, hintClose):
		l.inHint = false
		return symbolToken, hintClose, len(hintClose)
	case strings.HasPrefix(rest, "/*") && !strings.HasPrefix(rest, hintOpen):
		return invalidToken, "this comment is never closed; end it with */", len(rest)
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			l.inHint = l.inHint || symbol == hintOpen
			return symbolToken, symbol, len(symbol)
		}
	}
	return invalidToken, strayCharacter(r), size
}

const notUTF8 = "the text is not valid UTF-8; save the file as UTF-8"

func strayCharacter(r rune) string {
	switch {
	case r == utf8.RuneError:
		return notUTF8
	case strings.ContainsRune("‘’“”„´", r):
		return fmt.Sprintf("%c is a curly quote, as word processors write; put strings in straight quotes: 'text'", r)
	case r == '–' || r == '—' || r == '−':
		return fmt.Sprintf("%c is a typographic dash; write - to subtract, or -- to start a comment", r)
	case r >= '！' && r <= '～':
		return fmt.Sprintf("%c is a full-width character; write %c", r, r-'！'+'!')
	case unicode.IsControl(r):
		return fmt.Sprintf("%q is a control character, as in text copied from a terminal; remove it", r)
	case r == '#':
		return "# does not start a comment in SQL; write --"
	}
	return fmt.Sprintf("unexpected character %q; remove it, or put the name that holds it in back quotes", r)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func wordLength(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, isWordRune))
}

// isWord reports whether text would be read as one wordToken.
func isWord(text string) bool {
	return text != "" && wordLength(text) == len(text) && !isDigit(text[0])
}

func scanWord(rest string) (tokenKind, string, int) {
	size := wordLength(rest)
	word := strings.ToUpper(rest[:size])
	switch {
	case stringPrefixes[word] && strings.HasPrefix(rest[size:], "'"):
		return scanString(rest, size)
	case word == "U" && strings.HasPrefix(rest[size:], "&'"):
		return scanString(rest, size+1)
	case word == "E" && strings.HasPrefix(rest[size:], "'"):
		return invalidToken, `E'...' strings are not supported; write the character itself, or U&'\000A'`, size
	}
	return wordToken, rest[:size], size
}

func scanNumber(rest string) (tokenKind, string, int) {
	number := numberPattern.FindString(rest)
	if tail := wordLength(rest[len(number):]); tail > 0 {
		size := len(number) + tail
		return invalidToken, fmt.Sprintf("%s is neither a number nor a name; put a name that starts with a digit "+
			"in back quotes, and write a length of time as INTERVAL '5' SECOND", abbreviate(rest[:size])), size
	}
	return numberToken, number, len(number)
}
