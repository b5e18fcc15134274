package plan

import (
	"context"
	"maps"
	"slices"
	"strings"

	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/internal/config"
	"aggsvc/internal/sql"
	"aggsvc/internal/suggest"
	"aggsvc/serde"
	"aggsvc/topology"
)

type metadata struct {
	origin topology.Origin
	t      column.Type
}

var metadataKeys = map[string]metadata{
	"timestamp": {topology.FromTimestamp, column.TimestampLTZOf(3)},
	"topic":     {topology.FromTopic, column.Of(column.String)},
	"partition": {topology.FromPartition, column.Of(column.Int)},
	"offset":    {topology.FromOffset, bigint},
	"headers":   {topology.FromHeaders, column.MapOf(column.Of(column.String), column.Of(column.Bytes))},
}

// declared is one column of a source, from its DDL or its schema.
type declared struct {
	column.Field             // with no type if it is computed
	ddl          *sql.Column // nil if it comes from the schema
	text         config.Text
}

func (d declared) isPhysical() bool { return d.ddl == nil || d.ddl.Kind == sql.PhysicalColumn }

func parseColumns(cfg *config.Source) ([]declared, error) {
	var columns []declared
	for _, text := range cfg.Columns {
		l := language{text: text}
		ddl, err := sql.ParseColumn(text.Value)
		if err != nil {
			return nil, l.placeSyntax(err)
		}
		if slices.ContainsFunc(columns, func(d declared) bool { return d.Name == ddl.Name }) {
			return nil, l.errorf(ddl, "source %s has two columns named %q; rename or remove one", cfg.Name, ddl.Name)
		}
		d := declared{Field: column.Field{Name: ddl.Name}, ddl: ddl, text: text}
		if ddl.Type != nil {
			d.Type = typeOf(ddl.Type)
		}
		columns = append(columns, d)
	}
	return columns, nil
}

// leavesColumnsOut reports whether the columns of the record's value are to come from its schema.
func leavesColumnsOut(cfg *config.Source, columns []declared) bool {
	return len(columns) == 0 || cfg.Format != serde.JSON && !slices.ContainsFunc(columns, func(d declared) bool {
		return d.isPhysical() && !slices.Contains(cfg.KeyColumns, d.Name)
	})
}

// declaredColumns returns a source's columns, with those of its schema first if it lists none of its value.
func declaredColumns(ctx context.Context, cfg *config.Source, registry *serde.Registry) ([]declared, error) {
	columns, err := parseColumns(cfg)
	if err != nil || !leavesColumnsOut(cfg, columns) {
		return columns, err
	}
	var fields []column.Field
	switch {
	case cfg.SchemaFile != "":
		if fields, err = serde.ColumnsOfFile(cfg.Format, cfg.SchemaFile, cfg.Message); err != nil {
			return nil, cfg.At("schema_file").Errorf("%w", err)
		}
	case registry != nil:
		if fields, err = registry.ColumnsOfSubject(ctx, cfg.Subject, cfg.Message); err != nil {
			return nil, cfg.At("subject").Errorf("the columns of source %s could not be read from the registry: %w", cfg.Name, err)
		}
	default:
		return nil, cfg.At("columns").Errorf("source %s lists no columns, and there is no schema to take them from; "+
			"list them under columns, or set schema_file", cfg.Name)
	}
	var all []declared
	for _, field := range fields {
		if !slices.ContainsFunc(columns, func(d declared) bool { return d.Name == field.Name }) {
			all = append(all, declared{Field: field})
		}
	}
	return append(all, columns...), nil
}

