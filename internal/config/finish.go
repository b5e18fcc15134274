package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"aggsvc/serde"
)

// The greatest parallelism, commit_interval and batch_size.
const (
	MaxParallelism    = 4096
	MaxCommitInterval = 5 * time.Minute
	MaxBatchSize      = 1_000_000_000
)

// hasSecret reports whether a key is given, in place or as a file.
func (p Places) hasSecret(key string) bool { return p.Has(key) || p.Has(key+"_file") }

func lastPart(key string) string { return key[strings.LastIndexByte(key, '.')+1:] }

// needs fails if a section has one key without another.
func (d *decoder) needs(p *Places, key, other string) {
	if p.hasSecret(key) && !p.hasSecret(other) {
		d.fail(p.At(key), "%s needs %s beside it; add that, or remove this", lastPart(key), lastPart(other))
	}
}

// onlyWith fails if a section has a key that would have no effect.
func (d *decoder) onlyWith(p *Places, key string, applies bool, condition string) {
	if p.Has(key) && !applies {
		d.fail(p.At(key), "%s applies only with %s; set that, or remove this", lastPart(key), condition)
	}
}

var passwordKeys = []string{"username", "password"}

// saslKeys says what each mechanism must have and may have.
var saslKeys = map[Mechanism]struct{ required, optional []string }{
	Plain:       {required: passwordKeys},
	ScramSHA256: {required: passwordKeys},
	ScramSHA512: {required: passwordKeys},
	OAuthBearer: {[]string{"token_url", "client_id", "client_secret"}, []string{"scopes", "extensions"}},
	AWSMSKIAM:   {optional: []string{"region"}},
}

func (d *decoder) checkSASL() {
	kafka := &d.job.Kafka
	mechanism := kafka.SASL.Mechanism
	keys := saslKeys[mechanism]
	for _, name := range keys.required {
		if !kafka.hasSecret("sasl." + name) {
			d.fail(kafka.At("sasl"), "the mechanism %s needs %s; add it under sasl", mechanism, name)
		}
	}
	used := slices.Concat([]string{"mechanism"}, keys.required, keys.optional)
	for _, name := range d.saslKey(&SASL{}).keyNames() {
		if kafka.Has("sasl."+name) && !slices.Contains(used, strings.TrimSuffix(name, "_file")) {
			d.fail(kafka.At("sasl."+name), "the mechanism %s does not use %s; remove it, or change the mechanism", mechanism, name)
		}
	}
}

func (d *decoder) checkRegistry() {
	r := &d.job.SchemaRegistry
	d.needs(&r.Places, "auth.username", "auth.password")
	d.needs(&r.Places, "auth.password", "auth.username")
	if r.Auth.Username != "" && r.Auth.Token.IsSet() {
		d.fail(r.At("auth"), "auth has both a username and a token; keep one of them")
	}
	d.onlyWith(&r.Places, "tls", !r.TLS.Enabled || strings.HasPrefix(strings.ToLower(r.URL), "https:"), "an https:// url")
}

func (w *Watermark) fillQuietAfter() {
	if w.advanceWhenQuiet {
		w.QuietAfter = cmp.Or(w.QuietAfter, w.IdleTimeout, time.Minute)
	}
}

func (d *decoder) hasRegistry() bool { return d.job.SchemaRegistry.Has("url") }

func (d *decoder) finishSource(s *Source) {
	if _, err := kafkaName(maxTopicLength).parse(s.Name); err != nil && s.Topic == "" {
		d.fail(s.Place, "the source's name is also its topic: %w, or name the topic with a topic key", err)
	}
	s.Topic = cmp.Or(s.Topic, s.Name)
	s.Subject = cmp.Or(s.Subject, s.Topic+"-value")
	d.onlyWith(&s.Places, "message", s.Format == serde.Protobuf, "format: protobuf")
	d.onlyWith(&s.Places, "subject", d.hasRegistry() && s.SchemaFile == "", "a schema_registry and no schema_file")
	d.checkSchema(s, "format", s.Format, "schema_file")
	if len(s.Columns) == 0 && !s.Format.NeedsSchema() && !d.hasRegistry() {
		d.fail(s.Place, "the source %s has no columns; list them under columns, as in \"- amount DECIMAL(10, 2)\", "+
			"or let `aggsvc init` find them", quote(s.Name))
	}
	d.finishSourceKey(s)
	d.job.Sources = append(d.job.Sources, *s)
}

