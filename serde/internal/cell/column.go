// Package cell stores one decoded value in a column, by rules that every format shares.
//
// Invariants, guarded by the tests of package serde:
//  1. A value is stored exactly, or rounded as documented, or refused with its
//     column, the cause and the remedy (TestJSONValues).
//  2. A STRING holds only UTF-8 (FuzzJSON, FuzzAvro).
//  3. A row stops growing at MaxRowBytes (TestLimits).
package cell

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"aggsvc/column"
	"aggsvc/internal/scalar"
	"aggsvc/internal/suggest"
)

// maxNamesKept bounds what is remembered of records that use data as field names.
const maxNamesKept = 1024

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

func (c *Column) storedAsIs() (least, most int64) {
	switch c.Type.Kind {
	case column.Boolean:
		return 0, 1
	case column.TinyInt:
		return math.MinInt8, math.MaxInt8
	case column.SmallInt:
		return math.MinInt16, math.MaxInt16
	case column.Int, column.IntervalMonth:
		return math.MinInt32, math.MaxInt32
	case column.BigInt:
		return math.MinInt64, math.MaxInt64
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

// Saw notes that a record had a field of this name in this ROW.
func (c *Column) Saw(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	if len(c.seen) < maxNamesKept || c.Child(name) >= 0 {
		c.seen[name] = true
	}
}

// Absent is a declared field that has not been seen.
type Absent struct {
	*Column
	Hint string // names the nearest undeclared field that has been
}

// Unseen returns the declared fields that no record has had. It is silent
// about the fields of a ROW that has not itself been seen.
func (c *Column) Unseen() (absent []Absent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, child := range c.Children {
		if c.seen != nil && !c.seen[child.Name] {
			others := slices.DeleteFunc(slices.Collect(maps.Keys(c.seen)), func(name string) bool { return c.Child(name) >= 0 })
			absent = append(absent, Absent{child, suggest.Hint(child.Name, others)})
		}
		absent = append(absent, child.Unseen()...)
	}
	return absent
}
