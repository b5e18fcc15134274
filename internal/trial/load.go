package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/internal/inputfile"
	"aggsvc/topology"
)

// input is a file that has been loaded.
type input struct {
	file       *inputfile.File
	isTable    bool
	partitions int
	lines      lineIndex
	faulty     int64 // rows that never became records
}

// place returns the file and line of the row that became a record.
func (in *input) place(partition, offset int) string {
	return in.file.Place(in.lines.of(offset*in.partitions + partition))
}

// Load deals a file's rows over a source's partitions in turn, and returns how many it has.
// Those that cannot be records go to dead.
func (t *Trial) Load(ctx context.Context, source *topology.Source, file *inputfile.File, dead func(Rejection) error) (rows int64, err error) {
	in := &input{file: file, isTable: source.PrimaryKey != nil, partitions: t.options.PartitionsOf(source)}
	t.inputs[source.Topic] = in
	var failure atomic.Pointer[error]
	produced := func(_ *kgo.Record, err error) {
		if err != nil {
			failure.CompareAndSwap(nil, new(fmt.Errorf("%s: cannot hold its rows: %w; check the space in the temporary folder", file.Name, err)))
		}
	}
	var records recordPool
	for ; ctx.Err() == nil && failure.Load() == nil; rows++ {
		row, err := file.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && row.Fault != nil {
			in.faulty++
			err = dead(Rejection{Place: file.Place(row.Line), Reason: row.Fault.Error(), Row: row.Data})
		} else if err == nil {
			record := records.holding(row.Data)
			record.Topic, record.Partition = source.Topic, int32(in.lines.rows%in.partitions)
			in.lines.add(row.Line)
			t.broker.Producer.Produce(ctx, record, produced)
		}
		if err != nil {
			return rows, err
		}
	}
	if err := cmp.Or(t.broker.Producer.Flush(ctx), ctx.Err()); err != nil || failure.Load() == nil {
		return rows, err
	}
	return rows, *failure.Load()
}

// recordPool allocates records and their values many at a time.
type recordPool struct {
	records []kgo.Record
	values  []byte
}

func (p *recordPool) holding(value []byte) *kgo.Record {
	if len(p.records) == 0 {
		p.records = make([]kgo.Record, 256)
	}
	if len(p.values) < len(value) {
		p.values = make([]byte, max(len(value), 64<<10))
	}
	record, size := &p.records[0], copy(p.values, value)
	record.Value, p.values, p.records = p.values[:size], p.values[size:], p.records[1:]
	return record
}
