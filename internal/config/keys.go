package config

import (
	"fmt"
	"time"

	"aggsvc/serde"
)

// jobKey describes the whole file. Keys are decoded in the order given here.
func (d *decoder) jobKey() key {
	job := d.job
	sources := key{name: "sources", doc: "The input topics, each under the name that SQL reads it by.", entry: d.sourceKey}
	queries := key{name: "queries", doc: "The queries, each under its name. A query may read another by that name.", entry: d.queryKey}
	return section("", "An aggsvc job: Kafka topics in, windowed SQL results out.",
		value("application", &job.Application, kafkaName(maxNameLength),
			"The job's name, which is its consumer group. It also starts the names of its internal topics and transactional ids.").needed(),
		value("time_zone", &job.TimeZone, timeZone,
			"The zone of windows and functions over TIMESTAMP_LTZ: an IANA name, or an offset such as UTC+08:00.").defaults("UTC"),
		d.kafkaKey(&job.Kafka),
		d.registryKey(&job.SchemaRegistry),
		sources.needed(),
		queries.needed(),
		d.runtimeKey(&job.Runtime),
		d.httpKey(&job.HTTP),
		section("log", "What is logged to standard error.",
			value("level", &job.Log.Level, logLevel, "The least important messages that are logged.").defaults("info"),
			value("format", &job.Log.Format, oneOf("text", "json"), "The form of a log line.").defaults("text"),
		),
	).then(d.finishJob)
}

func (d *decoder) kafkaKey(k *Kafka) key {
	k.ReplicationFactor = -1
	return section("kafka", "The cluster. Commands that reach it need brokers; try and explain do not.",
		list("brokers", &k.Brokers, address("localhost:9092", false), "The brokers to contact first."),
		d.tlsKey(&k.TLS, &k.Places, "Encrypts connections to the brokers."),
		d.saslKey(&k.SASL),
		value("create_topics", &k.CreateTopics, boolean,
			"Whether aggsvc creates its internal and output topics. If not, it checks them.").defaults("true"),
		value("replication_factor", &k.ReplicationFactor, integer(1, 32767), "Of the topics that aggsvc creates.").defaultsTo("the broker's"),
	).recording(&k.Places)
}

func (d *decoder) tlsKey(t *TLS, parent *Places, doc string) key {
	k := value("tls", &t.Enabled, boolean, doc+" Give true to trust the system's authorities, or the keys below.").defaultsTo("off")
	k.keys = []key{
		value("ca_file", &t.CAFile, d.path(), "PEM certificates of the authorities to trust.").defaultsTo("the system's"),
		value("cert_file", &t.CertFile, d.path(), "The PEM client certificate, for mutual TLS."),
		value("key_file", &t.KeyFile, d.path(), "The PEM private key of cert_file."),
		value("server_name", &t.ServerName, plainText, "The name that the server's certificate must have.").defaultsTo("the host dialled"),
	}
	return k.whenGiven(func() { t.Enabled = true }).then(func() {
		d.needs(parent, "tls.cert_file", "tls.key_file")
		d.needs(parent, "tls.key_file", "tls.cert_file")
	})
}

func (d *decoder) saslKey(s *SASL) key {
	extensions := key{name: "extensions", doc: "For oauthbearer: SASL extensions, such as logicalCluster.", entry: func(name string) key {
		return key{name: name, doc: "The extension's value.", label: plainText.label, schema: plainText.schema, set: func(text Text) error {
			if s.Extensions == nil {
				s.Extensions = map[string]string{}
			}
			s.Extensions[name] = text.Value
			return nil
		}}
	}}
	return section("sasl", "How aggsvc signs in to the brokers.",
		value("mechanism", &s.Mechanism, oneOf(Plain, ScramSHA256, ScramSHA512, OAuthBearer, AWSMSKIAM),
			"The SASL mechanism, such as scram-sha-512.").needed(),
		value("username", &s.Username, plainText, "For plain and scram."),
		secret("password", &s.Password, "For plain and scram."),
		d.fileOf("password", &s.Password),
		value("token_url", &s.TokenURL, webAddress, "For oauthbearer: the endpoint that trades client credentials for a token."),
		value("client_id", &s.ClientID, plainText, "For oauthbearer."),
		secret("client_secret", &s.ClientSecret, "For oauthbearer."),
		d.fileOf("client_secret", &s.ClientSecret),
		list("scopes", &s.Scopes, plainText, "For oauthbearer: the scopes to ask for."),
		extensions,
		value("region", &s.Region, plainText, "For aws-msk-iam: the cluster's AWS region."),
	).then(d.checkSASL)
}

