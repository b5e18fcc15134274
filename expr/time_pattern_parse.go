package expr

import (
	"bytes"
	"strings"
	"time"

	"aggsvc/internal/scalar"
)

// parsedTime is a local time, and the offset that its text gave, if any.
type parsedTime struct {
	seconds, nanos, offset int64
	hasOffset              bool
}

func (p parsedTime) instant(zone *time.Location) int64 {
	if p.hasOffset {
		return p.seconds - p.offset
	}
	return scalar.ToInstant(p.seconds, zone)
}

// timeParser reads the parts of a pattern off the front of text.
type timeParser struct {
	parsedTime
	rest                                   []byte
	failed                                 bool
	year, month, day, hour, minute, second int
	halfDayClock, afternoon                bool
}

// parse reads a time from the start of text, and returns the text after it.
func (p timePattern) parse(text []byte) (parsed parsedTime, rest []byte, ok bool) {
	r := timeParser{rest: text, year: 1970, month: 1, day: 1}
	for i := 0; i < len(p) && !r.failed; i++ {
		r.read(&p[i], i+1 < len(p) && p[i+1].isNumber())
	}
	if r.halfDayClock {
		r.failed = r.failed || r.hour > 12
		r.hour = r.hour%12 + 12*int(bit(r.afternoon))
	}
	if r.failed || r.year > 9999 || r.month < 1 || r.month > 12 || r.day < 1 || r.day > scalar.DaysInMonth(r.year, r.month) ||
		r.hour > 23 || r.minute > 59 || r.second > 59 {
		return parsedTime{}, nil, false
	}
	r.seconds = scalar.DaysFromCivil(r.year, r.month, r.day)*scalar.SecondsPerDay + int64(r.hour*3600+r.minute*60+r.second)
	return r.parsedTime, r.rest, true
}

func (part *patternPart) isNumber() bool {
	return strings.IndexByte("yudHhmsS", part.letter) >= 0 || (part.letter == 'M' || part.letter == 'L') && part.count < 3
}

var (
	monthNames   = strings.Fields("January February March April May June July August September October November December")
	weekdayNames = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
	halfDayNames = []string{"AM", "PM"}
)

// read takes one part. A number that runs into the next has only as many digits as its letters.
func (r *timeParser) read(part *patternPart, adjacent bool) {
	width, before := 9, len(r.rest)
	if adjacent {
		width = min(part.count, width)
	}
	switch part.letter {
	case 0:
		var found bool
		r.rest, found = bytes.CutPrefix(r.rest, []byte{part.text})
		r.failed = !found
	case 'y', 'u':
		if r.year = r.number(width); part.count == 2 && before-len(r.rest) == 2 {
			r.year += 2000
		}
	case 'M', 'L':
		if part.isNumber() {
			r.month = r.number(width)
		} else {
			r.month = r.name(monthNames) + 1
		}
	case 'd':
		r.day = r.number(width)
	case 'H', 'h':
		r.hour, r.halfDayClock = r.number(width), part.letter == 'h'
	case 'm':
		r.minute = r.number(width)
	case 's':
		r.second = r.number(width)
	case 'S':
		r.nanos = int64(r.number(width))
		r.nanos *= int64(scalar.PowerOfTen(9 - before + len(r.rest)).Lo)
	case 'E':
		r.name(weekdayNames)
	case 'a':
		r.afternoon = r.name(halfDayNames) == 1
	default:
		r.readOffset()
	}
}

func (r *timeParser) number(width int) (n int) {
	length := 0
	for ; length < min(width, len(r.rest)) && r.rest[length]-'0' <= 9; length++ {
		n = n*10 + int(r.rest[length]-'0')
	}
	r.rest, r.failed = r.rest[length:], length == 0
	return n
}

// name reads one of the names, whole or by its first three letters, and returns its index.
func (r *timeParser) name(names []string) int {
	for i, name := range names {
		for _, form := range [...]string{name, name[:min(3, len(name))]} {
			if len(r.rest) >= len(form) && bytes.EqualFold(r.rest[:len(form)], []byte(form)) {
				r.rest = r.rest[len(form):]
				return i
			}
		}
	}
	r.failed = true
	return 0
}

func (r *timeParser) readOffset() {
	for length := min(len("+02:00"), len(r.rest)); length > 0; length-- {
		if r.offset, r.hasOffset = scalar.ParseOffset(r.rest[:length]); r.hasOffset {
			r.rest = r.rest[length:]
			return
		}
	}
	r.failed = true
}
