package expr

import "aggsvc/column"

// These readers and writers keep a RowFunc to a line or two.

func (c *Call) text(arg, row int) []byte   { return c.Args[arg].Bytes(row) }
func (c *Call) integer(arg, row int) int64 { return c.Args[arg].Ints[row] }

func (c *Call) integerOr(arg, row int, absent int64) int64 {
	if arg >= len(c.Args) {
		return absent
	}
	return c.integer(arg, row)
}

func (c *Call) textOr(arg, row int, absent []byte) []byte {
	if arg >= len(c.Args) {
		return absent
	}
	return c.text(arg, row)
}

func (c *Call) putNull() error {
	c.Out.AppendNull()
	return nil
}

func (c *Call) putBool(b bool) error { return c.putInt(bit(b)) }

func (c *Call) putInt(n int64) error {
	c.Out.AppendInt(n)
	return nil
}

func (c *Call) putFloat(f float64) error {
	c.Out.AppendFloat(f)
	return nil
}

func (c *Call) putText(text []byte) error {
	c.Out.AppendBytes(text)
	return nil
}

// putData ends a string that was appended to c.Out.Data.
func (c *Call) putData(data []byte) error {
	c.Out.Data = data
	c.Out.EndBytes()
	return nil
}

func (c *Call) putFrom(v *column.Vector, row int) error {
	c.Out.AppendFrom(v, row)
	return nil
}

func (c *Call) putNested() error {
	c.Out.EndNested()
	return nil
}

func (c *Call) putIntIf(n int64, ok bool) error {
	if !ok {
		return c.putNull()
	}
	return c.putInt(n)
}
