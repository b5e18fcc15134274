package flinksql

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aggsvc/internal/config"
	"aggsvc/internal/sql"
)

// addInsert makes a query of an INSERT, after the sources and views that it reads.
func (im *importer) addInsert(in insert) error {
	q := &queryEntry{SQL: block(tidy(in.Query))}
	if err := im.addInputs(in.Query.Query, nil, in.settings); err != nil {
		return err
	}
	if in.Table.Text != "" {
		if err := im.addSink(q, in); err != nil {
			return err
		}
	}
	name := im.freeName(cmp.Or(topicSafe(in.Table.Text), "result"), in.Table.Text)
	return cmp.Or(im.applyQuerySettings(q, in.settings), im.addQuery(in, name, q, in.settings))
}

func (im *importer) addQuery(at sql.Node, name string, q *queryEntry, set options) error {
	if len(im.job.Queries) == config.MaxQueries {
		return sql.Errorf(at, "a job holds at most %d queries, views included; split the script", config.MaxQueries)
	}
	if zone := timeZone(set); zone != im.job.TimeZone {
		q.TimeZone = cmp.Or(zone, "UTC")
	}
	im.job.Queries = append(im.job.Queries, named[*queryEntry]{name, q})
	return nil
}

// freeName names a query after its sink table, unless SQL needs that name for something else.
func (im *importer) freeName(wanted, sink string) string {
	for n := 1; ; n++ {
		name := wanted
		if n > 1 {
			name = fmt.Sprintf("%s_%d", wanted, n)
		}
		isTable := im.tables[name] != nil && name != sink
		if !isTable && im.views[name] == nil && !slices.ContainsFunc(im.job.Queries, func(q named[*queryEntry]) bool { return q.name == name }) {
			return name
		}
	}
}

// addInputs adds every table and view that a query reads, other than its own WITH tables.
func (im *importer) addInputs(query sql.Query, local []string, set options) (err error) {
	sql.Inspect(query, func(node sql.Node) bool {
		if err != nil {
			return false
		}
		switch n := node.(type) {
		case *sql.With:
			visible := slices.Clip(local)
			for _, table := range n.Tables {
				err = cmp.Or(err, im.addInputs(table.Query, visible, set))
				visible = append(visible, table.Name.Text)
			}
			err = cmp.Or(err, im.addInputs(n.Body, visible, set))
			return false
		case *sql.Select:
			err = refuseConnectorHints(n.Hints)
		case *sql.TableName:
			if err = refuseConnectorHints(n.Hints); err == nil && (n.Qualified || !slices.Contains(local, n.Name)) {
				err = im.addInput(n, set)
			}
		}
		return true
	})
	return err
}

func refuseConnectorHints(hints []sql.Hint) error {
	for _, hint := range hints {
		for _, o := range hint.Options {
			if hint.Name == "OPTIONS" && o.Key != "parallelism" {
				return sql.Errorf(o, "queries share one reader of a table, so a hint cannot set '%s'; move it to the table's WITH", o.Key)
			}
		}
	}
	return nil
}

func (im *importer) addInput(read *sql.TableName, set options) error {
	if t := im.tables[read.Name]; t != nil {
		return im.addSource(t, set)
	}
	v := im.views[read.Name]
	switch {
	case v == nil:
		return im.unknownTable(read, read.Name)
	case v.read:
		if zone := timeZone(set); zone != v.zone {
			im.drop(read, "the time zone "+cmp.Or(zone, "UTC")+" for view "+v.Name,
				"a view keeps the zone of the first INSERT that reads it; if its rows depend on that, make a view for each zone")
		}
		return nil
	}
	v.read, v.zone = true, timeZone(set)
	if err := im.addInputs(v.Query.Query, nil, set); err != nil {
		return err
	}
	text, err := withColumns(v.Query, texts(v.Columns), quoteAll(texts(v.Columns)))
	return cmp.Or(err, im.addQuery(v, v.Name, &queryEntry{SQL: block(text)}, set))
}

func (im *importer) addSink(q *queryEntry, in insert) error {
	declared := im.tables[in.Table.Text]
	if declared == nil {
		return im.unknownTable(in.Table, in.Table.Text)
	}
	declared.written = true
	t := im.withHints(declared, in.Hints)
	given, outputs, err := im.sinkColumns(t, in)
	if err != nil {
		return err
	}
	text, err := withColumns(in.Query, given, outputs)
	if err != nil {
		return err
	}
	q.SQL = block(text)
	if !t.onKafka() {
		im.drop(t, "the connector and options of "+t.Name, "aggsvc writes only to Kafka, here to the query's default topic; "+
			"take the rows on from there, for example with Kafka Connect")
		return nil
	}
	t.offer()
	q.Sink, err = im.sinkEntry(t)
	return cmp.Or(err, im.addCluster(t))
}