// fileOf describes the key that gives a secret as a file.
func (d *decoder) fileOf(name string, target *Secret) key {
	k := value(name+"_file", target, d.secretFile(), "A file that holds "+name+", in its place.")
	set := k.set
	k.set = func(text Text) error {
		if target.IsSet() {
			return fmt.Errorf("%s is given too; keep one of them", name)
		}
		return set(text)
	}
	return k
}

func (d *decoder) registryKey(r *SchemaRegistry) key {
	return section("schema_registry", "A Confluent-compatible schema registry.",
		value("url", &r.URL, webAddress, "The registry's address, such as http://localhost:8081.").needed(),
		section("auth", "How aggsvc signs in: a username with a password, or a bearer token.",
			value("username", &r.Auth.Username, plainText, "For basic authentication."),
			secret("password", &r.Auth.Password, "For basic authentication."),
			d.fileOf("password", &r.Auth.Password),
			secret("token", &r.Auth.Token, "A bearer token."),
			d.fileOf("token", &r.Auth.Token),
		),
		d.tlsKey(&r.TLS, &r.Places, "Settings for an https url."),
		value("auto_register", &r.AutoRegister, boolean,
			"Whether aggsvc registers the schemas of its output. If not, they must be there already.").defaults("true"),
	).recording(&r.Places).then(d.checkRegistry)
}

func (d *decoder) sourceKey(name string) key {
	s := &Source{Name: name}
	columns := sqlText("columns", func(text Text) { s.Columns = append(s.Columns, text) },
		"Flink column DDL, one column an item: physical, computed or METADATA.").defaultsTo("from the schema")
	columns.label, columns.list = "list of SQL", itemList
	return section(name, "A source: one topic, read as a stream or, with primary_key, as a table.",
		value("topic", &s.Topic, kafkaName(maxTopicLength), "The topic to read.").defaultsTo("the source's name"),
		value("format", &s.Format, oneOf(serde.JSON, serde.Avro, serde.Protobuf), "The encoding of a record's value.").defaults("json"),
		value("schema_file", &s.SchemaFile, d.path(), "An .avsc or .proto file. Without it, avro and protobuf use the registry."),
		value("message", &s.Message, plainText, "For protobuf: the name of the message to read."),
		value("subject", &s.Subject, plainText, "The registry subject that gives the columns.").defaultsTo("`<topic>-value`"),
		columns,
		list("key_columns", &s.KeyColumns, columnName, "The columns that are read from the record's key."),
		value("key_format", &s.KeyFormat, oneOf(serde.JSON, serde.Avro, serde.Protobuf, serde.Raw),
			"The encoding of a record's key. With raw, the whole key is one column.").defaultsTo("raw for one key column, else as format"),
		value("key_schema_file", &s.KeySchemaFile, d.path(), "As schema_file, for the key."),
		list("primary_key", &s.PrimaryKey, columnName, "Makes the source a table over a compacted topic, for FOR SYSTEM_TIME AS OF."),
		value("start", &s.Start, d.start(),
			"Where to read from on the first run. A time without an offset is in the job's time_zone.").defaults("earliest"),
		value("max_dead_ratio", &s.MaxDeadRatio, ratio,
			"The job stops when more than this share of a partition's last 1,000 records is dead. At 1 it never does.").defaults("0.5"),
		watermarkKey(s),
	).needed().recording(&s.Places).then(func() { d.finishSource(s) })
}

func watermarkKey(s *Source) key {
	w := &Watermark{}
	quiet := key{name: "advance_when_quiet", label: "off, true or a duration",
		doc: "Lets event time follow the clock once the whole input has been quiet this long; true means idle_timeout. " +
			"Records that then arrive behind it are late.",
		schema: anyOf(boolean.schema, durationOr("off").schema),
		set: func(text Text) (err error) {
			if w.advanceWhenQuiet, err = boolean.parse(text.Value); err != nil {
				w.QuietAfter, err = durationOr("off").parse(text.Value)
				w.advanceWhenQuiet = true
			}
			return err
		}}
	return section("watermark", "Gives the source event time.",
		value("column", &w.Column, kind[string]{"column", columnName.schema, columnName.parse},
			"The TIMESTAMP or TIMESTAMP_LTZ column that holds a record's event time.").needed(),
		value("delay", &w.Delay, duration, "How far a record may be behind the newest of its partition and still be on time.").defaults("0s"),
		value("idle_timeout", &w.IdleTimeout, durationOr("off"),
			"A partition that is read to its end and silent this long stops holding windows back.").defaults("1m"),
		value("max_future", &w.MaxFuture, durationOr("off"), "A record dated further ahead of the clock is a dead letter.").defaults("5m"),
		quiet.defaults("off"),
	).whenGiven(func() { s.Watermark = w }).then(w.fillQuietAfter)
}

