package protofmt

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"aggsvc/column"
	"aggsvc/serde/internal/cell"
)

// denseNumbers is how many field numbers are looked up by index.
const denseNumbers = 128

// Plan reads one kind of message into columns. It never changes.
type Plan struct {
	root  *message
	slots int
	// Incomplete says that the writer's message lacks a column.
	Incomplete bool
}

// message reads a message into vectors, a field for each.
type message struct {
	fields []*field // nil where the schema has none
	dense  [denseNumbers]*field
	sparse map[uint64]*field
}

// field reads one field of a message.
type field struct {
	value
	number   uint64
	position int
	slot     int          // in which a decoder keeps it until its message ends
	list     *cell.Column // the ARRAY or MAP of a repeated field
	nullable bool
	simple   bool  // neither repeated nor in a oneof
	rivals   []int // slots of the other members of its oneof, which it clears
	// An unused member of a oneof has no column, and only clears its rivals.
	unused bool
}

// value converts one value of a field.
type value struct {
	kind      protoreflect.Kind
	wire      protowire.Type
	column    *cell.Column
	symbols   map[int32][]byte // of an enum that is read by name
	message   *message         // of a ROW, a wrapper or a map's entry
	wellKnown *wellKnown
	absent    wireValue // an enum's default
}

func (m *message) field(number uint64) *field {
	if number < denseNumbers {
		return m.dense[number]
	}
	return m.sparse[number]
}

func (m *message) add(f *field) {
	if f.number < denseNumbers {
		m.dense[f.number] = f
	} else {
		m.sparse[f.number] = f
	}
}

// Resolve plans how to read the writer's messages. A column that the writer lacks
// takes its number and type from the reader's message, which may be nil.
func Resolve(writer, reader Message, record *cell.Column) (plan *Plan, err error) {
	plan = &Plan{}
	plan.root, err = plan.row(writer, reader, record)
	return plan, err
}

func (p *Plan) row(writer, reader Message, row *cell.Column) (*message, error) {
	for i := range writer.Fields().Len() {
		row.Saw(string(writer.Fields().Get(i).Name()))
	}
	written, wanted := make([]protoreflect.FieldDescriptor, len(row.Children)), make([]protoreflect.FieldDescriptor, len(row.Children))
	for i, c := range row.Children {
		written[i], wanted[i] = named(writer, c.Name), named(reader, c.Name)
		if written[i] == nil {
			written[i], p.Incomplete = wanted[i], true
		}
		if written[i] != nil {
			row.Saw(c.Name)
		}
	}
	return p.message(written, wanted, row.Children)
}

// named finds a field by its own name or its JSON name.
func named(m Message, name string) protoreflect.FieldDescriptor {
	if m == nil {
		return nil
	}
	if field := m.Fields().ByName(protoreflect.Name(name)); field != nil {
		return field
	}
	return m.Fields().ByJSONName(name)
}

// message reads each written field into the column at its position.
func (p *Plan) message(written, wanted []protoreflect.FieldDescriptor, columns []*cell.Column) (*message, error) {
	m := &message{fields: make([]*field, len(columns)), sparse: map[uint64]*field{}}
	for i, descriptor := range written {
		if descriptor == nil {
			continue
		}
		f, err := p.field(descriptor, wanted[i], columns[i])
		if err != nil {
			return nil, err
		}
		if m.field(f.number) != nil {
			return nil, columns[i].Errorf("it is the schema's field %d, and so is another column; declare only one", f.number)
		}
		f.position, m.fields[i] = i, f
		m.add(f)
	}
	for i, descriptor := range written {
		if descriptor != nil && descriptor.ContainingOneof() != nil {
			m.addRivals(m.fields[i], descriptor.ContainingOneof().Fields())
		}
	}
	return m, nil
}

func (m *message) addRivals(f *field, members protoreflect.FieldDescriptors) {
	for i := range members.Len() {
		number := uint64(members.Get(i).Number())
		if m.field(number) == nil {
			m.add(&field{number: number, unused: true, value: value{wire: scalarTypes[members.Get(i).Kind()].wire}})
		}
		if rival := m.field(number); rival != f {
			rival.rivals, rival.simple = append(rival.rivals, f.slot), false
		}
	}
}

func (p *Plan) field(written, wanted protoreflect.FieldDescriptor, c *cell.Column) (f *field, err error) {
	f = &field{number: uint64(written.Number()), slot: p.slots, nullable: written.HasPresence()}
	f.simple = written.Cardinality() != protoreflect.Repeated
	p.slots++
	var reader Message
	if wanted != nil {
		reader = wanted.Message()
	}
	switch {
	case written.IsMap() && c.Type.Kind == column.Map:
		f.list = c
		f.value, err = p.entry(written, reader, c)
	case written.IsList() && c.Type.Kind == column.Array:
		f.list = c
		f.value, err = p.value(written, reader, c.Children[0])
	case written.IsMap() || written.IsList():
		err = c.Mismatch("repeated", fieldType(written, &cell.Inference{}))
	default:
		f.value, err = p.value(written, reader, c)
	}
	return f, err
}

// entry reads a map's entry as a message whose fields are the key and the value.
func (p *Plan) entry(written protoreflect.FieldDescriptor, reader Message, c *cell.Column) (v value, err error) {
	v = value{kind: protoreflect.MessageKind, wire: protowire.BytesType, column: c}
	v.message, err = p.message([]protoreflect.FieldDescriptor{written.MapKey(), written.MapValue()},
		[]protoreflect.FieldDescriptor{nil, named(reader, "value")}, c.Children)
	if err == nil {
		v.message.fields[0].nullable, v.message.fields[1].nullable = false, false
	}
	return v, err
}

func (p *Plan) value(written protoreflect.FieldDescriptor, reader Message, c *cell.Column) (v value, err error) {
	v = value{kind: written.Kind(), wire: scalarTypes[written.Kind()].wire, column: c}
	message := written.Message()
	if message != nil && c.Type.Kind == column.Row {
		v.message, err = p.row(message, reader, c)
		return v, err
	}
	switch fitting := valueType(written, &cell.Inference{}); {
	case fitting.Kind == column.Null || !accepts(c, v.kind, fitting.Kind):
		err = c.Mismatch(v.kind.String(), fitting)
	case message != nil && wrapped(message) != nil:
		v.message, err = p.message([]protoreflect.FieldDescriptor{wrapped(message)}, make([]protoreflect.FieldDescriptor, 1), []*cell.Column{c})
	case message != nil:
		v.wellKnown = wellKnownTypes[message.FullName()]
	case v.kind == protoreflect.EnumKind:
		v.describeEnum(written.Enum().Values())
	}
	return v, err
}

// accepts adds to the shared rule that an unsigned number is a whole one, though only DECIMAL holds them all.
func accepts(c *cell.Column, kind protoreflect.Kind, fitting column.Kind) bool {
	if kind == protoreflect.Uint64Kind || kind == protoreflect.Fixed64Kind {
		fitting = column.BigInt
	}
	return c.Accepts(fitting)
}

// describeEnum has an enum read as its number by a numeric column, and as its name by any other.
func (v *value) describeEnum(values protoreflect.EnumValueDescriptors) {
	v.absent.bits = uint64(values.Get(0).Number())
	if v.column.Type.Kind.IsNumeric() {
		return
	}
	v.symbols = map[int32][]byte{}
	for i := values.Len() - 1; i >= 0; i-- {
		v.symbols[int32(values.Get(i).Number())] = []byte(values.Get(i).Name())
	}
}