// withHints returns the table as one INSERT sees it.
func (im *importer) withHints(declared *table, hints []sql.Hint) *table {
	t := *declared
	t.options = maps.Clone(declared.options)
	for _, hint := range hints {
		if hint.Name != "OPTIONS" {
			im.drop(hint, "the hint "+hint.Name, "a sink takes only OPTIONS")
			continue
		}
		for _, o := range hint.Options {
			t.options[o.Key] = im.newOption(o, t.Name)
		}
	}
	return &t
}

func (im *importer) sinkEntry(t *table) (*sinkEntry, error) {
	topic, err := t.topic()
	if err != nil {
		return nil, err
	}
	value, err := im.encoding(t, sinkFormats, "format", "value.format")
	if err != nil {
		return nil, err
	}
	sink := &sinkEntry{Topic: topic, Format: value.format, SchemaFile: value.schemaFile, Key: t.keyFields(), Partitions: t.Buckets}
	if len(sink.Key) == 0 {
		return sink, nil
	}
	if t.keyOnly() {
		t.options.decline("the value always holds the whole row", "value.fields-include")
	}
	key, err := im.keyEncoding(t, sinkKeyFormats, sink.Key)
	sink.KeyFormat = key.format
	return sink, err
}

// sinkColumns returns the names that Flink gives the query's columns, by position,
// and the select list that makes the sink's row of them.
func (im *importer) sinkColumns(t *table, in insert) (given, outputs []string, err error) {
	given = texts(in.Columns)
	for _, name := range in.Columns {
		if !slices.ContainsFunc(t.Columns, func(c sql.ColumnText) bool { return c.Name == name.Text }) {
			return nil, nil, sql.Errorf(name, "the table %q has no column %q; check the list", t.Name, name.Text)
		}
	}
	for _, c := range t.Columns {
		if c.Kind == sql.ComputedColumn || c.Virtual {
			continue
		}
		if len(in.Columns) == 0 {
			given = append(given, c.Name)
		}
		switch {
		case c.Kind == sql.MetadataColumn:
			im.drop(c, "the column "+c.Name+" of "+t.Name, "a query cannot set a record's timestamp or headers")
		case slices.Contains(given, c.Name):
			outputs = append(outputs, sql.QuoteName(c.Name))
		default:
			outputs = append(outputs, fmt.Sprintf("CAST(NULL AS %s) AS %s", c.TypeText, sql.QuoteName(c.Name)))
		}
	}
	if len(t.Columns) > 0 && t.onKafka() {
		im.drop(t, "the column types of "+t.Name, "rows keep the query's types; add a CAST where a consumer needs another")
	}
	return given, outputs, nil
}

func quoteAll(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = sql.QuoteName(name)
	}
	return quoted
}

// withColumns returns a query's text, wrapped if need be so that its columns are
// known by the given names and the result is the outputs.
func withColumns(query sql.QueryText, given, outputs []string) (string, error) {
	text := tidy(query)
	own, known := columnNames(query.Query)
	switch {
	case len(given) == 0, known && slices.Equal(own, given) && slices.Equal(quoteAll(given), outputs):
		return text, nil
	case known && len(own) != len(given):
		return "", sql.Errorf(query, "the query gives %d columns where %d are expected (%s); make them match",
			len(own), len(given), strings.Join(given, ", "))
	}
	if !hasLineBreakInString(query.Query) {
		text = "  " + strings.ReplaceAll(text, "\n", "\n  ")
	}
	return fmt.Sprintf("SELECT %s\nFROM (\n%s\n) AS q (%s)", strings.Join(outputs, ", "), text, strings.Join(quoteAll(given), ", ")), nil
}

// columnNames returns a query's own names for its columns, unless a * hides them.
func columnNames(query sql.Query) (names []string, known bool) {
	switch q := query.(type) {
	case *sql.With:
		return columnNames(q.Body)
	case *sql.UnionAll:
		return columnNames(q.Inputs[0])
	}
	for _, item := range query.(*sql.Select).Items {
		name := item.Alias.Text
		switch e := item.Expr.(type) {
		case *sql.Star:
			return nil, false
		case *sql.Ident:
			name = cmp.Or(name, e.Parts[len(e.Parts)-1])
		}
		names = append(names, name)
	}
	return names, true
}

// tidy removes the script's indentation, and the trailing spaces that a YAML block cannot hold.
func tidy(query sql.QueryText) string {
	if hasLineBreakInString(query.Query) {
		return query.Text
	}
	lines := strings.Split(query.Text, "\n")
	indent := query.Column - 1
	for i, line := range lines {
		line = strings.TrimRight(line, " \t")
		content := strings.TrimLeft(line, " \t")
		lines[i] = strings.ReplaceAll(line[:len(line)-len(content)], "\t", "  ") + content
		if i > 0 && content != "" {
			indent = min(indent, len(lines[i])-len(content))
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, strings.Repeat(" ", indent))
	}
	return strings.Join(lines, "\n")
}

func hasLineBreakInString(query sql.Query) (found bool) {
	sql.Inspect(query, func(node sql.Node) bool {
		literal, ok := node.(*sql.Literal)
		found = found || ok && strings.Contains(literal.Text, "\n")
		return !found
	})
	return found
}
