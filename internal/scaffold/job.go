package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"aggsvc/column"
	"aggsvc/internal/config"
	"aggsvc/internal/sql"
	"aggsvc/serde"
)

// Options name the job and say where its source is.
type Options struct {
	Application string // default: after the topic
	Topic       string
	// Connection holds the AGGSVC_KAFKA__ and AGGSVC_SCHEMA_REGISTRY__ variables that the job is to be written with.
	Connection map[string]string
	Now        time.Time
}

// Draft is a job file, and what was guessed in it.
type Draft struct {
	YAML    []byte
	Source  string
	Summary string
}

// Write drafts a job with one source and one query.
func Write(ctx context.Context, sample *Sample, options Options) (*Draft, error) {
	decoded, err := sample.decode(ctx)
	if err != nil {
		return nil, err
	}
	d := &drafter{Options: options, sample: sample, decoded: decoded, source: plainName(options.Topic), clock: findClock(sample.Columns, decoded)}
	d.chooseTimeColumn()
	root := mapping()
	put(root, "application", text(cmp.Or(options.Application, strings.ReplaceAll(d.source, "_", "-")+"-stats")), "the consumer group, and the prefix of the job's topics")
	putConnection(root, options.Connection)
	put(put(root, "sources", mapping(), ""), d.source, d.sourceEntry(), "")
	query := put(put(root, "queries", mapping(), ""), "per_"+strings.ToLower(d.clock.windowUnit()), mapping(), "")
	put(query, "sql", text(d.query()), "").Style = yaml.LiteralStyle

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	return &Draft{YAML: out.Bytes(), Source: d.source, Summary: d.summary()}, encoder.Close()
}

type drafter struct {
	Options
	sample      *Sample
	decoded     rows
	source      string
	clock       *clock
	timeColumn  string
	addedColumn *yaml.Node // that is the timeColumn, when no field is
}

func (d *drafter) summary() string {
	summary := fmt.Sprintf("%d columns from %d records; event time from %s; delay %s",
		len(d.sample.Columns), len(d.decoded.partitions), d.clock.name, config.FormatDuration(d.clock.delay()))
	if left := d.decoded.leftOut; left.count > 0 {
		summary += fmt.Sprintf("; left out %d of the sample, such as %v", left.count, left.cause)
	}
	return summary
}

var notInPlainNames = regexp.MustCompile(`[^a-z0-9]+`)

// plainName returns a name that SQL takes without quotes.
func plainName(name string) string {
	name = strings.Trim(notInPlainNames.ReplaceAllString(strings.ToLower(name), "_"), "_")
	name = strings.TrimRight(name[:min(len(name), 50)], "_")
	if sql.QuoteName(name) != name || strings.HasPrefix(name, "per_") {
		return strings.TrimRight("events_"+name, "_")
	}
	return name
}

func (d *drafter) sourceEntry() *yaml.Node {
	source, reader := mapping(), d.sample.Reader
	put(source, "topic", text(d.Topic), "")
	put(source, "format", text(string(reader.Format)), "")
	if reader.SchemaFile != "" {
		put(source, "schema_file", text(reader.SchemaFile), "")
	} else if reader.Format != serde.JSON && reader.Subject != d.Topic+"-value" {
		put(source, "subject", text(reader.Subject), "")
	}
	columns := put(source, "columns", &yaml.Node{Kind: yaml.SequenceNode}, "")
	for _, field := range d.sample.Columns {
		columns.Content = append(columns.Content, text(sql.QuoteName(field.Name)+" "+typeText(field.Type)))
	}
	if d.addedColumn != nil {
		columns.Content = append(columns.Content, d.addedColumn)
	}
	watermark := put(source, "watermark", mapping(), "")
	put(watermark, "column", text(d.timeColumn), "")
	why := "a record further behind the newest than this is late"
	if d.clock.disorder() > 0 {
		why = fmt.Sprintf("the sample was up to %s out of order; a record further behind is late", config.FormatDuration(d.clock.disorder()))
	}
	put(watermark, "delay", text(config.FormatDuration(d.clock.delay())), why)
	if d.clock.isAhead(d.Now) {
		put(watermark, "max_future", text("off"), "the sample is dated ahead of the clock; for local times, set time_zone instead")
	}
	return source
}

func (d *drafter) chooseTimeColumn() {
	switch d.timeColumn = d.freeName("event_time"); {
	case d.clock == nil:
		d.clock = &clock{name: "the Kafka timestamp, since no field was clearly a time"}
		d.addedColumn = text(d.timeColumn + " TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'")
		d.addedColumn.LineComment = "no field was clearly a time; to parse one, write: event_time AS TO_TIMESTAMP(field, 'dd/MM/yyyy HH:mm')"
	case d.clock.expression != "":
		d.addedColumn = text(d.timeColumn + " AS " + d.clock.expression)
	default:
		d.timeColumn = d.clock.name
	}
}

func (d *drafter) freeName(name string) string {
	for slices.ContainsFunc(d.sample.Columns, func(c column.Field) bool { return c.Name == name }) {
		name += "_"
	}
	return name
}

func typeText(t column.Type) string {
	if !t.Kind.IsNested() {
		return t.String()
	}
	var parts []string
	for _, field := range t.Fields {
		if part := typeText(field.Type); t.Kind == column.Row {
			parts = append(parts, sql.QuoteName(field.Name)+" "+part)
		} else {
			parts = append(parts, part)
		}
	}
	return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(parts, ", "))
}
