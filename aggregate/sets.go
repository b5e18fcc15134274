package aggregate

import (
	"fmt"
	"math/bits"

	"aggsvc/column"
)

// Distinct returns f over the distinct argument rows, among which NULL equals NULL.
// MIN and MAX come back as they are. An Ordered function sees each row where it first
// occurs; any other becomes Invertible.
func Distinct(f *Function) (*Function, error) {
	if len(f.Args) == 0 {
		return nil, fmt.Errorf("DISTINCT needs an argument, as in %s(DISTINCT x)", f.Name)
	}
	distinct := *f
	distinct.Name += " DISTINCT"
	switch f.New().(type) {
	case extreme:
		return f, nil
	case *counter:
		distinct.New = func() Accumulator { return &distinctCounter{multiset{skipNulls: true}} }
	default:
		distinct.New = func() Accumulator {
			if f.Ordered {
				return &firstSights{folder: newFolder(f)}
			}
			return &foldedSet{folder: newFolder(f), once: true}
		}
	}
	return &distinct, nil
}

// Retractable returns an Invertible function with the results of f: f itself if
// it is one, and otherwise one that keeps every different argument row with its count.
func Retractable(f *Function) (*Function, error) {
	if f.Ordered {
		return nil, fmt.Errorf("%s cannot read an updating input: it follows the order of events, "+
			"and a row that is replaced has no place in that order; use MIN or MAX, or aggregate in a window first", f.Name)
	}
	retractable := *f
	retractable.Name += " RETRACTABLE"
	switch probe := f.New().(type) {
	case Invertible:
		return f, nil
	case extreme:
		retractable.New = func() Accumulator { return newRetractableExtreme(f.Args[0], probe.order()) }
	default:
		retractable.New = func() Accumulator { return &foldedSet{folder: newFolder(f)} }
	}
	return &retractable, nil
}

// Collect returns every row of a group, NULLs and repeats included, as an
// ARRAY<ROW<payload>> in the order of the rows' bytes. It is Invertible.
func Collect(payload []column.Field) *Function {
	return &Function{Name: "COLLECT", Args: column.Types(payload), Result: column.ArrayOf(column.RowOf(payload...)),
		New: func() Accumulator { return &collector{} }}
}

type distinctCounter struct{ multiset }

func (c *distinctCounter) Result(group int32, out *column.Vector) error {
	out.AppendInt(int64(c.present(group)))
	return nil
}

type collector struct{ multiset }

func (c *collector) Result(group int32, out *column.Vector) error {
	ids := c.sortedIDs(group)
	var elements, size float64 // which no count can wrap
	for _, id := range ids {
		count := float64(c.elements[id].count)
		elements, size = elements+count, size+count*float64(len(c.keys.Key(id)))
	}
	if elements > maxResultElements || size > maxResultBytes {
		return appendNull(out, errResultTooLarge)
	}
	for _, id := range ids {
		for range c.elements[id].count {
			if !appendElement(c.keys.Key(id), out) {
				return abandon(out, out.Len(), column.ErrCorrupt)
			}
		}
	}
	out.EndNested()
	return nil
}

// foldedSet is any function over a multiset of its argument rows.
type foldedSet struct {
	multiset
	folder folder
	once   bool // each row counts once, whatever its count
}

// Result folds in a fixed order, so that floats round the same way whatever the
// history. It takes counts a bit at a time, highest first, so a large one costs little.
func (s *foldedSet) Result(group int32, out *column.Vector) error {
	ids := s.sortedIDs(group)
	var allBits uint64
	for _, id := range ids {
		allBits |= s.weight(id)
	}
	s.folder.begin()
	for bit := bits.Len64(allBits) - 1; bit >= 0; bit-- {
		s.folder.double()
		for _, id := range ids {
			if s.weight(id)>>bit&1 != 0 {
				s.folder.add(s.keys.Key(id), nil)
			}
		}
	}
	return s.folder.finish(out)
}

func (s *foldedSet) weight(id int32) uint64 {
	if s.once {
		return 1
	}
	return uint64(s.elements[id].count)
}

func (s *foldedSet) Size() int { return s.multiset.Size() + s.folder.inner.Size() }