func (d *decoder) queryKey(name string) key {
	q := &Query{Name: name}
	sink := &q.Sink
	return section(name, "A query and its output.",
		sqlText("sql", func(text Text) { q.SQL = text }, `One SELECT, best written under "sql: |".`).needed(),
		section("sink", "The output topic. A query that another reads has one only if this key is given.",
			value("topic", &sink.Topic, kafkaName(maxTopicLength), "The topic to write.").defaultsTo("`<application>-<query>`"),
			value("format", &sink.Format, oneOf(serde.JSON, serde.Avro), "The encoding of a row.").defaults("json"),
			value("schema_file", &sink.SchemaFile, d.path(), "For avro: the .avsc file to write plain Avro with, in place of the registry."),
			list("key", &sink.Key, columnName,
				"The columns of the record key. For an updating query they must contain the row's identity.").defaultsTo("the row's identity"),
			value("key_format", &sink.KeyFormat, oneOf(serde.JSON, serde.Avro, serde.Raw),
				"The encoding of the key. With raw, the key is its one column.").defaultsTo("as format; json beside a schema_file"),
			value("partitions", &sink.Partitions, integer(1, MaxParallelism), "Of the topic, if aggsvc creates it."),
		).whenGiven(func() { sink.Named = true }),
		value("allowed_lateness", &q.AllowedLateness, duration,
			"For this long after a window closes, a record still counts and sends a corrected row.").defaults("0s"),
		value("emit_every", &q.EmitEvery, durationOr("off"), "Sends early rows, this often, for open windows that changed.").defaults("off"),
		value("state_ttl", &q.StateTTL, durationOr("forever"),
			"Without a window: a group that has had no record for this long is forgotten.").defaults("forever"),
		value("parallelism", &q.Parallelism, integer(1, MaxParallelism), "Partitions of the query's internal topics.").defaultsTo("`runtime.parallelism`"),
		value("time_zone", &q.TimeZone, timeZone, "The zone for this query.").defaultsTo("the job's"),
		value("split_distinct", &q.SplitDistinct, splitChoice,
			"Spreads DISTINCT aggregates over tasks by the value's hash, for few or hot keys.").defaults("auto"),
	).needed().recording(&q.Places).then(func() { d.finishQuery(q) })
}

func (d *decoder) runtimeKey(r *Runtime) key {
	return section("runtime", "How an instance runs.",
		value("parallelism", &r.Parallelism, integer(1, MaxParallelism),
			"Partitions of each internal topic, and so the most tasks that a later stage has.").defaults("8"),
		value("commit_interval", &r.CommitInterval, durationWithin(time.Millisecond, MaxCommitInterval),
			"The longest time between commits. With batch_size it makes the mini-batch: whichever is reached first.").defaults("1s"),
		value("batch_size", &r.BatchSize, integer(1, MaxBatchSize), "Partial results that are held before a flush.").defaults("100000"),
		value("memory", &r.Memory, memorySize, "The budget for the process. State beyond it lives on disk.").defaults("1GiB"),
		value("state_dir", &r.StateDir, d.path(), "The local cache of state, one for each instance. Deleting it loses nothing.").defaults("state"),
		value("instance_id", &r.InstanceID, kafkaName(maxTopicLength),
			"The instance's static member name, different for each instance.").defaultsTo("kept in state_dir"),
		value("session_timeout", &r.SessionTimeout, durationWithin(100*time.Millisecond, time.Hour),
			"How long a silent instance keeps its tasks. The brokers bound it too.").defaults("10s"),
	).recording(&r.Places)
}

func (d *decoder) httpKey(h *HTTP) key {
	return section("http", "The status page, probes, metrics and API.",
		value("listen", &h.Listen, address("127.0.0.1:8080", true),
			"The address to serve on. Port 0 picks a free one, and so does the default when 8080 is taken.").defaults("127.0.0.1:8080"),
		secret("token", &h.Token, "On any address but loopback, whatever shows record data or profiles needs this token."),
		d.fileOf("token", &h.Token),
		value("advertise", &h.Advertise, address("aggsvc-0.aggsvc:8080", false), "The address at which other instances reach this one."),
	).recording(&h.Places).then(func() { h.ListenDefaulted = !h.Has("listen") })
}
