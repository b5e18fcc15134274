package cell

import (
	"maps"
	"slices"

	"aggsvc/internal/suggest"
)

// maxNamesKept bounds what is remembered of records that use data as field names.
const maxNamesKept = 1024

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
