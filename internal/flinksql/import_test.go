package flinksql

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"aggsvc/internal/config"
)

var update = flag.Bool("update", false, "rewrite the expected jobs")

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func scripts(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	return paths
}

// imported returns the job, followed by what was dropped as comments.
func imported(t *testing.T, name, script string) string {
	t.Helper()
	job, dropped, err := Import(name, []byte(script))
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range dropped {
		job = fmt.Appendf(job, "# %s\n", d)
	}
	return string(job)
}

func TestImport(t *testing.T) {
	for _, path := range scripts(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			got, golden := imported(t, filepath.Base(path), read(t, path)), strings.TrimSuffix(path, ".sql")+".yaml"
			if *update {
				if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if got != read(t, golden) {
				t.Errorf("differs from %s; rerun with -update and read the change:\n%s", golden, got)
			}
		})
	}
}

func TestScriptsAsEditorsSaveThem(t *testing.T) {
	script := read(t, "testdata/shop.sql")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(script)
	if err != nil {
		t.Fatal(err)
	}
	for name, saved := range map[string]string{
		"BOM":             "\ufeff" + script,
		"CRLF":            strings.ReplaceAll(script, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(script, "\n", "\r"),
		"trailing spaces": strings.ReplaceAll(script, "\n", "  \n"),
		"UTF-16":          utf16,
	} {
		if got := imported(t, "shop.sql", saved); got != read(t, "testdata/shop.yaml") {
			t.Errorf("%s gives another job:\n%s", name, got)
		}
	}
}

func TestSecretsBecomeVariables(t *testing.T) {
	secured := read(t, "testdata/secured.sql")
	oauth := strings.NewReplacer("SCRAM-SHA-512',", "OAUTHBEARER', 'properties.sasl.oauthbearer.token.endpoint.url' = 'https://id.example.com/token',",
		`username="billing" password=`, `clientId="billing" scope="kafka" extension_logicalCluster="lkc-1" clientSecret=`,
		"basic-auth.user-info", "bearer-auth.token").Replace(secured)
	for script, wants := range map[string][]string{
		secured: {"password: ${KAFKA_PASSWORD}", "password: ${SCHEMA_REGISTRY_PASSWORD}"},
		oauth:   {"client_secret: ${KAFKA_CLIENT_SECRET}", "token: ${SCHEMA_REGISTRY_TOKEN}", "logicalCluster: lkc-1", "scopes: [kafka]"},
		strings.Replace(secured, `hunter2; \"username=hunter2`, "${MINE}", 1):                                                          {"password: ${MINE}"},
		strings.Replace(secured, `"billing" password="hunter2; \"username=hunter2"`, `\"billing\" password=\"a username=hunter2\"`, 1): {"username: billing\n"},
	} {
		got := imported(t, "job.sql", script)
		if strings.Contains(got, "hunter2") {
			t.Errorf("a secret shows:\n%s", got)
		}
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("no %q in:\n%s", want, got)
			}
		}
	}
}

// plainScript is edited by each case.
const plainScript = `CREATE TABLE t (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
WITH ('connector' = 'kafka', 'topic' = 't', 'format' = 'json', 'properties.bootstrap.servers' = 'a:1');
CREATE TABLE sink (k STRING) WITH ('connector'='kafka', 'topic'='out', 'format'='json');
INSERT INTO sink SELECT k FROM t;`

func TestCredentialsInARegistrysAddress(t *testing.T) {
	for address, want := range map[string]string{
		"https://key:hunter2/x+y@r.example.com":              "url: https://r.example.com\n",
		"https://key:12/hunter2@r.example.com/v1":            "url: https://r.example.com/v1\n",
		"https://key:hunter2@${HOST}":                        "url: https://${HOST}\n",
		"https://key:a@hunter2,httpx@r.example.com":          "url: https://r.example.com\n",
		"https://k%40y:hunter2%@r.example.com":               "username: k@y\n",
		"https://r.example.com, https://key:hunter2@b:8081/": "url: https://r.example.com\n",
	} {
		got := imported(t, "job.sql", strings.Replace(plainScript, "'json'", "'avro-confluent', 'avro-confluent.url' = '"+address+"'", 1))
		if strings.Contains(got, "hunter2") || !strings.Contains(got, want) {
			t.Errorf("%s gives the secret, or no %q:\n%s", address, want, got)
		}
	}
}

