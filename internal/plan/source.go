package plan

import (
	"slices"
	"time"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/config"
	"aggsvc/serde"
	"aggsvc/topology"
)

// source is a source's columns, checked.
type source struct {
	*config.Source
	scan     *node // its stored columns: physical, then metadata and the clock
	origins  []topology.Origin
	names    []string     // of the declared columns
	values   []*expr.Expr // of the declared columns, over scan
	time     int          // among the declared columns: the event time, or -1
	key      []int        // among the stored columns: the primary key
	clock    int          // among the stored columns
	used     columnSet    // of the stored columns, by any query
	built    *topology.Source
	position []int // of each stored column in built.Columns
}

// stream returns the source's rows with their declared columns.
func (s *source) stream() *relation {
	r := &relation{node: project(s.scan, append(slices.Clone(s.values), s.scan.ref(s.clock)), s.names...)}
	clock := col{own: &timing{clock: topology.ProcessingTime}, proctime: true, arrival: true}
	for i, value := range s.values {
		var c col
		if stored, ok := value.Column(); ok && stored == s.clock {
			c = clock
		} else if i == s.time {
			c.own = &timing{clock: topology.EventTime}
		}
		c.name = s.names[i]
		r.cols = append(r.cols, c)
	}
	clock.hidden = true
	r.cols = append(r.cols, clock)
	return r
}

func (s *source) need(_ *node, live []bool, _ []columnSet) { s.used.union(live) }

func (s *source) emit(e *emitter, n *node, _ []bool, _ []flow) (flow, error) {
	input := &topology.SourceInput{Source: s.built}
	e.inputs = append(e.inputs, input)
	return flowFrom(&input.Steps, len(s.built.Columns)).holding(n, s.used.positions()), nil
}

// build runs once every query has marked the columns that it uses.
func (p *planner) build(s *source) error {
	s.used.use(pick(s.scan.refs(), s.key)...)
	if s.time >= 0 {
		s.used.use(s.values[s.time])
	}
	s.position = placesOf(s.used.positions(), s.scan.width())
	s.built = &topology.Source{Name: s.Name, Topic: s.Topic, MaxDeadRatio: s.MaxDeadRatio, Watermark: s.watermark(p.job.TimeZone)}
	if len(s.key) > 0 {
		s.built.PrimaryKey = pick(s.position, s.key)
	}
	return p.addColumns(s)
}

// watermark returns nil for a source with no event time.
func (s *source) watermark(zone *time.Location) *topology.Watermark {
	if s.time < 0 {
		return nil
	}
	return &topology.Watermark{
		Time:  flow{fields: s.scan.fields, at: s.position}.bind(s.values[s.time]),
		Delay: s.Watermark.Delay, IdleTimeout: s.Watermark.IdleTimeout, MaxFuture: s.Watermark.MaxFuture,
		QuietAfter: s.Watermark.QuietAfter, Zone: zone,
	}
}

// addColumns gives the built source the columns in use, and the readers that decode them.
func (p *planner) addColumns(s *source) (err error) {
	asJSON := slices.Contains(p.options.JSONSources, s.Name)
	fields := map[topology.Origin][]column.Field{}
	for _, i := range s.used.positions() {
		origin := s.origins[i]
		if asJSON && origin == topology.FromKey {
			origin = topology.FromValue
		}
		fields[origin] = append(fields[origin], s.scan.fields[i])
		s.built.Columns = append(s.built.Columns, topology.SourceColumn{Field: s.scan.fields[i], From: origin})
	}
	value := serde.ReaderConfig{Format: serde.JSON, Fields: fields[topology.FromValue], Zone: p.job.TimeZone}
	if !asJSON {
		value.Format, value.SchemaFile, value.Message = s.Format, s.SchemaFile, s.Message
		value.Registry, value.Subject = p.options.Registry, s.Subject
	}
	if s.built.Value, err = serde.NewReader(value); err != nil {
		return s.At("schema_file").Errorf("source %s: %w", s.Name, err)
	}
	if len(fields[topology.FromKey]) == 0 {
		return nil
	}
	s.built.Key, err = serde.NewReader(serde.ReaderConfig{
		Format: s.KeyFormat, Fields: fields[topology.FromKey], SchemaFile: s.KeySchemaFile,
		Registry: p.options.Registry, Subject: s.Topic + "-key", Zone: p.job.TimeZone,
	})
	if err != nil {
		return s.At("key_columns").Errorf("the key of source %s: %w", s.Name, err)
	}
	return nil
}
