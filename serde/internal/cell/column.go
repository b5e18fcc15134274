// Package cell stores one decoded value in a column, by rules that every format shares.
//
// Invariants, of which the first three are tested through package serde:
//  1. A value is stored exactly, or rounded as documented, or refused with its
//     column, the cause and the remedy (TestJSONValues).
//  2. A STRING holds only UTF-8 (FuzzJSON, FuzzAvro).
//  3. A row stops growing at MaxRowBytes (TestLimits).
//  4. A recent epoch number in another unit than its column's is refused
//     (TestEpochNumberInAnotherUnitIsRefused).
package cell

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"aggsvc/column"
	"aggsvc/internal/scalar"
)

// Column is a column, or a part of a nested one, as a place to put values.
// All the decoders of one reader share it.
type Column struct {
	Name     string // within its parent
	Path     string // from the record
	Type     column.Type
	Children []*Column
	// Whole numbers from Least to Most are stored as they are, in Vector.Ints.
	Least, Most int64

	zone  *time.Location
	width int // bytes in the vectors for each row, apart from text and elements

	mu   sync.Mutex
	seen map[string]bool // of a ROW: the field names that records have had
}

// NewRecord returns the ROW that holds a record's columns. A nil zone is UTC.
func NewRecord(fields []column.Field, zone *time.Location) (*Column, error) {
	if zone.String() == "UTC" {
		zone = time.UTC
	}
	return newColumn("", "", column.RowOf(fields...), zone)
}

func newColumn(name, path string, t column.Type, zone *time.Location) (*Column, error) {
	c := &Column{Name: name, Path: path, Type: t, zone: zone, width: widthOf(t)}
	c.Least, c.Most = c.storedAsIs()
	if t.Kind == column.Map && t.Fields[0].Type.Kind.IsNested() {
		return nil, c.Errorf("a MAP's keys cannot be of type %s; declare them as STRING", t.Fields[0].Type)
	}
	for _, field := range t.Fields {
		child, err := newColumn(field.Name, Join(path, field.Name), field.Type, zone)
		if err != nil {
			return nil, err
		}
		c.Children = append(c.Children, child)
	}
	return c, nil
}

// Join returns the path of a field within a column.
func Join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func widthOf(t column.Type) int {
	switch t.Kind {
	case column.Decimal:
		return 17
	case column.String, column.Bytes, column.Array, column.Map:
		return 5
	case column.Row:
		width := 1
		for _, field := range t.Fields {
			width += widthOf(field.Type)
		}
		return width
	}
	return 9
}

// storedAsIs returns an empty range where every number needs converting.
func (c *Column) storedAsIs() (least, most int64) {
	switch c.Type.Kind {
	case column.Boolean:
		return 0, 1
	case column.TinyInt, column.SmallInt, column.Int, column.BigInt, column.IntervalMonth:
		return c.Type.Kind.IntegerRange()
	case column.Date:
		return scalar.MinDays, scalar.MaxDays
	case column.Time:
		return 0, scalar.MillisPerDay - 1
	case column.Timestamp, column.TimestampLTZ:
		perSecond := epochUnit(c.Type)
		if least, most = c.TicksAsIs(perSecond, true); least <= most {
			return recentEnd * (perSecond / 1e3), most // a lesser number may be in a coarser unit
		}
	}
	return 1, 0
}

// TicksAsIs returns the range in which a time, counted in the given unit, is already what the column stores.
func (c *Column) TicksAsIs(perSecond int64, instant bool) (least, most int64) {
	t := c.Type
	sameClock := c.zone == time.UTC || instant == (t.Kind == column.TimestampLTZ)
	switch {
	case !t.Kind.IsTimestamp() || !sameClock || t.Precision%3 != 0 || t.Precision == 0 || perSecond != epochUnit(t):
		return 1, 0
	case t.Precision == 9:
		return -9e18, 9e18
	}
	return scalar.MinSeconds * perSecond, scalar.MaxSeconds * perSecond
}

// Errorf returns an error that starts by naming the column.
func (c *Column) Errorf(format string, args ...any) error {
	if c.Path == "" {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("column %s: %w", c.Path, fmt.Errorf(format, args...))
}

// Quote shows the start of a value in a message.
func Quote(value []byte) string {
	const shown = 40
	if len(value) > shown {
		return fmt.Sprintf("%q...", value[:shown])
	}
	return fmt.Sprintf("%q", value)
}

// Child returns the position of a ROW's field, or -1.
func (c *Column) Child(name string) int {
	return slices.IndexFunc(c.Children, func(child *Column) bool { return child.Name == name })
}
