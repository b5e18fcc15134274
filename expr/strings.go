package expr

import (
	"bytes"
	"math"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"aggsvc/column"
)

var (
	oneText    = Takes(stringType)
	twoTexts   = Takes(stringType, stringType)
	threeTexts = Takes(stringType, stringType, stringType)
	textAndInt = Takes(stringType, bigintType)
)

var stringFunctions = []Function{
	{"||", "s || t", "The two joined.", twoTexts.Returns(stringType, concat)},
	{"CONCAT", "CONCAT(s, ...)", "The strings joined; NULL if any is NULL.", oneText.Repeating().Returns(stringType, concat)},
	{"CONCAT_WS", "CONCAT_WS(separator, s, ...)", "The strings that are not NULL, joined by the separator.",
		oneText.Repeating().runs(stringType, stateless(perRowWithNulls(concatSeparated)))},
	{"CHAR_LENGTH", "CHAR_LENGTH(s)", "The number of characters.", oneText.Returns(intType, func(c *Call, row int) error {
		return c.putInt(characters(c.text(0, row)))
	})},
	{"CHARACTER_LENGTH", "CHARACTER_LENGTH(s)", "`CHAR_LENGTH(s)`.", sameAs("CHAR_LENGTH")},
	{"UPPER", "UPPER(s)", "In upper case.", recased(cases.Upper)},
	{"LOWER", "LOWER(s)", "In lower case.", recased(cases.Lower)},
	{"INITCAP", "INITCAP(s)", "Each run of ASCII letters and digits with one capital, at its start.", oneText.Returns(stringType, capitalize)},
	{"TRIM", "TRIM([[BOTH | LEADING | TRAILING] [characters] FROM] s)", "Without the characters, by default spaces, at its ends.", arity(3, 3, bindTrim)},
	{"BTRIM", "BTRIM(s [, characters])", "Trimmed at both ends.", oneText.Optional(stringType).Returns(stringType, trimmed(bytes.Trim, 0))},
	{"LTRIM", "LTRIM(s [, characters])", "Trimmed at the start.", oneText.Optional(stringType).Returns(stringType, trimmed(bytes.TrimLeft, 0))},
	{"RTRIM", "RTRIM(s [, characters])", "Trimmed at the end.", oneText.Optional(stringType).Returns(stringType, trimmed(bytes.TrimRight, 0))},
	{"SUBSTRING", "SUBSTRING(s, start [, length])\nSUBSTRING(s FROM start [FOR length])", "A part. A negative start counts from the end; a negative length gives NULL.",
		textAndInt.Optional(bigintType).Returns(stringType, substring)},
	{"SUBSTR", "SUBSTR(s, start [, length])", "`SUBSTRING`.", sameAs("SUBSTRING")},
	{"LEFT", "LEFT(s, n)", "The first `n` characters.", textAndInt.Returns(stringType, func(c *Call, row int) error {
		return c.putText(head(c.text(0, row), c.integer(1, row)))
	})},
	{"RIGHT", "RIGHT(s, n)", "The last `n` characters.", textAndInt.Returns(stringType, func(c *Call, row int) error {
		return c.putText(tail(c.text(0, row), c.integer(1, row)))
	})},
	{"POSITION", "POSITION(part IN s [FROM start])", "Where `part` first occurs, or 0.", twoTexts.Optional(bigintType).Returns(intType, position(0, 1))},
	{"LOCATE", "LOCATE(part, s [, start])", "`POSITION`.", sameAs("POSITION")},
	{"INSTR", "INSTR(s, part)", "`POSITION(part IN s)`.", twoTexts.Returns(intType, position(1, 0))},
	{"STARTSWITH", "STARTSWITH(s, prefix)", "Whether `s` starts with the prefix.", twoTexts.Returns(boolType, func(c *Call, row int) error {
		return c.putBool(bytes.HasPrefix(c.text(0, row), c.text(1, row)))
	})},
	{"ENDSWITH", "ENDSWITH(s, suffix)", "Whether `s` ends with the suffix.", twoTexts.Returns(boolType, func(c *Call, row int) error {
		return c.putBool(bytes.HasSuffix(c.text(0, row), c.text(1, row)))
	})},
	{"REPLACE", "REPLACE(s, old, new)", "With every `old` replaced.", threeTexts.Returns(stringType, replace)},
	{"TRANSLATE", "TRANSLATE(s, from, to)", "With each character of `from` replaced by the one at its place in `to`, or dropped.", threeTexts.Returns(stringType, translate)},
	{"OVERLAY", "OVERLAY(s PLACING t FROM start [FOR length])", "With `length` characters, by default as many as `t` has, replaced by `t`.",
		Takes(stringType, stringType, bigintType).Optional(bigintType).Returns(stringType, overlay)},
	{"LPAD", "LPAD(s, length, pad)", "Padded at the start, or cut, to the length.", Takes(stringType, bigintType, stringType).Returns(stringType, padded(true))},
	{"RPAD", "RPAD(s, length, pad)", "Padded at the end, or cut, to the length.", Takes(stringType, bigintType, stringType).Returns(stringType, padded(false))},
	{"REPEAT", "REPEAT(s, n)", "`s`, `n` times over.", textAndInt.Returns(stringType, repeat)},
	{"REVERSE", "REVERSE(s)", "The characters in reverse order.", oneText.Returns(stringType, reverse)},
	{"SPLIT_INDEX", "SPLIT_INDEX(s, separator, n)", "Part `n`, counted from 0, or NULL.", Takes(stringType, stringType, bigintType).Returns(stringType, splitIndex)},
	{"SPLIT", "SPLIT(s, separator)", "The parts, as an ARRAY.", twoTexts.Returns(column.ArrayOf(stringType), split)},
	{"ASCII", "ASCII(s)", "The first byte, signed as in Java; 0 for an empty string.", oneText.Returns(intType, firstByte)},
	{"CHR", "CHR(n)", "The character whose code is `n` modulo 256; empty for a negative `n`.", Takes(bigintType).Returns(stringType, character)},
}

