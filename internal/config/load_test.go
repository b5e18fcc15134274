package config

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"aggsvc/serde"
)

func TestDefaults(t *testing.T) {
	job := parse(t, minimal+"runtime:\nkafka:\n  # brokers: [a:1]\n")
	s, q := job.Sources[0], job.Queries[0]
	equal(t, job.Kafka, Kafka{Places: job.Kafka.Places, CreateTopics: true, ReplicationFactor: -1})
	equal(t, job.SchemaRegistry, SchemaRegistry{Places: job.SchemaRegistry.Places, AutoRegister: true})
	equal(t, s, Source{Places: s.Places, Name: "orders", Topic: "orders", Format: serde.JSON, Subject: "orders-value", Columns: s.Columns,
		MaxDeadRatio: 0.5, Watermark: &Watermark{Column: "ts", IdleTimeout: time.Minute, MaxFuture: 5 * time.Minute}})
	equal(t, q.SQL.Value, "SELECT *\nFROM orders\n")
	q.SQL = Text{}
	equal(t, q, Query{Places: q.Places, Name: "all", Sink: Sink{Topic: "shop-all", Format: serde.JSON, KeyFormat: serde.JSON}, Parallelism: 8, TimeZone: time.UTC})
	equal(t, job.Runtime, Runtime{Places: job.Runtime.Places, Parallelism: 8, CommitInterval: time.Second, BatchSize: 100_000,
		Memory: 1 << 30, StateDir: filepath.Join("jobs", "state"), SessionTimeout: 10 * time.Second})
	equal(t, job.HTTP, HTTP{Places: job.HTTP.Places, Listen: "127.0.0.1:8080", ListenDefaulted: true})
	equal(t, job.Log, Log{slog.LevelInfo, "text"})
	equal(t, parse(t, minimal+"    sink: {}").Queries[0].Sink.Named, true)
	equal(t, parse(t, minimal, "AGGSVC_SOURCES__ORDERS__WATERMARK__ADVANCE_WHEN_QUIET=true").Sources[0].Watermark.QuietAfter, time.Minute)
}

func TestEveryKey(t *testing.T) {
	job := everything(t)
	equal(t, reveal(t, job.Kafka.SASL.ClientSecret), " hunter2")
	job.Kafka.SASL.ClientSecret = Secret{}
	equal(t, job.Kafka, Kafka{job.Kafka.Places, []string{"a:9092", "[::1]:9093"}, TLS{true, "jobs/certs/ca.pem", "/etc/me.pem", "me.key", "kafka"},
		SASL{Mechanism: OAuthBearer, TokenURL: "https://id.example.com/token", ClientID: "billing", Scopes: []string{"read", "write"},
			Extensions: map[string]string{"logicalCluster": "lkc-1"}}, false, 3})
	r := job.SchemaRegistry
	equal(t, []any{r.URL, r.Auth.Username, reveal(t, r.Auth.Password), r.TLS, r.AutoRegister},
		[]any{"https://registry.example.com", "reader", "hunter2", TLS{Enabled: true}, false})

	zebra, pie := job.Sources[0], job.Sources[1]
	equal(t, zebra, Source{zebra.Places, "zebra", "shop.orders", serde.Protobuf, "jobs/order.proto", "shop.Order", "shop.orders-value", serde.Avro,
		"jobs/key.avsc", []string{"id", "line no"}, nil, Start{StartAtTime, zebra.Start.Time}, nil, 1,
		&Watermark{"ts", 90 * time.Second, 0, time.Hour, true, 10 * time.Second}})
	equal(t, zebra.Start.Time.UTC().Format(time.DateTime), "2025-03-04 14:30:00")
	equal(t, pie, Source{Places: pie.Places, Name: "Apple-Pie", Topic: "Apple-Pie", Format: serde.Avro, Subject: "pies",
		PrimaryKey: []string{"id"}, Start: Start{Kind: StartLatest}, MaxDeadRatio: 0.5})

	second, first := job.Queries[0], job.Queries[1]
	second.SQL = Text{}
	equal(t, second, Query{second.Places, "second", Text{}, Sink{true, "out", serde.Avro, "jobs/out.avsc", []string{"k"}, serde.Raw, 12},
		time.Hour, 10 * time.Second, 7 * day, 2, time.FixedZone("UTC+05:30", 19800), SplitNever})
	equal(t, []any{first.Parallelism, first.Has("parallelism"), first.TimeZone.String()}, []any{16, false, "America/New_York"})
	equal(t, second.At("sink.key").String()+" "+first.At("sink.key").String(), "jobs/job.yaml:40:61 jobs/job.yaml:47:3")

	equal(t, job.Runtime, Runtime{job.Runtime.Places, 16, 250 * time.Millisecond, 1000, 3 << 29, "/var/lib/aggsvc", "pod-0", 30 * time.Second})
	h := job.HTTP
	equal(t, []any{h.Listen, h.ListenDefaulted, reveal(t, h.Token), h.Advertise}, []any{":0", false, "hunter2", "pod-0.aggsvc:8080"})
	equal(t, job.Log, Log{slog.LevelWarn, "json"})
}

