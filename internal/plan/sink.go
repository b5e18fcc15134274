package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/config"
	"aggsvc/internal/suggest"
	"aggsvc/serde"
	"aggsvc/topology"
)

// output is a query with a sink, on its way from a relation to a topology.
type output struct {
	*config.Query
	rows        *relation
	parallelism int

	// prepare sets the rest.
	columns []int // of the rows that the sink gets: the visible ones, then hidden keys
	key     []int // positions in the relation
	emitter *emitter
}

func (out *output) updating() bool { return out.rows.updating || setsFiring(out.Query) }

// prepare checks a query's sink and firing, and marks the source columns that it uses.
func (p *planner) prepare(out *output) error {
	for _, source := range p.job.Sources {
		if source.Topic == out.Sink.Topic {
			return out.At("sink.topic").Errorf("query %s writes to %q, which source %s reads, so results would come back as input; "+
				"choose another topic, or read the query by its name", out.Name, source.Topic, source.Name)
		}
	}
	if err := out.checkFiring(); err != nil {
		return err
	}
	if err := out.chooseKey(); err != nil {
		return err
	}
	out.columns = append(out.rows.visible(), slices.DeleteFunc(slices.Clone(out.key), func(i int) bool { return !out.rows.cols[i].hidden })...)
	out.emitter = newEmitter(out.rows.node, out.columns)
	out.emitter.firing = topology.Firing{AllowedLateness: out.AllowedLateness, EmitEvery: out.EmitEvery}
	out.emitter.markRetractions(slices.ContainsFunc(out.key, func(i int) bool { return out.rows.cols[i].varies }))
	return nil
}

// checkFiring wants one window aggregate, with only filters and projections after it.
func (out *output) checkFiring() error {
	if !setsFiring(out.Query) {
		return nil
	}
	setting := "allowed_lateness"
	if out.AllowedLateness == 0 {
		setting = "emit_every"
	}
	last := out.rows.node
	for _, ok := last.op.(*calc); ok; _, ok = last.op.(*calc) {
		last = last.inputs[0]
	}
	if g, ok := last.op.(*grouping); !ok || g.window == nil {
		return out.At(setting).Errorf("%s needs a query that ends in a window aggregate (GROUP BY window_start, window_end), "+
			"with only filters and projections after it; remove it, or move that aggregate to a query of its own", setting)
	}
	for _, n := range upstream(last.inputs[0]) {
		if firesWindows(n.op) {
			return out.At(setting).Errorf("%s needs a query with exactly one window or session stage, and this has more, of which "+
				"only the last could write a window again; remove it, or aggregate in one step (sessions by their PARTITION BY keys)", setting)
		}
	}
	return nil
}

func firesWindows(op operation) bool {
	switch op := op.(type) {
	case *grouping, gathering:
		return true
	case *windowFunction:
		return op.isSession()
	}
	return false
}

func (out *output) chooseKey() error {
	if out.updating() && !out.rows.keyed {
		return out.SQL.Place.Errorf("this UNION ALL mixes updating rows with plain ones, which have no key to be upserted by; " +
			"aggregate every branch, or write them from separate queries")
	}
	if len(out.Sink.Key) > 0 {
		return out.namedKey()
	}
	if out.updating() && len(out.rows.identity) == 0 {
		out.rows, out.key = out.rows.extend([]*expr.Expr{expr.Int(0)})
		return nil
	}
	out.key = slices.Compact(slices.Sorted(slices.Values(out.rows.identity)))
	return nil
}