var space = []byte(" ")

func concat(c *Call, row int) error {
	data := c.Out.Data
	for _, arg := range c.Args {
		data = append(data, arg.Bytes(row)...)
	}
	return c.putData(data)
}

func concatSeparated(c *Call, row int) error {
	if c.Args[0].Nulls[row] {
		return c.putNull()
	}
	data, separator := c.Out.Data, []byte(nil)
	for _, arg := range c.Args[1:] {
		if !arg.Nulls[row] {
			data, separator = append(append(data, separator...), arg.Bytes(row)...), c.text(0, row)
		}
	}
	return c.putData(data)
}

func recased(newCaser func(language.Tag, ...cases.Option) cases.Caser) BindFunc {
	return oneText.runs(stringType, func() Kernel {
		var caser transform.Transformer = newCaser(language.Und)
		return PerRow(func(c *Call, row int) error {
			data, _, err := transform.Append(caser, c.Out.Data, c.text(0, row))
			if err != nil {
				return err
			}
			return c.putData(data)
		})
	})
}

func capitalize(c *Call, row int) error {
	data, inWord := c.Out.Data, false
	for _, b := range c.text(0, row) {
		if isLetter(b) {
			b = b&^0x20 | byte(0x20*bit(inWord))
		}
		data, inWord = append(data, b), isLetter(b) || b-'0' <= 9
	}
	return c.putData(data)
}

func bindTrim(b Binder, args []*Expr) (Binding, error) {
	trim, ok := map[string]func([]byte, string) []byte{"BOTH": bytes.Trim, "LEADING": bytes.TrimLeft, "TRAILING": bytes.TrimRight}[args[0].symbol()]
	if !ok {
		return Binding{}, ErrArguments
	}
	return Takes(args[0].typ, stringType, stringType).Returns(stringType, trimmed(trim, 2))(b, args)
}

// trimmed takes the characters to cut from the second argument, which TRIM has before its text.
func trimmed(trim func([]byte, string) []byte, textAt int) RowFunc {
	return func(c *Call, row int) error {
		return c.putText(trim(c.text(textAt, row), string(c.textOr(1, row, space))))
	}
}

func substring(c *Call, row int) error {
	text, start, length := c.text(0, row), c.integer(1, row), c.integerOr(2, row, math.MaxInt64)
	switch {
	case length < 0:
		return c.putNull()
	case start >= 0:
		text = after(text, start-1)
	case start < -characters(text):
		text = nil
	default:
		text = tail(text, -start)
	}
	return c.putText(head(text, length))
}

