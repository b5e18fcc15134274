package flinksql

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"aggsvc/internal/sql"
)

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
