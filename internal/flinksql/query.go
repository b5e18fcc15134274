package flinksql

import (
	"cmp"
	"fmt"
	"slices"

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
