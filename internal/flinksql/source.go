package flinksql

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"aggsvc/internal/config"
	"aggsvc/internal/sql"
)

// addSource makes a source of a table, the first time that a query reads it.
func (im *importer) addSource(t *table, set options) (err error) {
	if t.read {
		return nil
	}
	t.read = true
	t.offer()
	if !t.onKafka() {
		return sql.Errorf(t, "the table %q has the connector %q, and aggsvc reads only Kafka; "+
			"copy its rows to a topic, for example with Kafka Connect, and use 'kafka' or 'upsert-kafka'", t.Name, t.connector())
	}
	s := &sourceEntry{}
	if s.Topic, err = t.topic(); err != nil {
		return err
	}
	value, err := im.encoding(t, sourceFormats, "format", "value.format")
	if err != nil {
		return err
	}
	s.Format, s.SchemaFile, s.Message = value.format, value.schemaFile, value.message
	for _, column := range t.Columns {
		s.Columns = append(s.Columns, literally(column.Text))
	}
	im.job.Sources = append(im.job.Sources, named[*sourceEntry]{t.Name, s})
	if s.Watermark, err = watermark(t, set); err != nil {
		return err
	}
	return cmp.Or(im.addCluster(t), im.sourceKey(s, t), im.sourceStart(s, t))
}

func (im *importer) sourceKey(s *sourceEntry, t *table) error {
	fields, isTable := t.keyFields(), t.connector() == upsertKafka
	if isTable {
		s.PrimaryKey = fields
	} else if len(t.PrimaryKey) > 0 {
		im.drop(t.PrimaryKey[0], "the PRIMARY KEY of "+t.Name, "the kafka connector gives a stream; set primary_key if the topic is a table")
	}
	// A table needs its key even when the value repeats it, since a tombstone has nothing else.
	if !t.keyOnly() && !isTable || len(fields) == 0 {
		t.options.decline("the value holds every column, so the key is not read", "key.fields", "key.format")
		return nil
	}
	key, err := im.keyEncoding(t, sourceKeyFormats, fields)
	if err != nil {
		return err
	}
	if t.options.take("key.fields-prefix") != "" && key.format != "raw" {
		return sql.Errorf(t.options["key.fields-prefix"], "'key.fields-prefix' is not supported; "+
			"name the key's columns as its fields are named, or leave them out if no query uses them")
	}
	s.KeyColumns, s.KeyFormat, s.KeySchemaFile = fields, key.format, key.schemaFile
	return nil
}

func (im *importer) sourceStart(s *sourceEntry, t *table) error {
	const mode, millis = "scan.startup.mode", "scan.startup.timestamp-millis"
	if t.connector() == upsertKafka {
		return nil
	}
	const cutOver = "; set start to the time at which you cut over"
	switch t.options.take(mode) {
	case "earliest-offset":
		s.Start = "earliest"
	case "latest-offset":
		s.Start = "latest"
	case "timestamp":
		epoch, err := strconv.ParseInt(t.options.take(millis), 10, 64)
		if err != nil {
			return sql.Errorf(t.options[mode], "this mode needs '%s', in milliseconds since 1970; add it", millis)
		}
		s.Start = time.UnixMilli(epoch).UTC().Format(time.RFC3339Nano)
	case "specific-offsets":
		s.Start = "earliest"
		t.options.decline("a source cannot start at given offsets, so it starts at the earliest"+cutOver, mode, "scan.startup.specific-offsets")
	case "group-offsets", "":
		s.Start = "earliest"
		if strings.EqualFold(t.options.take("properties.auto.offset.reset"), "latest") {
			s.Start = "latest"
		}
		im.drop(t, "the group offsets of "+t.Name, "Flink's offsets are not taken over, so the source starts at the "+s.Start+cutOver)
	default:
		return sql.Errorf(t.options[mode], "unknown '%s'; write earliest-offset, latest-offset or timestamp", mode)
	}
	return nil
}

func watermark(t *table, set options) (*watermarkEntry, error) {
	if t.Watermark == nil {
		return nil, nil
	}
	column := t.WatermarkColumn.Text
	delay, ok := delayBehind(t.Watermark, column)
	if !ok || delay < 0 {
		return nil, sql.Errorf(t.Watermark, "a watermark is its column less a fixed delay; write %s - INTERVAL '5' SECOND", sql.QuoteName(column))
	}
	const ownIdleTimeout = "scan.watermark.idle-timeout"
	if t.options[ownIdleTimeout] != nil {
		set = t.options
	}
	idle, isSet, err := set.duration(ownIdleTimeout, idleTimeout)
	w := &watermarkEntry{Column: literally(column), Delay: config.FormatDuration(delay)}
	if idle > 0 {
		w.IdleTimeout = config.FormatDuration(idle)
	} else if isSet {
		w.IdleTimeout = "off"
	}
	return w, err
}

// delayBehind reads `column`, `e - INTERVAL ...` or `TIMESTAMPADD(unit, -n, e)`.
func delayBehind(e sql.Expr, column string) (delay time.Duration, ok bool) {
	call, isCall := e.(*sql.Call)
	switch {
	case !isCall:
		ident, isIdent := e.(*sql.Ident)
		return 0, isIdent && strings.Join(ident.Parts, ".") == column
	case call.Name == "-" && len(call.Args) == 2:
		if interval, isInterval := call.Args[1].(*sql.Interval); isInterval && !interval.YearMonth {
			delay, ok = delayBehind(call.Args[0], column)
			return delay + interval.Duration, ok
		}
	case call.Name == "TIMESTAMPADD" && len(call.Args) == 3:
		if amount, isLiteral := call.Args[1].(*sql.Literal); isLiteral {
			n, err := strconv.ParseInt(amount.Text, 10, 32)
			unit := time.Duration(sql.UnitMillis(call.Args[0].(*sql.Symbol).Name)) * time.Millisecond
			delay, ok = delayBehind(call.Args[2], column)
			return delay - time.Duration(n)*unit, ok && err == nil && unit > 0 && time.Duration(n).Abs() <= math.MaxInt64/unit
		}
	}
	return 0, false
}
