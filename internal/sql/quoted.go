package sql

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unquote reads text from its opening quote, in which a doubled quote stands for one.
func unquote(text string) (content string, size int, closed bool) {
	quote := text[:1]
	for size = 1; ; size++ {
		next := strings.Index(text[size:], quote)
		if next < 0 {
			return "", len(text), false
		}
		size += next + 1
		if !strings.HasPrefix(text[size:], quote) {
			return strings.ReplaceAll(text[1:size-1], quote+quote, quote), size, true
		}
	}
}

func scanString(rest string, prefix int) (tokenKind, string, int) {
	content, size, closed := unquote(rest[prefix:])
	size += prefix
	if !closed {
		return invalidToken, "this string is never closed; end it with ', and write a quote inside it as ''", size
	}
	switch strings.ToUpper(rest[:prefix]) {
	case "X":
		decoded, err := hex.DecodeString(content)
		if err != nil {
			return invalidToken, "X'...' needs pairs of hexadecimal digits, such as X'0A1F'", size
		}
		return binaryToken, string(decoded), size
	case "U&":
		var valid bool
		if content, valid = unescape(content); !valid {
			return invalidToken, `U&'...' holds an escape that is no character; write \00E9 or \+01F600, and \\ for a backslash`, size
		}
	}
	return stringToken, content, size
}

// unicodeEscape matches a surrogate pair as one escape, and also a backslash that starts none.
var unicodeEscape = regexp.MustCompile(`(?i)\\(\\|\+[0-9a-f]{6}|d[89ab][0-9a-f]{2}\\[0-9a-f]{4}|[0-9a-f]{4}|)`)

// unescape reads the content of U&'...'.
func unescape(content string) (text string, valid bool) {
	valid = true
	text = unicodeEscape.ReplaceAllStringFunc(content, func(escape string) string {
		if escape == `\\` {
			return `\`
		}
		first, second, isPair := strings.Cut(escape[1:], `\`)
		r := codePoint(first)
		if isPair {
			r = utf16.DecodeRune(r, codePoint(second))
		}
		valid = valid && utf8.ValidRune(r) && (!isPair || r != utf8.RuneError)
		return string(r)
	})
	return text, valid
}

// codePoint returns -1, which is no character, unless digits are hexadecimal.
func codePoint(digits string) rune {
	code, err := strconv.ParseInt(digits, 16, 32)
	if err != nil {
		return -1
	}
	return rune(code)
}

func scanQuotedName(rest string) (tokenKind, string, int) {
	content, size, closed := unquote(rest)
	switch {
	case !closed:
		return invalidToken, "this name is never closed; end it with `", size
	case content == "":
		return invalidToken, "a name cannot be empty; write it between the back quotes", size
	}
	return quotedToken, content, size
}

func scanDoubleQuoted(rest string) (tokenKind, string, int) {
	_, size, _ := unquote(rest)
	return invalidToken, "double quotes mean nothing in this SQL; write a string as 'text' and a name as `name`", size
}