// declare checks a source. Its computed columns are bound in the job's time
// zone, as its watermark is, so that every query sees the same event time.
func (p *planner) declare(cfg *config.Source) (*source, error) {
	columns, err := declaredColumns(p.ctx, cfg, p.options.Registry)
	if err != nil {
		return nil, err
	}
	s := &source{Source: cfg, time: -1, values: make([]*expr.Expr, len(columns))}
	s.names = mapped(columns, func(d declared) string { return d.Name })
	s.scan = newStageNode(s, digestOf("topic", cfg.Topic))
	for i, d := range columns {
		if d.isPhysical() && slices.Contains(cfg.KeyColumns, d.Name) {
			s.values[i] = s.store(d.Name, d.Type, topology.FromKey)
		} else if d.isPhysical() {
			s.values[i] = s.store(d.Name, d.Type, topology.FromValue)
		}
	}
	if err := s.checkKeys(); err != nil {
		return nil, err
	}
	s.clock = s.scan.width()
	s.store("PROCTIME()", column.TimestampLTZOf(3), topology.FromClock)
	for _, kind := range []sql.ColumnKind{sql.MetadataColumn, sql.ComputedColumn} {
		for i, d := range columns {
			if d.ddl != nil && d.ddl.Kind == kind {
				if s.values[i], err = s.derive(language{p.catalog, d.text, p.job.TimeZone}, d); err != nil {
					return nil, err
				}
			}
		}
	}
	s.used = make(columnSet, s.scan.width())
	return s, s.checkWatermark()
}

func (s *source) store(name string, t column.Type, origin topology.Origin) *expr.Expr {
	s.scan.add(name, t, digestOf("column", s.Topic, origin, name, t))
	s.origins = append(s.origins, origin)
	return s.scan.ref(s.scan.width() - 1)
}

// checkKeys runs while the scan has only the physical columns.
func (s *source) checkKeys() error {
	physical := fieldNames(s.scan.fields)
	for _, setting := range []struct {
		key   string
		names []string
	}{{"key_columns", s.KeyColumns}, {"primary_key", s.PrimaryKey}} {
		for _, name := range setting.names {
			if !slices.Contains(physical, name) {
				return s.At(setting.key).Errorf("%s names %q, which is not a physical column of %s%s",
					setting.key, name, s.Name, suggest.Hint(name, physical))
			}
		}
	}
	s.key = mapped(s.PrimaryKey, func(name string) int { return slices.Index(physical, name) })
	return nil
}

// derive returns the value of a metadata or computed column.
func (s *source) derive(l language, d declared) (*expr.Expr, error) {
	if d.ddl.Kind == sql.ComputedColumn {
		known := &scope{arrival: s.scan.ref(s.clock)}
		for i, value := range s.values {
			if value != nil {
				known.entries = append(known.entries, entry{name: s.names[i], value: value})
			}
		}
		value, err := l.binder(known, "a computed column").bind(d.ddl.Expr)
		if err == nil && size(value) > maxInlinedTerms {
			return nil, l.errorf(d.ddl, "column %s has more than %d terms with the columns that it uses written out; "+
				"compute it in a query", d.Name, maxInlinedTerms)
		}
		return value, err
	}
	key := d.ddl.MetadataKey
	meta, ok := metadataKeys[key]
	if !ok {
		keys := slices.Sorted(maps.Keys(metadataKeys))
		return nil, l.errorf(d.ddl, "a record has no metadata %q, only %s%s", key, strings.Join(keys, ", "), suggest.Hint(key, keys))
	}
	if i := slices.Index(s.origins, meta.origin); i >= 0 {
		return l.cast(d.ddl.Type, s.scan.ref(i), d.Type)
	}
	return l.cast(d.ddl.Type, s.store(key, meta.t, meta.origin), d.Type)
}

func (s *source) checkWatermark() error {
	if s.Watermark == nil {
		return nil
	}
	name, at := s.Watermark.Column, s.At("watermark.column")
	i := slices.Index(s.names, name)
	switch {
	case i < 0:
		return at.Errorf("source %s has no column %q%s", s.Name, name, suggest.Hint(name, s.names))
	case !s.values[i].Type().Kind.IsTimestamp():
		return at.Errorf("the watermark needs a TIMESTAMP or TIMESTAMP_LTZ, and %s is of type %s; "+
			"add a computed column such as `ts AS TO_TIMESTAMP_LTZ(%[1]s, 3)` or `ts AS TO_TIMESTAMP(%[1]s)`, and name that",
			name, s.values[i].Type())
	case s.values[i].Volatile() || reads(func(i int) bool { return i == s.clock }, s.values[i]):
		return at.Errorf("%s follows the clock, so it is no event time; "+
			"for processing time declare `%[1]s AS PROCTIME()` and remove the watermark", name)
	}
	if len(s.key) == 0 { // a table holds no window back
		s.time = i
	}
	return nil
}
