package aggregate

import "aggsvc/column"

// folder works out a function's result from encoded argument rows, in a group of its own.
type folder struct {
	inner   Accumulator
	args    []*column.Vector // with the order key, if the function is Ordered
	width   int              // without it
	groups  []int32
	state   []byte
	reader  column.Reader
	corrupt bool
}

const foldBatch = 1024

func newFolder(f *Function) folder {
	args := column.NewVectors(f.Args)
	if f.Ordered {
		args = append(args, column.NewVector(column.Of(column.Bytes)))
	}
	return folder{inner: f.New(), args: args, width: len(f.Args)}
}

func (f *folder) begin() {
	f.inner.Reset()
	f.inner.Grow(1)
	f.corrupt = false
}

func (f *folder) add(row, orderKey []byte) {
	if !readRow(row, f.args[:f.width]...) {
		f.corrupt = true
	}
	if len(f.args) > f.width {
		f.args[f.width].AppendBytes(orderKey)
	}
	if f.groups = append(f.groups, 0); len(f.groups) == foldBatch {
		f.flush()
	}
}

func (f *folder) flush() {
	if !f.corrupt {
		f.inner.Add(f.groups, f.args)
	}
	f.groups = f.groups[:0]
	column.Truncate(f.args, 0)
}

// double counts every row so far twice.
func (f *folder) double() {
	f.flush()
	if f.state = f.inner.Encode(f.state[:0], 0); len(f.state) > 0 {
		f.reader = column.NewReader(f.state)
		f.inner.Merge(0, &f.reader)
		f.corrupt = f.corrupt || f.reader.Err() != nil
	}
}

func (f *folder) finish(out *column.Vector) error {
	if f.flush(); f.corrupt {
		return appendNull(out, column.ErrCorrupt)
	}
	return f.inner.Result(0, out)
}
