package expr

import (
	"time"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

var times = []Function{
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