func position(partAt, textAt int) RowFunc {
	return func(c *Call, row int) error {
		text, part := c.text(textAt, row), c.text(partAt, row)
		if len(part) == 0 {
			return c.putInt(1)
		}
		skipped := len(head(text, max(c.integerOr(2, row, 1), 1)-1))
		at := bytes.Index(text[skipped:], part)
		if at < 0 {
			return c.putInt(0)
		}
		return c.putInt(characters(text[:skipped+at]) + 1)
	}
}

func replace(c *Call, row int) error {
	text, old, replacement := c.text(0, row), c.text(1, row), c.text(2, row)
	count := bytes.Count(text, old)
	if count == 0 {
		return c.putText(text)
	}
	if err := c.checkRoom(row, len(text)+count*(len(replacement)-len(old))); err != nil {
		return err
	}
	return c.putText(bytes.ReplaceAll(text, old, replacement))
}

func translate(c *Call, row int) error {
	data, from := c.Out.Data, c.text(1, row)
	for text := c.text(0, row); len(text) > 0; text = after(text, 1) {
		char := head(text, 1)
		if at := bytes.Index(from, char); at >= 0 {
			char = head(after(c.text(2, row), characters(from[:at])), 1)
		}
		data = append(data, char...)
	}
	return c.putData(data)
}

// overlay keeps Flink's edges: a start outside s changes nothing, and a length of 0 drops the rest.
func overlay(c *Call, row int) error {
	text, placed, start := c.text(0, row), c.text(1, row), c.integer(2, row)
	if start <= 0 || start > characters(text) {
		return c.putText(text)
	}
	data := append(append(c.Out.Data, head(text, start-1)...), placed...)
	if length := c.integerOr(3, row, characters(placed)); length > 0 {
		data = append(data, after(after(text, start-1), length)...)
	}
	return c.putData(data)
}

func padded(atStart bool) RowFunc {
	return func(c *Call, row int) error {
		length, pad := c.integer(1, row), c.text(2, row)
		if length < 0 || len(pad) == 0 {
			return c.putNull()
		}
		data, text := c.Out.Data, head(c.text(0, row), length)
		missing := length - characters(text)
		if missing > maxValueBytes {
			return errValueTooLarge
		}
		if !atStart {
			data, text = append(data, text...), nil
		}
		for each := max(characters(pad), 1); missing > 0; missing -= each {
			data = append(data, head(pad, missing)...)
		}
		return c.putData(append(data, text...))
	}
}

func repeat(c *Call, row int) error {
	data, text := c.Out.Data, c.text(0, row)
	size := len(text) * int(min(max(c.integer(1, row), 0), maxValueBytes+1))
	if err := c.checkRoom(row, size); err != nil {
		return err
	}
	for ; size > 0; size -= len(text) {
		data = append(data, text...)
	}
	return c.putData(data)
}

func reverse(c *Call, row int) error {
	data := c.Out.Data
	for text := c.text(0, row); len(text) > 0; {
		last := tail(text, 1)
		data, text = append(data, last...), text[:len(text)-len(last)]
	}
	return c.putData(data)
}

func splitIndex(c *Call, row int) error {
	text, separator, n := c.text(0, row), c.text(1, row), c.integer(2, row)
	if len(separator) == 0 {
		separator = space
	}
	for more := len(text) > 0; more && n >= 0; n-- {
		var part []byte
		if part, text, more = bytes.Cut(text, separator); n == 0 {
			return c.putText(part)
		}
	}
	return c.putNull()
}

func split(c *Call, row int) error {
	if text := c.text(0, row); len(text) > 0 {
		for part := range bytes.SplitSeq(text, c.text(1, row)) {
			c.Out.Children[0].AppendBytes(part)
		}
	}
	return c.putNested()
}

func firstByte(c *Call, row int) error {
	if text := c.text(0, row); len(text) > 0 {
		return c.putInt(int64(int8(text[0])))
	}
	return c.putInt(0)
}

func character(c *Call, row int) error {
	if n := c.integer(0, row); n >= 0 {
		return c.putData(utf8.AppendRune(c.Out.Data, rune(n&0xff)))
	}
	return c.putText(nil)
}
