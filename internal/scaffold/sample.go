package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"aggsvc/column"
	"aggsvc/internal/inputfile"
	"aggsvc/internal/kafka"
	"aggsvc/serde"
	"aggsvc/topology"
)

// A sample holds at most so many records and bytes.
const (
	SampleRecords = 10_000
	sampleBytes   = 64 << 20
)

// Sample is some records of a source, and how to read them.
type Sample struct {
	Columns []column.Field
	// Reader lacks only its Fields. It is for Records, and gives the source its format.
	Reader  serde.ReaderConfig
	Records []Record
	size    int
	leftOut leftOut // rows that are not among the Records
}

// Record is a sampled value. Those of a partition are in order.
type Record struct {
	Value     []byte
	Partition int32
	Place     string
}

// leftOut counts rows that cannot be read, and keeps the cause of one.
type leftOut struct {
	count int
	cause error
}

func (l *leftOut) add(place string, cause error) {
	if l.count++; l.cause == nil {
		l.cause = fmt.Errorf("%s: %w", place, cause)
	}
}

func (s *Sample) add(value []byte, partition int32, place string) (room bool) {
	s.Records, s.size = append(s.Records, Record{append([]byte{}, value...), partition, place}), s.size+len(value)
	return len(s.Records) < SampleRecords && s.size < sampleBytes
}

// SampleFile reads the start of a file.
func SampleFile(file *inputfile.File) (*Sample, error) {
	s := &Sample{Columns: file.Schema, Reader: serde.ReaderConfig{Format: serde.JSON}}
	if err := s.addRows(file); err != nil {
		return nil, err
	}
	switch file.Format {
	case inputfile.JSON:
		s.Columns = inferColumns(s.Records, jsonText)
	case inputfile.CSV:
		s.dropUnits()
		s.Columns = inferColumns(s.Records, csvCells)
		s.typeCells()
	}
	if s.Columns != nil {
		return s, nil
	}
	if decoded, _ := s.decode(context.Background()); decoded.leftOut.cause != nil {
		return nil, decoded.leftOut.cause
	}
	return nil, fmt.Errorf("%s: read as %s, it has no row with a field; give a file of JSON objects, CSV with a header, or Avro", file.Name, file.Format)
}

func (s *Sample) addRows(file *inputfile.File) error {
	for {
		switch row, err := file.Next(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case row.Fault != nil || row.Partial != nil:
			s.leftOut.add(file.Place(row.Line), cmp.Or(row.Fault, row.Partial))
		case !s.add(row.Data, 0, file.Place(row.Line)):
			return nil
		}
	}
}

// SampleTopic reads the latest records of each partition. Columns are left to Describe.
func SampleTopic(ctx context.Context, client *kafka.Client, topic string) (*Sample, error) {
	starts, err := client.StartOffsets(ctx, topic)
	if err != nil {
		return nil, err
	}
	ends, err := client.StableOffsets(ctx, topic)
	if err != nil {
		return nil, err
	}
	fetcher, err := client.NewFetcher(0)
	if err != nil {
		return nil, err
	}
	defer fetcher.Close()
	s, errFull := &Sample{}, errors.New("the sample is full")
	for partition := range int32(len(ends)) {
		id := kafka.TopicPartition{Topic: topic, Partition: partition}
		from := max(starts[id], ends[id]-int64(max(SampleRecords/len(ends), 10)))
		err := fetcher.Read(ctx, topic, partition, from, ends[id], func(records []topology.Record) error {
			for _, record := range records {
				if record.Value != nil && !s.add(record.Value, partition, fmt.Sprintf("partition %d, offset %d", partition, record.Offset)) {
					return errFull
				}
			}
			return nil
		})
		if errors.Is(err, errFull) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Describe finds the format and the columns of a topic's sample, which may be empty.
// known holds what the user has said: a Registry, and a Subject or a SchemaFile with its Format.
func (s *Sample) Describe(ctx context.Context, known serde.ReaderConfig) (err error) {
	s.Reader = known
	var described serde.Description
	switch framed := len(s.Records) > 0 && serde.IsFramed(s.Records[len(s.Records)-1].Value); {
	case known.SchemaFile != "":
		s.Columns, err = serde.ColumnsOfFile(known.Format, known.SchemaFile, "")
		return err
	case known.Registry != nil && framed:
		described, err = known.Registry.DescribeRecord(ctx, s.Records[len(s.Records)-1].Value)
	case known.Registry != nil && len(s.Records) == 0:
		described, err = known.Registry.DescribeSubject(ctx, known.Subject, "")
	case len(s.Records) == 0:
		return errors.New("it has no records; write some, or give --registry URL or --schema-file FILE")
	default:
		if described = (serde.Description{Format: serde.JSON, Columns: inferColumns(s.Records, jsonText)}); described.Columns == nil {
			return errors.New("its records are not JSON objects; for Avro or Protobuf give --registry URL or --schema-file FILE")
		}
	}
	s.Reader.Format, s.Columns = described.Format, described.Columns
	return err
}

// rows is a sample, decoded.
type rows struct {
	columns    []*column.Vector
	partitions []int32
	leftOut    leftOut
}

// schemaPatience is how long decoding waits for the registry in all.
const schemaPatience = 15 * time.Second

// decode leaves out the records that cannot be read.
func (s *Sample) decode(ctx context.Context) (rows, error) {
	config := s.Reader
	config.Fields = s.Columns
	reader, err := serde.NewReader(config)
	if err != nil {
		return rows{}, err
	}
	decoder, decoded := reader.NewDecoder(), rows{columns: column.NewVectors(column.Types(s.Columns)), leftOut: s.leftOut}
	giveUp := time.Now().Add(schemaPatience)
	for _, record := range s.Records {
		err := decoder.Decode(record.Value, decoded.columns)
		for errors.Is(err, serde.ErrUnavailable) && time.Now().Before(giveUp) && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
			err = decoder.Decode(record.Value, decoded.columns)
		}
		if err != nil {
			column.Truncate(decoded.columns, len(decoded.partitions))
			decoded.leftOut.add(record.Place, err)
			continue
		}
		decoded.partitions = append(decoded.partitions, record.Partition)
	}
	return decoded, ctx.Err()
}
