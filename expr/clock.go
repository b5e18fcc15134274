package expr

import (
	"errors"
	"time"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

var errTimeRange = errors.New("the result is outside the years 0000 to 9999 (1678 to 2261 above precision 6); check the unit of the input")

// unit is a length of time: fixed, or in months.
type unit struct{ nanos, months int64 }

var units = map[string]unit{
	"NANOSECOND": {nanos: 1}, "MICROSECOND": {nanos: 1e3}, "MILLISECOND": {nanos: 1e6}, "SECOND": {nanos: 1e9},
	"MINUTE": {nanos: 60e9}, "HOUR": {nanos: 3600e9}, "DAY": {nanos: nanosPerDay}, "WEEK": {nanos: 7 * nanosPerDay},
	"MONTH": {months: 1}, "QUARTER": {months: 3}, "YEAR": {months: 12},
	"DECADE": {months: 120}, "CENTURY": {months: 1200}, "MILLENNIUM": {months: 12000},
}

const nanosPerDay = scalar.SecondsPerDay * 1e9

// localTime reads a DATE, TIME or timestamp as time since 1970-01-01 on the wall
// clock. A TIMESTAMP_LTZ is read on the zone's clock, or on UTC's if that is nil.
func localTime(v *column.Vector, row int, zone *time.Location) (seconds, nanos int64) {
	if v.Type.Kind == column.Date {
		return v.Ints[row] * scalar.SecondsPerDay, 0
	}
	seconds, nanos = scalar.SplitTicks(v.Ints[row], v.Type.Precision)
	if v.Type.Kind == column.TimestampLTZ {
		seconds = scalar.ToLocal(seconds, zone)
	}
	return seconds, nanos
}

// fromLocalTime is the inverse of localTime. It reports whether the type holds the time.
func fromLocalTime(t *column.Type, seconds, nanos int64, zone *time.Location) (int64, bool) {
	switch t.Kind {
	case column.Date:
		return scalar.FloorDiv(seconds, scalar.SecondsPerDay), seconds >= scalar.MinSeconds && seconds <= scalar.MaxSeconds
	case column.Time:
		return scalar.FloorMod(seconds, scalar.SecondsPerDay)*1e3 + nanos/1e6, true
	case column.TimestampLTZ:
		seconds = scalar.ToInstant(seconds, zone)
	}
	return scalar.Ticks(*t, seconds, nanos)
}

func (c *Call) putLocalTime(seconds, nanos int64, zone *time.Location) error {
	n, ok := fromLocalTime(&c.Out.Type, seconds, nanos, zone)
	if !ok {
		return errTimeRange
	}
	return c.putInt(n)
}

func splitDay(seconds int64) (days, secondOfDay int64) {
	return scalar.FloorDiv(seconds, scalar.SecondsPerDay), scalar.FloorMod(seconds, scalar.SecondsPerDay)
}