func TestValuesKeepTheirText(t *testing.T) {
	job := parse(t, strings.Replace(minimal, "shop", "010", 1)+"http: {token: 1.50}\nruntime: {parallelism: 010, instance_id: no}")
	equal(t, []any{job.Application, reveal(t, job.HTTP.Token), job.Runtime.Parallelism, job.Runtime.InstanceID}, []any{"010", "1.50", 10, "no"})
}

func TestAnchorsAndMerges(t *testing.T) {
	job := parse(t, strings.Replace(strings.Replace(minimal, "orders:", "orders: &o", 1), "queries:", "  more: {<<: *o, topic: m}\nqueries:", 1))
	equal(t, []string{job.Sources[1].Topic, job.Sources[1].Columns[0].Value, job.Sources[1].Watermark.Column}, []string{"m", "ts TIMESTAMP(3)", "ts"})
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(minimal)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM":          "\ufeff" + minimal,
		"CRLF":         strings.ReplaceAll(minimal, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(minimal, "\n", "\r"),
		"UTF-16":       utf16,
		"no last line": strings.TrimSpace(minimal),
		"last marker":  minimal + "---\n# nothing\n",
	} {
		t.Run(name, func(t *testing.T) {
			job := parse(t, text)
			equal(t, job.Application+" "+strings.TrimSpace(job.Queries[0].SQL.Value), "shop SELECT *\nFROM orders")
			equal(t, job.Queries[0].SQL.At(2, 6), Place{"jobs/job.yaml", 11, 12})
		})
	}
}

func TestLoad(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "job.yaml")
	if _, err := Load(path); !errors.Is(err, os.ErrNotExist) || !strings.HasPrefix(err.Error(), path+": cannot read the job file") {
		t.Errorf("got %v", err)
	}
	for name, content := range map[string]string{"job.yaml": minimal + "http: {token_file: token}", "token": "hunter2\r\n"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("AGGSVC_RUNTIME__PARALLELISM", "3")
	job, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []any{reveal(t, job.HTTP.Token), job.Runtime.Parallelism}, []any{"hunter2", 3})
}

func FuzzParse(f *testing.F) {
	f.Add(minimal)
	f.Add(read(f, "testdata/everything.yaml"))
	for _, written := range sqlAsWritten {
		f.Add(withSQL(written))
	}
	f.Fuzz(func(t *testing.T, text string) {
		job, err := ParseWithEnv("job.yaml", []byte(text), []string{"CLIENT_SECRET=x", "V=a\nb"})
		if err != nil {
			if placed := new(*Error); !errors.As(err, placed) {
				t.Fatalf("%v has no place", err)
			}
			return
		}
		for _, q := range job.Queries {
			for column := range 20 {
				if at := q.SQL.At(1+column%3, column); at.Line < q.SQL.Place.Line {
					t.Fatalf("%v is before the value", at)
				}
			}
		}
	})
}
