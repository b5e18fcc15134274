// Package explain describes a planned job in plain words.
//
// Invariants:
//  1. Every stage is shown with its topics, its state and when that is freed (TestGolden).
//  2. A step is shown once for each stage or source that runs it, however many
//     paths lead to it, so the text is never much larger than the plan (TestGolden).
package explain

import (
	"fmt"
	"io"
	"strings"

	"aggsvc/topology"
)

// Write prints a job's sources, and each query's stages, topics and state.
func Write(w io.Writer, job *topology.Job) error {
	p := &page{}
	p.line(0, "Application %s", job.Application)
	p.field(1, "late records", "topic "+job.LateTopic())
	p.field(1, "dead letters", "topic "+job.DeadLetterTopic())
	for _, source := range job.Sources {
		p.source(source)
	}
	for _, query := range job.Queries {
		p.query(query)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

type page struct{ strings.Builder }

func (p *page) line(depth int, format string, args ...any) {
	fmt.Fprintf(p, "%s%s\n", strings.Repeat("  ", depth), fmt.Sprintf(format, args...))
}

func (p *page) field(depth int, label, text string) { p.line(depth, "%-13s %s", label+":", text) }

var origins = map[topology.Origin]string{
	topology.FromKey: " (from the key)", topology.FromClock: " (the clock)",
	topology.FromTimestamp: " (metadata)", topology.FromTopic: " (metadata)", topology.FromPartition: " (metadata)",
	topology.FromOffset: " (metadata)", topology.FromHeaders: " (metadata)",
}

func (p *page) source(source *topology.Source) {
	p.line(0, "\nSource %s", source.Name)
	p.field(1, "reads", Source(source))
	columns := list(source.Columns, func(c topology.SourceColumn) string { return c.Name + " " + c.Type.String() + origins[c.From] })
	if columns == "" {
		columns = "none is used"
	}
	p.field(1, "columns", columns)
	if len(source.PrimaryKey) > 0 {
		p.field(1, "state", "the latest row of every key, in each instance's memory; freed by a tombstone")
	}
}

func (p *page) query(query *topology.Query) {
	p.line(0, "\nQuery %s", query.Name)
	for _, input := range query.Inputs {
		p.line(1, "Local stage, one task for each partition of topic %s", input.Source.Topic)
		p.steps(2, input.Steps, map[topology.Step]bool{})
	}
	for _, stage := range query.Stages {
		p.line(1, "Global stage %s, %s", stage.Name, count(stage.Partitions, "task"))
		p.field(2, "reads", "topic "+stage.Repartition)
		p.field(2, "operator", Operator(stage.Operator))
		p.field(2, "state", describeState(stage.Operator))
		p.field(2, "changelog", "topic "+stage.Changelog)
		p.steps(2, stage.Steps, map[topology.Step]bool{})
	}
	if query.Fingerprint == "" {
		p.line(1, "It keeps no state.")
	} else {
		p.line(1, "Fingerprint %s", query.Fingerprint)
	}
}

func (p *page) steps(depth int, step topology.Step, shown map[topology.Step]bool) {
	next := step.Successors()
	if shown[step] && len(next) > 0 {
		p.field(depth, "then", "as above")
		return
	}
	shown[step] = true
	if label, text := describeStep(step); text != "" {
		p.field(depth, label, text)
	}
	if len(next) == 1 {
		p.steps(depth, next[0], shown)
		return
	}
	for i, branch := range next {
		p.line(depth, "branch %d of %d", i+1, len(next))
		p.steps(depth+1, branch, shown)
	}
}
