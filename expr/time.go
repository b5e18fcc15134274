package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"strings"
	"time"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

var times = []entry{
	{"CURRENT_TIMESTAMP", "CURRENT_TIMESTAMP", "The clock, as a TIMESTAMP_LTZ(3). It is read once for a batch of rows.", currentTime(instantType)},
	{"NOW", "NOW()", "`CURRENT_TIMESTAMP`.", sameAs("CURRENT_TIMESTAMP")},
	{"CURRENT_ROW_TIMESTAMP", "CURRENT_ROW_TIMESTAMP()", "`CURRENT_TIMESTAMP`.", sameAs("CURRENT_TIMESTAMP")},
	{"LOCALTIMESTAMP", "LOCALTIMESTAMP", "The local clock, as a TIMESTAMP(3).", currentTime(column.TimestampOf(3))},
	{"CURRENT_DATE", "CURRENT_DATE", "The local date.", currentTime(dateType)},
	{"CURRENT_TIME", "CURRENT_TIME", "The local time of day.", currentTime(timeType)},
	{"LOCALTIME", "LOCALTIME", "`CURRENT_TIME`.", sameAs("CURRENT_TIME")},
	{"EXTRACT", "EXTRACT(field FROM time)\nEXTRACT(field FROM interval)", "A field, as a BIGINT: a unit, or ISOYEAR, DOY, DOW, ISODOW or EPOCH (seconds).", arity(2, 2, bindExtract)},
	{"YEAR", "YEAR(time)", "The year.", extracts("YEAR")},
	{"QUARTER", "QUARTER(time)", "The quarter, from 1 to 4.", extracts("QUARTER")},
	{"MONTH", "MONTH(time)", "The month, from 1 to 12.", extracts("MONTH")},
	{"WEEK", "WEEK(time)", "The ISO week, from 1 to 53.", extracts("WEEK")},
	{"DAYOFYEAR", "DAYOFYEAR(time)", "The day, from 1 to 366.", extracts("DOY")},
	{"DAYOFMONTH", "DAYOFMONTH(time)", "The day, from 1 to 31.", extracts("DAY")},
	{"DAYOFWEEK", "DAYOFWEEK(time)", "The day, from 1 for Sunday to 7.", extracts("DOW")},
	{"HOUR", "HOUR(time)", "The hour, from 0 to 23.", extracts("HOUR")},
	{"MINUTE", "MINUTE(time)", "The minute, from 0 to 59.", extracts("MINUTE")},
	{"SECOND", "SECOND(time)", "The second, from 0 to 59.", extracts("SECOND")},
	{"TIMESTAMPADD", "TIMESTAMPADD(unit, n, time)", "The time `n` units later.", arity(3, 3, bindTimestampAdd)},
	{"TIMESTAMPDIFF", "TIMESTAMPDIFF(unit, start, end)", "The whole units from `start` to `end`, as an INT.", arity(3, 3, bindTimestampDiff)},
	{"DATE_FORMAT", "DATE_FORMAT(time, pattern)", "A date, a timestamp or the text of one, written by a pattern.", arity(2, 2, bindDateFormat)},
	{"TO_TIMESTAMP_LTZ", "TO_TIMESTAMP_LTZ(n [, precision])\nTO_TIMESTAMP_LTZ(s [, pattern [, zone]])",
		"The instant `n` seconds (precision 0), milliseconds (3, the default), microseconds (6) or nanoseconds (9) after the epoch, or read from text in `zone` (UTC). NULL if there is none.",
		Overloads(arity(1, 2, bindFromEpoch), parses(instantType), arity(3, 3, bindParseInZone))},
	{"TO_TIMESTAMP", "TO_TIMESTAMP(s [, pattern])", "Text as a TIMESTAMP(3), or NULL if it does not parse.", parses(column.TimestampOf(3))},
	{"TO_DATE", "TO_DATE(s [, pattern])", "Text as a DATE, or NULL if it does not parse.", parses(dateType)},
	{"UNIX_TIMESTAMP", "UNIX_TIMESTAMP([s [, pattern]])", "Epoch seconds, now or of a local time in text. Text that does not parse gives the least BIGINT, as in Flink.", bindUnixTimestamp},
	{"FROM_UNIXTIME", "FROM_UNIXTIME(seconds [, pattern])", "Epoch seconds as local time in text.", arity(1, 2, bindFromUnixTime)},
	{"CONVERT_TZ", "CONVERT_TZ(s, from_zone, to_zone)", "A time in text, on another zone's clock; NULL if it does not parse.", bindConvertZone},
}

