package topology

import (
	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/windows"
)

// windowFields are the columns that say which window a row is in.
func windowFields(time *expr.Expr) []column.Field {
	return []column.Field{
		{Name: "window_start", Type: column.TimestampOf(3)},
		{Name: "window_end", Type: column.TimestampOf(3)},
		{Name: "window_time", Type: column.Type{Kind: time.Type().Kind, Precision: 3}},
	}
}

// bounds are the values of windowFields.
type bounds struct{ start, end, time int64 }

func (b bounds) appendTo(vectors []*column.Vector) {
	vectors[0].AppendInt(b.start)
	vectors[1].AppendInt(b.end)
	vectors[2].AppendInt(b.time)
}

// calendar is an assigner on a zone's clock.
type calendar struct {
	windows.Assigner
	zone *windows.Zone
}

func (c calendar) bounds(end int64) bounds {
	return bounds{c.WindowStart(end), end, c.closesAt(end)}
}

// closesAt returns the watermark that closes the window with that end.
func (c calendar) closesAt(end int64) int64 { return c.zone.LastInstant(end - 1) }

// firstOpen returns the end of the first window that a watermark leaves open.
func (c calendar) firstOpen(watermark int64) int64 {
	if watermark == windows.Never || watermark == windows.Forever {
		return watermark
	}
	return c.NextWindow(c.zone.ClosedThrough(watermark) + 1)
}