func (out *output) namedKey() error {
	rows, at := out.rows, out.At("sink.key")
	visible := rows.visible()
	for _, name := range out.Sink.Key {
		i := slices.Index(rows.names(visible), name)
		if i < 0 {
			return at.Errorf("sink.key names %q, which the query does not select%s", name, suggest.Hint(name, rows.names(visible)))
		}
		if setsFiring(out.Query) && rows.cols[visible[i]].varies {
			return at.Errorf("sink.key names %s, which changes when a window is written again, so the older row would stay; "+
				"use only group columns and window bounds", name)
		}
		out.key = append(out.key, visible[i])
	}
	missing := slices.DeleteFunc(slices.Clone(rows.identity), func(i int) bool {
		return slices.ContainsFunc(out.key, func(k int) bool { return rows.determines(k, i) })
	})
	if out.updating() && len(missing) > 0 {
		names := mapped(missing, func(i int) string { return cmp.Or(rows.cols[i].name, rows.fields[i].Name) })
		return at.Errorf("this query updates its rows by key, and sink.key lacks %s, so different rows would overwrite each other; "+
			"select that and add it, or remove sink.key", strings.Join(names, ", "))
	}
	return nil
}

// determines reports whether rows that agree in column k agree in column i.
func (r *relation) determines(k, i int) bool {
	known, other := r.cols[k], r.cols[i]
	if w := known.window; w != nil && w == other.window && !known.padded && !other.padded {
		return w.fixed || known.role == other.role || known.role != windowStart && (w.shape != "" || other.role != windowStart)
	}
	return r.lineage[k] == r.lineage[i]
}

// finish runs once the sources are built.
func (p *planner) finish(out *output) (*topology.Query, error) {
	e := out.emitter
	rows, err := e.run()
	if err != nil {
		return nil, err
	}
	if len(e.stages) > maxStages {
		return nil, out.SQL.Place.Errorf("query %s needs %d stages, and the limit is %d; split it into jobs that pass results through a topic",
			out.Name, len(e.stages), maxStages)
	}
	sink, err := p.sink(out)
	if err != nil {
		return nil, err
	}
	rows.project(pick(out.rows.refs(), out.columns)).into(sink)
	return &topology.Query{
		Name: out.Name, Fingerprint: e.fingerprint(zoneName(out.TimeZone)), Inputs: e.sourceInputs(), Stages: e.stages, Sink: sink,
	}, nil
}

func (p *planner) sink(out *output) (*topology.Sink, error) {
	names := uniqueNames(mapped(out.rows.names(out.columns), func(name string) string { return cmp.Or(name, "key") }))
	fields := mapped(upTo(len(names)), func(i int) column.Field {
		return column.Field{Name: names[i], Type: out.rows.fields[out.columns[i]].Type}
	})
	sink := &topology.Sink{
		Topic: out.Sink.Topic, Partitions: cmp.Or(out.Sink.Partitions, out.parallelism),
		Fields: fields[:len(out.rows.visible())], Updating: out.updating(),
	}
	var err error
	if sink.Value, err = p.writer(out, "value", out.Sink.Format, out.Sink.SchemaFile, sink.Fields); err != nil {
		return nil, out.At("sink.format").Errorf("the sink of query %s: %w", out.Name, err)
	}
	if len(out.key) == 0 {
		return sink, nil
	}
	sink.KeyColumns = mapped(out.key, func(i int) int { return slices.Index(out.columns, i) })
	format := out.Sink.KeyFormat
	if out.Sink.SchemaFile != "" && !out.Has("sink.key_format") {
		format = serde.JSON // the schema file describes only the value
	}
	if sink.Key, err = p.writer(out, "key", format, "", pick(fields, sink.KeyColumns)); err != nil {
		return nil, out.At("sink.key_format").Errorf("the key of query %s (%s): %w", out.Name, strings.Join(pick(names, sink.KeyColumns), ", "), err)
	}
	return sink, nil
}

// writer makes the writer of a record's part: its "key" or its "value".
func (p *planner) writer(out *output, part string, format serde.Format, schemaFile string, fields []column.Field) (*serde.Writer, error) {
	if p.options.JSONSinks {
		return serde.NewWriter(serde.WriterConfig{Format: serde.JSON, Fields: fields})
	}
	return serde.NewWriter(serde.WriterConfig{
		Format: format, Fields: fields, SchemaFile: schemaFile,
		Registry: p.options.Registry, AutoRegister: p.job.SchemaRegistry.AutoRegister,
		Subject: fmt.Sprintf("%s-%s", out.Sink.Topic, part), RecordName: strings.ReplaceAll(out.Name, "-", "_") + "_" + part,
	})
}