func (d *decoder) checkSchema(s *Source, formatKey string, format serde.Format, fileKey string) {
	d.onlyWith(&s.Places, fileKey, format.NeedsSchema(), formatKey+": avro or protobuf")
	if format.NeedsSchema() && !s.Has(fileKey) && !d.hasRegistry() {
		d.fail(s.At(formatKey), "%s %s needs a schema; give the source a %s, or the job a schema_registry", formatKey, format, fileKey)
	}
}

func (d *decoder) finishSourceKey(s *Source) {
	switch len(s.KeyColumns) {
	case 0:
		d.needs(&s.Places, "key_format", "key_columns")
		d.needs(&s.Places, "key_schema_file", "key_columns")
		return
	case 1:
		s.KeyFormat = cmp.Or(s.KeyFormat, serde.Raw)
	default:
		s.KeyFormat = cmp.Or(s.KeyFormat, s.Format)
	}
	d.checkRawKey(s.At("key_format"), s.KeyFormat, s.KeyColumns)
	d.checkSchema(s, "key_format", s.KeyFormat, "key_schema_file")
}

func (d *decoder) checkRawKey(at Place, format serde.Format, columns []string) {
	if format == serde.Raw && len(columns) > 1 {
		d.fail(at, "a raw key is one column, but %d are named; use key_format: json, or name one", len(columns))
	}
}

func (d *decoder) finishQuery(q *Query) {
	if _, err := kafkaName(maxNameLength).parse(q.Name); err != nil {
		d.fail(q.Place, "a query's name is part of its topics' names: %w", err)
	}
	sink := &q.Sink
	sink.Topic = cmp.Or(sink.Topic, d.job.Application+"-"+q.Name)
	sink.KeyFormat = cmp.Or(sink.KeyFormat, sink.Format)
	d.onlyWith(&q.Places, "sink.schema_file", sink.Format == serde.Avro, "format: avro")
	d.checkRawKey(q.At("sink.key_format"), sink.KeyFormat, sink.Key)
	if suffix, ours := strings.CutPrefix(sink.Topic, d.job.Application+"-"); ours && isInternalTopic(suffix) {
		d.fail(q.At("sink.topic"), "aggsvc keeps the topic %q for itself; name another under sink.topic", sink.Topic)
	}
	d.job.Queries = append(d.job.Queries, *q)
}

// isInternalTopic judges what follows "<application>-" in a topic's name.
func isInternalTopic(suffix string) bool {
	return suffix == "late" || suffix == "dead-letter" || suffix == "control" ||
		strings.HasSuffix(suffix, "-repartition") || strings.HasSuffix(suffix, "-changelog")
}

func (d *decoder) finishJob() {
	job := d.job
	if len(job.Queries) > MaxQueries {
		d.fail(job.Queries[MaxQueries].Place, "the job has %d queries and the limit is %d; move some to another application",
			len(job.Queries), MaxQueries)
		return
	}
	for i := range job.Queries {
		q := &job.Queries[i]
		q.Parallelism = cmp.Or(q.Parallelism, job.Runtime.Parallelism)
		q.TimeZone = cmp.Or(q.TimeZone, job.TimeZone)
		if slices.ContainsFunc(job.Sources, func(s Source) bool { return s.Name == q.Name }) {
			d.fail(q.Place, "%q names both a source and a query, so SQL could not tell them apart; rename the query", q.Name)
		}
	}
}
