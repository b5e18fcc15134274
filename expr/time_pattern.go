package expr

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aggsvc/internal/scalar"
)

// timePattern is a compiled pattern of Java's DateTimeFormatter, in English.
type timePattern []patternPart

// patternPart is a run of one pattern letter, or one byte of literal text when letter is 0.
type patternPart struct {
	letter byte
	count  int
	text   byte
}

const (
	parsedLetters    = "yuMLdEaHhmsSXxZ"
	formattedLetters = parsedLetters + "YwQDkKzV"
)

func compileTimePattern(source string) (timePattern, error) {
	return compileLetters(source, formattedLetters)
}

func compileParsePattern(source string) (timePattern, error) {
	return compileLetters(source, parsedLetters)
}

func compileLetters(source, letters string) (timePattern, error) {
	var pattern timePattern
	quoted := false
	for rest := source; rest != ""; {
		c, length := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			pattern, length = append(pattern, patternPart{text: c}), 2
		case c == '\'':
			quoted = !quoted
		case c == '%' && !quoted && len(rest) > 1 && isLetter(rest[1]):
			return nil, fmt.Errorf("the time pattern %q is in the style of strftime; write it as Java does, such as %q", shorten(source, 80), defaultPattern)
		case quoted || !isLetter(c):
			pattern = append(pattern, patternPart{text: c})
		case strings.IndexByte(letters, c) < 0:
			return nil, fmt.Errorf("the time pattern %q has the letter %c; use the letters %s, and put other text in single quotes", shorten(source, 80), c, letters)
		default:
			length = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			pattern = append(pattern, patternPart{letter: c, count: length})
		}
		rest = rest[length:]
	}
	if quoted {
		return nil, fmt.Errorf("the time pattern %q has an unclosed quote; close it, or double it to print one", shorten(source, 80))
	}
	return pattern, nil
}

// format appends an instant as the zone's clock shows it.
func (p timePattern) format(dst []byte, instant, nanos int64, zone *time.Location) []byte {
	local := scalar.ToLocal(instant, zone)
	days, clock := splitDay(local)
	year, month, day := scalar.CivilFromDays(days)
	hour := int(clock / 3600)
	for i := range p {
		part := &p[i]
		var n int
		switch part.letter {
		case 0:
			dst = append(dst, part.text)
			continue
		case 'y', 'u':
			n = part.yearDigits(year)
		case 'M', 'L':
			if n = month; part.count > 2 {
				dst = part.appendName(dst, time.Month(month).String())
				continue
			}
		case 'd':
			n = day
		case 'H':
			n = hour
		case 'h':
			n = (hour+11)%12 + 1
		case 'k':
			n = (hour+23)%24 + 1
		case 'K':
			n = hour % 12
		case 'm':
			n = int(clock / 60 % 60)
		case 's':
			n = int(clock % 60)
		case 'S':
			dst = appendNumber(dst, int(nanos), 9)[:len(dst)+min(part.count, 9)]
			continue
		default:
			dst = part.appendRare(dst, time.Unix(instant, 0).In(zone))
			continue
		}
		dst = appendNumber(dst, n, part.count)
	}
	return dst
}

// appendRare writes the letters that need more than the date and the time of day.
func (part *patternPart) appendRare(dst []byte, t time.Time) []byte {
	// In English, week 1 is the week from Sunday that holds January 1.
	saturday := time.Date(t.Year(), t.Month(), t.Day()+int(time.Saturday-t.Weekday()), 0, 0, 0, 0, time.UTC)
	switch part.letter {
	case 'Y':
		return appendNumber(dst, part.yearDigits(saturday.Year()), part.count)
	case 'w':
		return appendNumber(dst, (saturday.YearDay()+6)/7, part.count)
	case 'Q':
		if part.count > 2 {
			return appendNumber(append(dst, 'Q'), int(t.Month()+2)/3, 1)
		}
		return appendNumber(dst, int(t.Month()+2)/3, part.count)
	case 'D':
		return appendNumber(dst, t.YearDay(), part.count)
	case 'E':
		return part.appendName(dst, t.Weekday().String())
	case 'a':
		return t.AppendFormat(dst, "PM")
	case 'z':
		return t.AppendFormat(dst, "MST")
	case 'V':
		return append(dst, t.Location().String()...)
	case 'Z':
		return t.AppendFormat(dst, [...]string{"-0700", "Z07:00"}[bit(part.count > 3)])
	}
	layouts := [...]string{"Z07", "Z0700", "Z07:00"}
	if part.letter == 'x' {
		layouts = [...]string{"-07", "-0700", "-07:00"}
	}
	if _, offset := t.Zone(); part.count == 1 && offset%3600 != 0 {
		return t.AppendFormat(dst, layouts[1])
	}
	return t.AppendFormat(dst, layouts[min(part.count, 3)-1])
}

func (part *patternPart) yearDigits(year int) int {
	if part.count == 2 {
		return year % 100
	}
	return year
}

func (part *patternPart) appendName(dst []byte, name string) []byte {
	switch {
	case part.count < 4:
		name = name[:3]
	case part.count > 4:
		name = name[:1]
	}
	return append(dst, name...)
}

// appendNumber appends n with zeros before it, up to the width.
func appendNumber(dst []byte, n, width int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	start := len(dst)
	for rest := uint32(n); rest > 0 || width > 0; rest, width = rest/10, width-1 {
		dst = append(dst, '0'+byte(rest%10))
	}
	slices.Reverse(dst[start:])
	return dst
}
