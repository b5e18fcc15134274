package avrofmt

import (
	"slices"

	"aggsvc/column"
	"aggsvc/serde/internal/cell"
)

// Plan reads the records of one writer schema into columns. It never changes.
type Plan struct {
	root step
	// Incomplete says that the writer schema lacks a column.
	Incomplete bool
}

// step reads one value of the writer's.
type step struct {
	base   avroType
	schema *Schema
	column *cell.Column // nil: skip the value
	// An int or long from least to most is stored as it is.
	least, most int64
	position    int    // of the column in its ROW
	depth       int    // containers around the value
	steps       []step // a record's fields, a union's branches, or the item of an array or map
	absent      []absent
	refusal     error // of a union's branch that the column cannot hold
}

// absent is a field of a ROW that the writer's record lacks.
type absent struct {
	position int
	value    *column.Vector // one row: the default, or NULL
	size     int
}

// Resolve plans how to read the writer's records. Columns that the writer lacks
// take their aliases and defaults from the reader schema, which may be nil.
func Resolve(writer, reader *Schema, record *cell.Column) (*Plan, error) {
	name := "value"
	if len(record.Children) == 1 {
		name = record.Children[0].Name
	}
	p := newPlanner()
	root, err := p.resolve(writer.asRecord(name), reader, record, 0)
	return &Plan{root, p.incomplete}, err
}

// planner makes each step once. Where the records of a union hold unions of
// records, the ways to a column multiply with its depth.
type planner struct {
	planned    map[pairing]outcome
	incomplete bool
}

type pairing struct {
	writer, reader *Schema
	column         *cell.Column
}

type outcome struct {
	step step
	err  error
}

func newPlanner() *planner { return &planner{planned: map[pairing]outcome{}} }

func (p *planner) resolve(writer, reader *Schema, c *cell.Column, depth int) (step, error) {
	o, ok := p.planned[pairing{writer, reader, c}]
	if !ok {
		o.step, o.err = p.newStep(writer, reader, c, depth)
		p.planned[pairing{writer, reader, c}] = o
	}
	return o.step, o.err
}

func (p *planner) newStep(writer, reader *Schema, c *cell.Column, depth int) (s step, err error) {
	s = step{base: writer.base, schema: writer, column: c, depth: depth}
	s.least, s.most = storedAsIs(writer, c)
	switch {
	case writer.base == unionType:
		err = p.resolveUnion(&s, reader)
	case !c.Accepts(writer.kind()) && !wantsBase(writer, c):
		err = c.Mismatch(writer.String(), writer.sqlType())
	case writer.base == recordType:
		err = p.resolveRecord(&s, reader)
	case writer.items != nil:
		s.steps = make([]step, 1)
		s.steps[0], err = p.resolve(writer.items, reader.itemsOf(writer.base), c.Children[len(c.Children)-1], depth+1)
	}
	return s, err
}

// wantsBase reports whether the column asks for what underlies a logical type, such as a timestamp's number.
func wantsBase(writer *Schema, c *cell.Column) bool {
	base := baseKinds[writer.base]
	return base.IsInteger() && c.Type.Kind.IsInteger() || base == column.Bytes && c.Type.Kind == column.Bytes
}

func storedAsIs(writer *Schema, c *cell.Column) (least, most int64) {
	switch kind := writer.kind(); {
	case kind.IsInteger() || wantsBase(writer, c) || kind == column.Date:
		return c.Least, c.Most
	case kind.IsTimestamp():
		return c.TicksAsIs(writer.perSecond, kind == column.TimestampLTZ)
	}
	return 1, 0
}

// resolveUnion fails only when the column can hold no branch but null. Any other misfit fails the records that take it.
func (p *planner) resolveUnion(s *step, reader *Schema) (refusal error) {
	fits := false
	for _, writer := range s.schema.branches {
		branch, err := p.resolve(writer, reader, s.column, s.depth)
		if err != nil {
			branch, refusal = step{base: nullType, column: s.column, refusal: err}, err
		}
		fits = fits || branch.base != nullType
		s.steps = append(s.steps, branch)
	}
	if fits {
		return nil
	}
	return refusal
}

func (p *planner) resolveRecord(s *step, reader *Schema) (err error) {
	writer := s.schema
	for _, f := range writer.fields {
		s.steps = append(s.steps, step{schema: f.schema, depth: s.depth + 1})
		s.column.Saw(f.name)
	}
	for position, c := range s.column.Children {
		wanted := reader.field(c.Name)
		at := writer.match(c.Name, wanted.aliases)
		if at >= 0 || wanted.schema != nil {
			s.column.Saw(c.Name)
		}
		if at < 0 {
			p.incomplete = true
			if err = s.addAbsent(position, wanted); err != nil {
				return err
			}
			continue
		}
		if other := s.steps[at].column; other != nil {
			return c.Errorf("it is the schema's field %s by an alias, and so is column %s; declare only one", writer.fields[at].name, other.Path)
		}
		if s.steps[at], err = p.resolve(writer.fields[at].schema, wanted.schema, c, s.depth+1); err != nil {
			return err
		}
		s.steps[at].position = position
	}
	return nil
}

// match finds a record's field by its name, or else by an alias on either side.
func (s *Schema) match(name string, aliases []string) int {
	if at := slices.IndexFunc(s.fields, func(f field) bool { return f.name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(s.fields, func(f field) bool {
		return slices.Contains(aliases, f.name) || slices.Contains(f.aliases, name)
	})
}

// field returns a field of any record among the alternatives of a reader schema, or the zero field.
func (s *Schema) field(name string) field {
	if s != nil {
		for _, record := range s.alternatives() {
			if at := record.match(name, nil); at >= 0 {
				return record.fields[at]
			}
		}
	}
	return field{}
}

// itemsOf returns the items of the array or map among the alternatives of a reader schema, or nil.
func (s *Schema) itemsOf(base avroType) *Schema {
	if s != nil {
		for _, container := range s.alternatives() {
			if container.base == base {
				return container.items
			}
		}
	}
	return nil
}

func (s *step) addAbsent(position int, wanted field) error {
	c := s.column.Children[position]
	value := column.NewVector(c.Type)
	if data, ok := encodeDefault(wanted); !ok {
		value.AppendNull()
	} else if err := decodeDefault(wanted.schema, c, data, value); err != nil {
		return err
	}
	s.absent = append(s.absent, absent{position, value, len(value.AppendValue(nil, 0))})
	return nil
}

func decodeDefault(schema *Schema, c *cell.Column, data []byte, into *column.Vector) error {
	s, err := newPlanner().resolve(schema, nil, c, 0)
	if err != nil {
		return err
	}
	d := Decoder{data: data}
	d.read(&s, into, 0)
	return d.err
}
