package config

import (
	"log/slog"
	"time"

	"aggsvc/serde"
)

// Job is a checked job file with every default filled in. Paths are resolved
// against the job file's folder. No file that it names has been opened, and no
// SQL has been parsed.
type Job struct {
	File           string // the name given to Load or Parse
	Application    string
	Kafka          Kafka
	SchemaRegistry SchemaRegistry
	TimeZone       *time.Location // default UTC
	Sources        []Source       // in file order; at least one
	Queries        []Query        // in file order; 1 to MaxQueries, named unlike any source
	Runtime        Runtime
	HTTP           HTTP
	Log            Log
}

// MaxQueries is the most queries that one job may hold.
const MaxQueries = 50

// Kafka says how to reach the cluster.
type Kafka struct {
	Places
	Brokers           []string // host:port; may be empty, since only some commands need it
	TLS               TLS
	SASL              SASL
	CreateTopics      bool // default true
	ReplicationFactor int  // default -1: the broker's
}

// TLS is off unless Enabled. CertFile and KeyFile come together.
type TLS struct {
	Enabled    bool
	CAFile     string // default: the system's roots
	CertFile   string
	KeyFile    string
	ServerName string
}

// Mechanism is a SASL mechanism.
type Mechanism string

// The SASL mechanisms.
const (
	NoSASL      Mechanism = ""
	Plain       Mechanism = "plain"
	ScramSHA256 Mechanism = "scram-sha-256"
	ScramSHA512 Mechanism = "scram-sha-512"
	OAuthBearer Mechanism = "oauthbearer"
	AWSMSKIAM   Mechanism = "aws-msk-iam"
)

// SASL holds what its Mechanism needs, and nothing else.
type SASL struct {
	Mechanism    Mechanism
	Username     string // plain and scram
	Password     Secret // password or password_file
	TokenURL     string // oauthbearer, with the next four
	ClientID     string
	ClientSecret Secret // client_secret or client_secret_file
	Scopes       []string
	Extensions   map[string]string
	Region       string // aws-msk-iam; may be empty
}

// SchemaRegistry is in use when URL is not empty.
type SchemaRegistry struct {
	Places
	URL          string // http or https, without credentials
	Auth         RegistryAuth
	TLS          TLS
	AutoRegister bool // default true
}

// RegistryAuth is a Username with a Password, a bearer Token, or neither.
type RegistryAuth struct {
	Username string
	Password Secret // password or password_file
	Token    Secret // token or token_file
}

// Source is an input topic.
type Source struct {
	Places
	Name          string
	Topic         string       // default Name
	Format        serde.Format // default json
	SchemaFile    string       // .avsc or .proto; without it avro and protobuf use the registry
	Message       string       // protobuf message name; may be empty
	Subject       string       // default <Topic>-value
	KeyFormat     serde.Format // default raw for one key column, otherwise Format; empty without KeyColumns
	KeySchemaFile string
	KeyColumns    []string // columns that are read from the record key
	PrimaryKey    []string // makes the source a table
	Start         Start
	Columns       []Text     // column DDL; empty only with SchemaFile or a registry
	MaxDeadRatio  float64    // 0 to 1, default 0.5
	Watermark     *Watermark // or nil
}

// StartKind says where a source is read from on the first run.
type StartKind uint8

// The places to start from.
const (
	StartEarliest StartKind = iota // the default
	StartLatest
	StartAtTime
)

// Start is a source's first position.
type Start struct {
	Kind StartKind
	Time time.Time // for StartAtTime; one written without an offset is read in the job's time zone
}

// Watermark gives a source its event time.
type Watermark struct {
	Column           string
	Delay            time.Duration // default 0
	IdleTimeout      time.Duration // default 1m; 0 is off
	MaxFuture        time.Duration // default 5m; 0 is off
	advanceWhenQuiet bool          // default false
	// QuietAfter is how long the input is quiet before event time follows the
	// clock. `advance_when_quiet: true` makes it IdleTimeout (1m if that is off).
	QuietAfter time.Duration
}

// Query is one SQL statement and where its result goes.
type Query struct {
	Places
	Name            string
	SQL             Text
	Sink            Sink
	AllowedLateness time.Duration  // default 0: none
	EmitEvery       time.Duration  // default 0: no early rows
	StateTTL        time.Duration  // default 0: forever
	Parallelism     int            // default Runtime.Parallelism; Has("parallelism") tells which
	TimeZone        *time.Location // default Job.TimeZone
	SplitDistinct   Split
}

// Split says whether DISTINCT aggregates are spread by the hash of their value.
type Split uint8

// The values of split_distinct.
const (
	SplitAuto   Split = iota // the default: the planner decides
	SplitAlways              // true
	SplitNever               // false
)

// Sink is an output topic. Its defaults are filled in even when it is not Named.
type Sink struct {
	Named      bool         // the query has a sink key
	Topic      string       // default <application>-<query>
	Format     serde.Format // json (default) or avro
	SchemaFile string       // avro only; may be empty
	Key        []string     // default nil: the row's identity
	KeyFormat  serde.Format // json, avro or raw; default Format
	Partitions int          // of a topic that aggsvc creates; default 0: not set
}

// Runtime tunes an instance.
type Runtime struct {
	Places
	Parallelism    int           // default 8
	CommitInterval time.Duration // default 1s
	BatchSize      int           // default 100000
	Memory         int64         // bytes; default 1 GiB
	StateDir       string        // default "state" beside the job file
	InstanceID     string        // static member name; default empty: one is kept in StateDir
	SessionTimeout time.Duration // default 10s
}

// HTTP configures the status page, probes and metrics.
type HTTP struct {
	Places
	Listen          string // default 127.0.0.1:8080
	ListenDefaulted bool   // so a free port may be taken instead
	Token           Secret // token or token_file
	Advertise       string // host:port at which other instances reach this one; may be empty
}

// Log configures logging.
type Log struct {
	Level  slog.Level // default info
	Format string     // "text" (default) or "json"
}
