package report

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// time leaves out today's date, and seconds that are zero.
func (w *waiting) time(millis int64) string {
	at, layout := time.UnixMilli(millis).In(w.zone), "15:04:05.999"
	if at.Second() == 0 && at.Nanosecond() == 0 {
		layout = "15:04"
	}
	if at.Format(time.DateOnly) != w.At.In(w.zone).Format(time.DateOnly) {
		layout = time.DateOnly + " " + layout
	}
	return at.Format(layout)
}

func span(d time.Duration) string {
	switch d = d.Round(time.Second); {
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%d h", d/time.Hour)
}

// toRead words a lag.
func toRead(place string, lag int64) string {
	if lag == 1 {
		return place + ", which has 1 record to read"
	}
	return fmt.Sprintf("%s, which has %s records to read", place, humanize.Comma(lag))
}