const defaultPattern = "yyyy-MM-dd HH:mm:ss"

func currentTime(t column.Type) BindFunc {
	return arity(0, 0, func(b Binder, _ []*Expr) (Binding, error) {
		var zone *time.Location
		if t.Kind != column.TimestampLTZ {
			zone = b.zone()
		}
		return Binding{Type: t, Volatile: true, Zoned: zone != nil, Kernel: stateless(func(c *Call) {
			seconds, nanos := scalar.SplitTicks(c.Now(), 3)
			now, _ := fromLocalTime(&t, scalar.ToLocal(seconds, zone), nanos, nil)
			out, _ := c.startInts()
			for row := range out {
				out[row] = now
			}
		})}, nil
	})
}

var errEpochPrecision = errors.New("the precision of TO_TIMESTAMP_LTZ must be the constant 0 (seconds), 3 (milliseconds), 6 or 9")

func bindFromEpoch(b Binder, args []*Expr) (Binding, error) {
	if !passesAs(args[0].typ, doubleType) {
		return Binding{}, ErrArguments
	}
	if len(args) == 1 {
		return rewriteTo(b.Call("TO_TIMESTAMP_LTZ", args[0], Int(3)))
	}
	precision, ok := args[1].constantInt()
	if !ok || !args[1].typ.Kind.IsInteger() || precision < 0 || precision > 9 || precision%3 != 0 {
		return Binding{}, errEpochPrecision
	}
	t := column.TimestampLTZOf(max(int(precision), 3))
	ticksPerUnit, least, most := 1+999*bit(precision == 0), int64(math.MinInt64), int64(math.MaxInt64)
	if precision < 9 {
		least, most = scalar.MinSeconds*1e3*t.TicksPerMilli(), (scalar.MaxSeconds+1)*1e3*t.TicksPerMilli()-1
	}
	if !args[0].typ.Kind.InInts() {
		return Binding{Type: t, Kernel: stateless(PerRow(func(c *Call, row int) error {
			if ticks, ok := scaledWhole(c.Args[0], row, ticksPerUnit); ok && ticks >= least && ticks <= most {
				return c.putInt(ticks)
			}
			return c.putNull()
		}))}, nil
	}
	least, most = least/ticksPerUnit, most/ticksPerUnit
	return Binding{Type: t, reads: 1, Kernel: stateless(func(c *Call) {
		out, nulls := c.startInts()
		for row, n := range c.Args[0].Ints[:len(out)] {
			if out[row] = n * ticksPerUnit; n < least || n > most {
				out[row], nulls[row] = 0, true
			}
		}
	})}, nil
}

// scaledWhole multiplies a float or DECIMAL and truncates the product.
func scaledWhole(v *column.Vector, row int, by int64) (int64, bool) {
	if v.Type.Kind.IsFloat() {
		f := v.Floats[row] * float64(by)
		return int64(f), math.Abs(f) < math.MaxInt64
	}
	product, ok := scalar.Multiply(v.Decimals[row], 0, column.Int128Of(by), 0, 0)
	product, _ = scalar.Truncate(product, v.Type.Scale)
	n, fits := product.Int64()
	return n, ok && fits
}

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

func bindFromUnixTime(b Binder, args []*Expr) (Binding, error) {
	if len(args) == 1 {
		return rewriteTo(b.Call("FROM_UNIXTIME", args[0], Text(defaultPattern)))
	}
	zone := b.zone()
	return zoned(withPattern(Takes(doubleType, stringType), stringType, 1, compileTimePattern, func(c *Call, row int, pattern timePattern) error {
		seconds := c.Args[0].Floats[row]
		if seconds >= scalar.MinSeconds && seconds <= scalar.MaxSeconds {
			return c.putData(pattern.format(c.Out.Data, int64(seconds), 0, zone))
		}
		return errTimeRange
	}))(b, args)
}

