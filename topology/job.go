package topology

import (
	"slices"
	"time"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/serde"
)

// Job is a planned job. It never changes once Link has run.
type Job struct {
	Application string
	Sources     []*Source // only those that a query reads
	Queries     []*Query  // only those with a sink; one that is read is also inlined in its readers
	BatchSize   int       // partial results that a task holds before it asks for a commit
}

// LateTopic names the topic of records that missed all their windows.
func (j *Job) LateTopic() string { return j.Application + "-late" }

// DeadLetterTopic names the topic of records and results that could not be used.
func (j *Job) DeadLetterTopic() string { return j.Application + "-dead-letter" }

// Query returns the query of that name, or nil.
func (j *Job) Query(name string) *Query {
	for _, query := range j.Queries {
		if query.Name == name {
			return query
		}
	}
	return nil
}

// Reads reports whether a topic is one of the job's sources.
func (j *Job) Reads(topic string) bool {
	return slices.ContainsFunc(j.Sources, func(s *Source) bool { return s.Topic == topic })
}

// Source is an input topic and how its records become rows.
type Source struct {
	Name  string
	Topic string
	// Columns are the physical and metadata columns in use. Queries compute the others.
	Columns []SourceColumn
	// Value and Key decode the columns FromValue and FromKey, in their order in
	// Columns. Key is nil when no column comes from it.
	Value, Key   *serde.Reader
	Watermark    *Watermark // nil for a source with no event time
	MaxDeadRatio float64
	// PrimaryKey, as positions in Columns, makes the source a table for Lookup.
	PrimaryKey []int
}

// SourceColumn is one column of a source's rows.
type SourceColumn struct {
	column.Field
	From Origin
}

// Origin says where a source column's value comes from.
type Origin uint8

// The origins. Those that are not decoded have a fixed type.
const (
	FromValue     Origin = iota
	FromKey              // the record's key
	FromTimestamp        // TIMESTAMP_LTZ(3)
	FromTopic            // STRING
	FromPartition        // INT
	FromOffset           // BIGINT
	FromHeaders          // MAP<STRING, BYTES>
	FromClock            // TIMESTAMP_LTZ(3): PROCTIME()
)

// Watermark says how a source's event time moves.
type Watermark struct {
	Time        *expr.Expr // over the source's Columns; a timestamp of any precision
	Delay       time.Duration
	IdleTimeout time.Duration  // 0: a partition is never idle
	MaxFuture   time.Duration  // 0: no limit
	QuietAfter  time.Duration  // quiet after which event time follows the clock; 0: it never does
	Zone        *time.Location // in which a TIMESTAMP is compared with the clock
}

// Query is one query's part of the job. It shares nothing with the others but its sources.
type Query struct {
	Name string
	// Fingerprint is equal for two plans exactly when one can go on from the
	// other's frames and state. It is empty for a query with no stages.
	Fingerprint string
	Inputs      []SourceInput // at most one for each source
	Stages      []*Stage      // upstream first
	Sink        *Sink
}

// EventTimeSources returns the sources whose event time moves one of the query's stages.
func (q *Query) EventTimeSources() (sources []*Source) {
	for _, stage := range q.Stages {
		for _, input := range stage.Inputs {
			if input.Source != nil && input.Exchange.Clock == EventTime && !slices.Contains(sources, input.Source) {
				sources = append(sources, input.Source)
			}
		}
	}
	return sources
}

// SourceInput is what a query does with the rows of one source.
type SourceInput struct {
	Source *Source
	Steps  Step
}

// Stage is a stateful operator behind a repartition topic, and the steps that its rows take.
type Stage struct {
	Partitions int
	Operator   Operator
	Steps      Step

	// Link sets the rest.
	Name        string // "<query>-<n>", from 1
	Query       *Query
	Repartition string // topic
	Changelog   string // topic
	Inputs      []StageInput
}

// StageInput is one sender of frames to a stage: the tasks of either a source or an earlier stage.
type StageInput struct {
	Source   *Source
	Stage    *Stage
	Exchange *Exchange
}
