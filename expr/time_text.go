package expr

import (
	"errors"
	"time"

	"aggsvc/column"
)

const defaultPattern = "yyyy-MM-dd HH:mm:ss"

func bindDateFormat(b Binder, args []*Expr) (Binding, error) {
	t := args[0].typ
	if t.Kind == column.String {
		parsed, err := b.TryCast(args[0], column.TimestampOf(6))
		if err != nil {
			return Binding{}, err
		}
		return rewriteTo(b.Call("DATE_FORMAT", parsed, args[1]))
	}
	if !hasDate(t.Kind) && t.Kind != column.Null {
		return Binding{}, ErrArguments
	}
	zone := time.UTC
	if t.Kind == column.TimestampLTZ {
		zone = b.zone()
	}
	binding, err := withPattern(Takes(t, stringType), stringType, 1, compileTimePattern, func(c *Call, row int, pattern timePattern) error {
		seconds, nanos := localTime(c.Args[0], row, nil)
		return c.putData(pattern.format(c.Out.Data, seconds, nanos, zone))
	})(b, args)
	binding.Zoned = t.Kind == column.TimestampLTZ
	return binding, err
}

// parses binds a function that reads ISO text, or text in a pattern, as type t or as NULL.
func parses(t column.Type) BindFunc {
	return Overloads(
		oneText.Returns(t, func(c *Call, row int) error {
			return c.putIntIf(parseTemporal(c.text(0, row), &t, nil))
		}),
		withPattern(twoTexts, t, 1, compileParsePattern, func(c *Call, row int, pattern timePattern) error {
			return c.putParsed(pattern, c.text(0, row), nil)
		}))
}

// putParsed reads text by a pattern. An offset in the text counts only for an instant.
func (c *Call) putParsed(pattern timePattern, text []byte, zone *time.Location) error {
	parsed, rest, ok := pattern.parse(text)
	seconds := parsed.seconds
	if c.Out.Type.Kind == column.TimestampLTZ {
		seconds = parsed.instant(zone)
	}
	n, fits := fromLocalTime(&c.Out.Type, seconds, parsed.nanos, nil)
	if !ok || len(rest) > 0 && c.Out.Type.Kind != column.Date {
		// Flink falls back on the ISO form, which reads a fraction that the pattern leaves out.
		return c.putIntIf(parseTemporal(text, &c.Out.Type, zone))
	}
	return c.putIntIf(n, fits)
}

func bindParseInZone(b Binder, args []*Expr) (Binding, error) {
	name, ok := args[2].constantText()
	if !ok {
		return Binding{}, errors.New("the zone of TO_TIMESTAMP_LTZ must be a constant, such as 'Europe/Paris'; CONVERT_TZ takes a zone from a column")
	}
	zone, err := loadZone(name)
	if err != nil {
		return Binding{}, err
	}
	return withPattern(threeTexts, instantType, 1, compileParsePattern, func(c *Call, row int, pattern timePattern) error {
		return c.putParsed(pattern, c.text(0, row), zone)
	})(b, args)
}
