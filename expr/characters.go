package expr

import (
	"bytes"
	"unicode/utf8"
)

func characters(text []byte) (n int64) {
	for _, b := range text {
		n += bit(utf8.RuneStart(b))
	}
	return n
}

// head returns the first n characters.
func head(text []byte, n int64) []byte {
	for i, b := range text {
		if utf8.RuneStart(b) {
			if n <= 0 {
				return text[:i]
			}
			n--
		}
	}
	return text
}

// tail returns the last n characters.
func tail(text []byte, n int64) []byte {
	at := len(text)
	for at > 0 && n > 0 {
		at--
		n -= bit(utf8.RuneStart(text[at]))
	}
	return text[at:]
}

// after returns what follows the first n characters.
func after(text []byte, n int64) []byte { return text[len(head(text, n)):] }

func appendValidUTF8(dst, text []byte) []byte {
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	return append(dst, text...)
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