func TestEdits(t *testing.T) {
	const registry = "'avro-confluent', 'avro-confluent.url' = 'http://r', 'avro-confluent.basic-auth.user-info' = "
	for _, c := range []struct {
		edits []string
		want  string
	}{
		{[]string{"AS ts)", "AS TIMESTAMPADD(DAY, -1, ts))"}, "delay: 1d"},
		{[]string{"AS ts)", "AS TIMESTAMPADD(MILLISECOND, -600000, ts))"}, "delay: 10m"},
		{[]string{"SELECT k FROM t", "WITH t AS (SELECT k FROM shop.t), u AS (SELECT k FROM t) SELECT k FROM u"}, "topic: t\n"},
		{[]string{"INSERT", "CREATE VIEW v AS SELECT k FROM t; INSERT", "SELECT k FROM t;", "WITH v AS (SELECT k FROM t) SELECT k FROM shop.v;"}, "\n  v:\n"},
		{[]string{"= 'json'", "= " + registry + "'ann:x'", "='json'", "=" + registry + "'bob:y'"}, "a job signs in to the registry once"},
		{[]string{"INSERT", "CREATE VIEW v AS SELECT k FROM t; SELECT k FROM v; SET 'table.local-time-zone' = 'Asia/Tokyo'; SELECT k FROM v; INSERT"},
			"the time zone Asia/Tokyo for view v"},
	} {
		if got := imported(t, "job.sql", strings.NewReplacer(c.edits...).Replace(plainScript)); !strings.Contains(got, c.want) {
			t.Errorf("with %q, there is no %q in:\n%s", c.edits, c.want, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"INSERT INTO sink SELECT k FROM t;", "", "job.sql: the script has no INSERT INTO or SELECT"},
		{"FROM t;", "FROM tt;", `job.sql:4:32: the script does not create "tt", so add its CREATE TABLE; did you mean "t"?`},
		{"INTO sink", "INTO snk", `did you mean "sink"?`},
		{"INTO sink", "INTO sink (j)", `job.sql:4:19: the table "sink" has no column "j"`},
		{"SELECT k", "SELECT k, ts", "job.sql:4:18: the query gives 2 columns where 1 are expected (k)"},
		{"FROM t;", "FROM t ORDER BY k;", "job.sql:4:34: ORDER BY is not supported"},
		{"FROM t;", "FROM t /*+ OPTIONS('scan.startup.mode'='latest-offset') */;", "move it to the table's WITH"},
		{"SELECT k", "SELECT /*+ OPTIONS('properties.ssl.key.password'='x') */ k", "move it to the table's WITH"},
		{"AS ts)", "AS TIMESTAMPADD(WEEK, -30501, ts))", "a watermark is its column less a fixed delay"},
		{"' = 'kafka'", "' = 'jdbc'", `has the connector "jdbc", and aggsvc reads only Kafka`},
		{"' = 'json'", "' = 'debezium-json'", `job.sql:2:45: the format "debezium-json" is not supported`},
		{"'='json'", "'='protobuf'", `the format "protobuf" is not supported`},
		{"' = 'json'", "' = 'avro-confluent'", "has no 'avro-confluent.url'"},
		{"'topic' = 't'", "'topic-pattern' = 't.*'", "needs exactly one 'topic'"},
		{"'topic' = 't'", "'topic' = 't;u'", "UNION ALL"},
		{"'topic'='out'", "'topic'='o ut'", `queries.sink.sink.topic: "o ut" holds " "`},
		{"'topic'='out'", "'topic'='out', 'properties.bootstrap.servers'='b:1'", "a job commits to one cluster"},
		{"'a:1'", "'a:1', 'properties.security.protocol'='SASL_SSL', 'properties.sasl.mechanism'='GSSAPI'", "Kerberos is not supported"},
		{"'a:1'", "'a:1', 'scan.startup.mode'='timestamp'", "needs 'scan.startup.timestamp-millis'"},
		{"'a:1'", "'a:1', 'key.format'='json', 'key.fields'='k', 'key.fields-prefix'='k', 'value.fields-include'='EXCEPT_KEY'",
			"'key.fields-prefix' is not supported"},
		{"'a:1'", "'a:1', 'key.format'='raw', 'key.fields'='ts', 'value.fields-include'='EXCEPT_KEY'", "holds this TIMESTAMP in binary"},
		{"'topic'='out'", "'topic'='t'", `job.sql:1:1: the script both writes and reads the topic "t"`},
		{"AS ts)", "AS CURRENT_TIMESTAMP)", "job.sql:1:64: a watermark is its column less a fixed delay"},
		{"TABLE sink", "TABLE t", `"t" is created twice`},
		{"INSERT", "ALTER TABLE t SET ('topic'='u'); INSERT", "ALTER cannot be imported"},
		{"INSERT", "SET 'table.exec.state.ttl' = 'long'; INSERT", `job.sql:4:1: "long" is not a duration`},
		{"INSERT", "SET 'table.local-time-zone' = 'Mars'; INSERT", `unknown time zone "Mars"`},
	} {
		_, _, err := Import("job.sql", []byte(strings.Replace(plainScript, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s:\n got %v\nwant %s", c.new, err, c.want)
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, path := range scripts(f) {
		f.Add(read(f, path))
	}
	f.Fuzz(func(t *testing.T, script string) {
		job, _, err := Import("job.sql", []byte(script))
		if placed := new(*config.Error); err != nil && !errors.As(err, placed) {
			t.Fatalf("%v has no place", err)
		}
		if err == nil && !strings.Contains(string(job), "${") {
			if _, err := config.ParseWithEnv("job.yaml", job, nil); err != nil {
				t.Fatalf("%v in:\n%s", err, job)
			}
		}
	})
}