// parses binds a function that reads ISO text, or text in a pattern, as type t or as NULL.
func parses(t column.Type) BindFunc {
	return Overloads(
		Takes(stringType).Returns(t, func(c *Call, row int) error {
			return c.putIntIf(parseTemporal(c.text(0, row), &t, nil))
		}),
		withPattern(Takes(stringType, stringType), t, 1, compileParsePattern, func(c *Call, row int, pattern timePattern) error {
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

func (c *Call) putIntIf(n int64, ok bool) error {
	if !ok {
		return c.putNull()
	}
	return c.putInt(n)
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
	return withPattern(Takes(stringType, stringType, stringType), instantType, 1, compileParsePattern, func(c *Call, row int, pattern timePattern) error {
		return c.putParsed(pattern, c.text(0, row), zone)
	})(b, args)
}

func bindUnixTimestamp(b Binder, args []*Expr) (Binding, error) {
	switch {
	case len(args) == 0:
		return volatile(Takes().Returns(bigintType, func(c *Call, _ int) error { return c.putInt(scalar.FloorDiv(c.Now(), 1e3)) }))(b, args)
	case len(args) == 1:
		return rewriteTo(b.Call("UNIX_TIMESTAMP", args[0], Text(defaultPattern)))
	}
	return zoned(withPattern(Takes(stringType, stringType), bigintType, 1, compileParsePattern, func(c *Call, row int, pattern timePattern) error {
		parsed, _, ok := pattern.parse(c.text(0, row))
		if !ok {
			return c.putInt(math.MinInt64)
		}
		return c.putInt(parsed.instant(b.Zone))
	}))(b, args)
}

// loadZone reads an IANA name, or an offset such as +02:00 or GMT+2.
func loadZone(name string) (*time.Location, error) {
	offset := strings.TrimPrefix(strings.TrimPrefix(name, "GMT"), "UTC")
	if hours, _, _ := strings.Cut(offset, ":"); len(hours) == len("+2") {
		offset = offset[:1] + "0" + offset[1:]
	}
	if seconds, ok := scalar.ParseOffset([]byte(offset)); ok {
		return time.FixedZone(name, int(seconds)), nil
	}
	// The machine's own zone is "Local" to package time, and "localtime" among the zone files.
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" || path.Base(name) == "localtime" {
		return nil, fmt.Errorf("unknown time zone %q; write a name such as 'Europe/Paris' or an offset such as '+02:00'", shorten(name, 80))
	}
	return zone, nil
}

// zoneCache spares reading a zone's rules for each row.
type zoneCache map[string]*time.Location

func (cache zoneCache) load(name []byte) (*time.Location, error) {
	if zone, ok := cache[string(name)]; ok {
		return zone, nil
	}
	zone, err := loadZone(string(name))
	if err == nil && len(cache) < 1000 {
		cache[string(name)] = zone
	}
	return zone, err
}

func bindConvertZone(b Binder, args []*Expr) (Binding, error) {
	for _, arg := range args[min(1, len(args)):] {
		if name, ok := arg.constantText(); ok {
			if _, err := loadZone(name); err != nil {
				return Binding{}, err
			}
		}
	}
	return Takes(stringType, stringType, stringType).runs(stringType, func() Kernel {
		zones := zoneCache{}
		return PerRow(func(c *Call, row int) error {
			from, fromErr := zones.load(c.text(1, row))
			to, toErr := zones.load(c.text(2, row))
			if err := cmp.Or(fromErr, toErr); err != nil {
				return err
			}
			ms, ok := parseTemporal(c.text(0, row), &instantType, from)
			if !ok {
				return c.putNull()
			}
			return c.putData(scalar.AppendDateTime(c.Out.Data, scalar.ToLocal(scalar.FloorDiv(ms, 1e3), to), 0, 0))
		})
	})(b, args)
}
