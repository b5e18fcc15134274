package expr

import (
	"bytes"
	"time"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// temporalReader casts to a DATE, TIME or timestamp. It is nil when SQL has no such cast.
func temporalReader(from, to column.Type, zone *time.Location) reader[int64] {
	switch {
	case from.Kind == column.String:
		return func(in *column.Vector, row int) (int64, bool) { return parseTemporal(in.Bytes(row), &to, zone) }
	case !isTemporal(from.Kind), !from.Kind.IsTimestamp() && !to.Kind.IsTimestamp():
		return nil
	case from.Kind == to.Kind:
		zone = nil // a trip through local time would lose the repeated hour
	}
	return func(in *column.Vector, row int) (int64, bool) {
		seconds, nanos := localTime(in, row, zone)
		return fromLocalTime(&to, seconds, nanos, zone)
	}
}

// parseTemporal reads ISO text as type t. Text with an offset is an instant,
// whatever the zone, and as a TIMESTAMP it is that instant in UTC.
func parseTemporal(text []byte, t *column.Type, zone *time.Location) (int64, bool) {
	text = bytes.TrimSpace(text)
	if t.Kind == column.Time {
		return scalar.ParseTime(text)
	}
	if end := bytes.IndexAny(text, " T"); end > 0 && t.Kind == column.Date {
		text = text[:end]
	}
	seconds, nanos, hasOffset, ok := scalar.ParseTimestamp(text)
	if !ok {
		seconds, nanos, ok = parseUnpadded(text)
	}
	if hasOffset {
		zone = nil
	}
	n, fits := fromLocalTime(t, seconds, nanos, zone)
	return n, ok && fits
}

// parseUnpadded reads times such as 2024-3-9 7:05:00, which Flink's casts accept.
func parseUnpadded(text []byte) (seconds, nanos int64, ok bool) {
	layout := "2006-1-2"
	if bytes.IndexByte(text, ' ') >= 0 {
		layout = "2006-1-2 15:4:5"
	}
	t, err := time.Parse(layout, string(text))
	return t.Unix(), int64(t.Nanosecond()), err == nil
}

func temporalForm(t column.Type) string {
	switch {
	case t.Kind == column.Date:
		return "a date such as 2024-03-09"
	case t.Kind == column.Time:
		return "a time such as 17:05:00"
	case t.Precision > 6:
		return "a time such as 2024-03-09 17:05:00.250, in the years 1678 to 2261"
	}
	return "a time such as 2024-03-09 17:05:00.250"
}
