package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"aggsvc/internal/config"
	"aggsvc/internal/engine/control"
	"aggsvc/internal/engine/report"
	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// taskID names a task by the partition that it reads.
type taskID = kafka.TopicPartition

// unit is a source or a stage: what the tasks on one topic run.
type unit struct {
	name, topic string
	source      *topology.Source // or nil
	stage       *topology.Stage  // or nil
	tables      []*topology.Source
	// aligned are the sources whose event time meets this one's in some query, itself among them.
	aligned []*topology.Source
}

func (u *unit) kind() report.Kind {
	if u.stage != nil {
		return report.StageTask
	}
	return report.SourceTask
}

func (u *unit) describe(partition int32) report.Task {
	task := report.Task{Kind: u.kind(), Name: u.name, Topic: u.topic, Partition: partition, Offset: -1}
	if u.stage != nil {
		task.Query = u.stage.Query.Name
	}
	task.SetProgress(nil)
	return task
}

// blueprint is what follows from a job alone.
type blueprint struct {
	cfg     *config.Job
	job     *topology.Job
	units   []*unit // sources, then stages
	byTopic map[string]*unit
	budget  budget
}

func newBlueprint(cfg *config.Job, job *topology.Job) (*blueprint, error) {
	b := &blueprint{cfg: cfg, job: job, byTopic: map[string]*unit{}, budget: newBudget(cfg.Runtime.Memory)}
	for _, source := range job.Sources {
		if other := b.byTopic[source.Topic]; other != nil {
			return nil, b.sourceConfig(source).At("topic").Errorf("sources %q and %q both read topic %q, and an application "+
				"has one position in a topic; declare it once, with the columns of both", other.name, source.Name, source.Topic)
		}
		b.add(&unit{name: source.Name, topic: source.Topic, source: source})
	}
	for _, query := range job.Queries {
		timed := query.EventTimeSources()
		for _, input := range query.Inputs {
			u := b.byTopic[input.Source.Topic]
			u.tables = append(u.tables, topology.TablesOf(input.Steps)...)
			if slices.Contains(timed, input.Source) {
				u.aligned = append(u.aligned, timed...)
			}
		}
		for _, stage := range query.Stages {
			b.add(&unit{name: stage.Name, topic: stage.Repartition, stage: stage, tables: topology.TablesOf(stage.Steps)})
		}
	}
	return b, nil
}

func (b *blueprint) add(u *unit) {
	b.units = append(b.units, u)
	b.byTopic[u.topic] = u
}

// taskTopics returns the topics that tasks read.
func (b *blueprint) taskTopics() (topics []string) {
	for _, u := range b.units {
		topics = append(topics, u.topic)
	}
	return topics
}

func (b *blueprint) sourceTopics() []string { return b.taskTopics()[:len(b.job.Sources)] }

func (b *blueprint) sourceConfig(source *topology.Source) config.Source {
	return b.cfg.Sources[slices.IndexFunc(b.cfg.Sources, func(s config.Source) bool { return s.Name == source.Name })]
}

func (b *blueprint) queryPlace(name string) config.Place {
	return b.cfg.Queries[slices.IndexFunc(b.cfg.Queries, func(q config.Query) bool { return q.Name == name })].Place
}

// refuse returns a fault of the job as a whole, or of how it was started.
func (b *blueprint) refuse(format string, args ...any) error {
	return config.Place{File: b.cfg.File}.Errorf(format, args...)
}

// digest is equal for two jobs whose tasks may work side by side. It leaves out what may differ between
// their machines: paths, addresses, credentials and tuning.
func (b *blueprint) digest() string {
	var parts []string
	for _, s := range b.cfg.Sources {
		var columns []string
		for _, column := range s.Columns {
			columns = append(columns, column.Value)
		}
		parts = append(parts, fmt.Sprintln("source", s.Name, s.Topic, s.Format, s.Message, s.KeyFormat, s.KeyColumns, s.PrimaryKey, columns, s.Watermark))
	}
	for _, q := range b.cfg.Queries {
		parts = append(parts, fmt.Sprintln("query", q.Name, q.SQL.Value, q.Sink.Topic, q.Sink.Format, q.Sink.Key, q.Sink.KeyFormat,
			q.AllowedLateness, q.EmitEvery, q.StateTTL, q.TimeZone))
	}
	for _, q := range b.job.Queries {
		parts = append(parts, fmt.Sprintln("plan", q.Name, q.Fingerprint))
	}
	slices.Sort(parts)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:12])
}

// registeredQueries returns the queries as the control topic holds them, given the topics that exist.
func (b *blueprint) registeredQueries(topics map[string]kafka.Topic) map[string]control.Query {
	queries := map[string]control.Query{}
	for _, query := range b.job.Queries {
		ids := map[string]string{}
		for _, stage := range query.Stages {
			ids[stage.Repartition] = idText(topics[stage.Repartition].ID)
			ids[stage.Changelog] = idText(topics[stage.Changelog].ID)
		}
		queries[query.Name] = control.Query{Fingerprint: query.Fingerprint, Topics: ids}
	}
	return queries
}

func idText(id kafka.TopicID) string { return hex.EncodeToString(id[:]) }
