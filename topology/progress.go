package topology

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/fnv"

	"aggsvc/column"
	"aggsvc/windows"
)

// Progress is what a task commits beside its offset. It is all that a source
// task keeps, and all that others know of any task.
type Progress struct {
	Counts Counts `json:"counts"`
	// Ended is the last bounded run whose end mark the task has passed on.
	Ended int64 `json:"ended"`

	// Of a source task:

	EventTime int64           `json:"event_time"` // the greatest of any valid record; windows.Never before one
	LastValid int64           `json:"last_valid"` // the clock at the last valid record, or when the partition was first read
	Clock     int64           `json:"clock"`      // the processing-time watermark
	Idle      bool            `json:"idle"`
	Lagging   bool            `json:"lagging"`   // it had not caught up
	Announced int             `json:"announced"` // in partition 0: the partitions that downstream tasks know of
	Queries   []QueryProgress `json:"queries"`

	// Of a stage task:

	Watermark  int64  `json:"watermark"` // up to which it has fired
	NextDue    int64  `json:"next_due"`  // the watermark that its next result needs; windows.Forever for none
	WaitsFor   Sender `json:"waits_for"`
	StateBytes int64  `json:"state_bytes"`
}

// Counts are a task's totals since the application began. A source's records are each
// counted once, as the first that holds of Dead, Late, Used and Filtered, or as a Tombstone.
type Counts struct {
	Used       int64 `json:"used"`
	Filtered   int64 `json:"filtered"`
	Late       int64 `json:"late"`
	Dead       int64 `json:"dead"`
	Tombstones int64 `json:"tombstones"`
	Partials   int64 `json:"partials"` // rows sent in frames
	FrameBytes int64 `json:"frame_bytes"`
	Results    int64 `json:"results"` // records written to sinks
	Expired    int64 `json:"expired"` // keys freed by a TTL
}

// QueryProgress is a source partition's watermark for one query.
type QueryProgress struct {
	ID        uint32 `json:"id"` // see QueryID
	Watermark int64  `json:"watermark"`
	// AtAnnouncement is the watermark with which the last announced partitions start.
	AtAnnouncement int64 `json:"at_announcement"`
}

// Sender is an upstream task: a position in Stage.Inputs, and a partition.
type Sender struct {
	Input     int `json:"input"`
	Partition int `json:"partition"`
}

// QueryID identifies one epoch of a query in four bytes.
func QueryID(name string, epoch int64) uint32 {
	hash := fnv.New32a()
	fmt.Fprintf(hash, "%s/%d", name, epoch)
	return hash.Sum32()
}

// NewProgress returns the progress of a task that has done nothing.
func NewProgress() Progress {
	return Progress{EventTime: windows.Never, Clock: windows.Never, Watermark: windows.Never, NextDue: windows.Forever}
}

// Query returns the entry with that ID, or nil.
func (p *Progress) Query(id uint32) *QueryProgress {
	for i := range p.Queries {
		if p.Queries[i].ID == id {
			return &p.Queries[i]
		}
	}
	return nil
}

const progressVersion = 1

func (c *Counts) fields() []*int64 {
	return []*int64{&c.Used, &c.Filtered, &c.Late, &c.Dead, &c.Tombstones, &c.Partials, &c.FrameBytes, &c.Results, &c.Expired}
}

// Add adds other's totals to c's.
func (c *Counts) Add(other Counts) {
	theirs := other.fields()
	for i, field := range c.fields() {
		*field += *theirs[i]
	}
}

// Since returns what has been counted after earlier totals.
func (c Counts) Since(earlier Counts) Counts {
	theirs := earlier.fields()
	for i, field := range c.fields() {
		*field -= *theirs[i]
	}
	return c
}

func (p *Progress) numbers() []*int64 {
	return append(p.Counts.fields(), &p.Ended, &p.EventTime, &p.LastValid, &p.Clock, &p.Watermark, &p.NextDue, &p.StateBytes)
}

// Encode returns the progress as offset metadata: unpadded base64 of
//
//	version | varints: counts, ended, event time, last valid, clock, watermark, next due, state bytes |
//	idle | lagging | uvarints: announced, input and partition waited for, queries |
//	for each query: uvarint id, varint watermark, varint watermark at announcement
func (p *Progress) Encode() string {
	b := []byte{progressVersion}
	for _, number := range p.numbers() {
		b = binary.AppendVarint(b, *number)
	}
	b = append(b, flag(p.Idle), flag(p.Lagging))
	for _, n := range []int{p.Announced, p.WaitsFor.Input, p.WaitsFor.Partition, len(p.Queries)} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	for _, query := range p.Queries {
		b = binary.AppendUvarint(b, uint64(query.ID))
		b = binary.AppendVarint(binary.AppendVarint(b, query.Watermark), query.AtAnnouncement)
	}
	return base64.RawStdEncoding.EncodeToString(b)
}

// DecodeProgress reads what Encode wrote.
func DecodeProgress(metadata string) (*Progress, error) {
	b, err := base64.RawStdEncoding.DecodeString(metadata)
	if err != nil {
		return nil, fmt.Errorf("offset metadata: %w", column.ErrCorrupt)
	}
	r := column.NewReader(b)
	if err := checkVersion("offset metadata", &r, progressVersion); err != nil {
		return nil, err
	}
	p := &Progress{}
	for _, number := range p.numbers() {
		*number = r.Varint()
	}
	p.Idle, p.Lagging = r.Byte() != 0, r.Byte() != 0
	p.Announced, p.WaitsFor.Input, p.WaitsFor.Partition = int(r.Uvarint()), int(r.Uvarint()), int(r.Uvarint())
	for range r.Count() {
		p.Queries = append(p.Queries, QueryProgress{ID: uint32(r.Uvarint()), Watermark: readWatermark(&r), AtAnnouncement: readWatermark(&r)})
	}
	if err := r.Err(); err != nil {
		return nil, fmt.Errorf("offset metadata: %w", err)
	}
	return p, nil
}
