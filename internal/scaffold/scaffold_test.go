package scaffold

import (
	"strings"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"

	"aggsvc/internal/config"
	"aggsvc/internal/inputfile"
	"aggsvc/internal/plan"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func sampleOf(content string) (*Sample, error) {
	file, err := inputfile.Open("sample", strings.NewReader(content), inputfile.Options{})
	if err != nil {
		return nil, err
	}
	return SampleFile(file)
}

// draft writes a job for a sample, and checks that it can be planned.
func draft(t *testing.T, sample *Sample, options Options, environ ...string) string {
	t.Helper()
	options.Now = now
	d, err := Write(t.Context(), sample, options)
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.ParseWithEnv("job.yaml", d.YAML, environ)
	if err == nil {
		_, err = plan.Build(t.Context(), cfg, plan.Options{})
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, d.YAML)
	}
	return string(d.YAML)
}

func expect(t *testing.T, content string, options Options, wanted ...string) {
	t.Helper()
	sample, err := sampleOf(content)
	if err != nil {
		t.Fatal(err)
	}
	if decoded, _ := sample.decode(t.Context()); len(decoded.partitions) != len(sample.Records) {
		t.Errorf("the columns read %d of %d records", len(decoded.partitions), len(sample.Records))
	}
	job := draft(t, sample, options)
	for _, want := range wanted {
		if !strings.Contains(job, want) {
			t.Errorf("no %q in\n%s", want, job)
		}
	}
}

func TestInferredTypes(t *testing.T) {
	expect(t, `{"n":1,"x":1,"price":2.50,"ok":true,"mixed":1,"none":null,"zip":"01234","big":12345678901234567890123,"r":{"d":"2025-03-14","l":[1]},"m":{}}
{"n":2,"x":0.125,"price":3,"mixed":{"a":1},"r":{"t":"2025-03-14T09:00:00.000001+01:00"}}`, Options{Topic: "t"},
		"- n BIGINT", "- x DOUBLE", "- price DECIMAL(18, 2)", "- ok BOOLEAN", "- mixed STRING", "none", "- zip STRING", "- big STRING",
		"- r ROW<d DATE, l ARRAY<BIGINT>, t TIMESTAMP_LTZ(6)>", "- m MAP<STRING, STRING>", "SUM(price)")
	expect(t, "zip,n,ok,shop,ts\n01234,NA,TRUE,NA,2025-03-14 09:00\n12345,7,false,a,2025-03-14 09:01\n12345,8,,a,2025-03-14 09:02\n", Options{Topic: "t"},
		"- zip STRING", "- n BIGINT", "- ok BOOLEAN", "- shop STRING", "column: ts")
	expect(t, "shop;amount\na;1.240,90\nb;7,25\n", Options{Topic: "t"}, "- amount DECIMAL(18, 2)")
}

func TestEventTime(t *testing.T) {
	for content, wanted := range map[string][]string{
		"user_id,t\n1741942805,1741942805\n1741942806,1741942765\n":                   {"AS TO_TIMESTAMP_LTZ(t, 0)", "delay: 1m # the sample was up to 40s"},
		"x\n1741942805000\n1741960805000\n":                                           {"AS TO_TIMESTAMP_LTZ(x, 3)", "delay: 5s", "'1' HOUR"},
		"x\n1741942805000000\n":                                                       {"AS TO_TIMESTAMP_LTZ(x / 1000, 3)"},
		"time\n1741942805.125\n":                                                      {"AS TO_TIMESTAMP_LTZ("},
		"born,seen\n1990-01-01 00:00,2025-03-14 09:00\n1980-01-01,2025-03-14 09:01\n": {"column: seen"},
		"d\n2025-01-01\n2025-03-01\n":                                                 {"CAST(d AS TIMESTAMP(3))", "'1' DAY"},
		`{"meta":{"at":"2025-03-14T09:00:00Z"},"event_time":1}`:                       {"event_time_ AS meta."},
		"ts\n2026-01-01 08:00\n":                                                      {"max_future: off"},
		"t\n14/03/2025 09:00\n01/04/2025 09:00\n":                                     {"AS TO_TIMESTAMP(t, 'd/M/yyyy H:mm')"},
		"t\n03/04/2025 09:00\n":                                                       {"no field was clearly a time"},
		"phone\n2125550100\n":                                                         {"METADATA FROM 'timestamp'"},
	} {
		expect(t, content, Options{Topic: "t"}, wanted...)
	}
}

func TestARareBadTimeKeepsItsColumn(t *testing.T) {
	sample, _ := sampleOf(strings.Repeat(`{"ts":"2025-03-14T09:00:00Z"}`+"\n", 200) + `{"ts":"soon"}`)
	if job := draft(t, sample, Options{Topic: "t"}); !strings.Contains(job, "- ts TIMESTAMP_LTZ(3)") {
		t.Error(job)
	}
}

func drafted(t *testing.T, content string) *Draft {
	t.Helper()
	sample, err := sampleOf(content)
	if err != nil {
		t.Fatal(err)
	}
	d, err := Write(t.Context(), sample, Options{Topic: "t"})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestRowsLeftOut(t *testing.T) {
	const rows = "Oslo,1.50,2025-03-14 09:00\nBern,2.25,2025-03-14 09:01\n"
	for first, want := range map[string]string{
		",$,":                             "sample:2: it looks like a row of units",
		"name,EUR,UTC":                    "sample:2: it looks like a row of units",
		"Oslo,1,5,2025-03-14 09:00":       "sample:2: the header has 3 cells and this row has 4",
		"Z\xfcrich,1.50,2025-03-14 09:00": `sample:2: column shop: "Z\xfcrich" is not UTF-8`,
	} {
		d := drafted(t, "shop,amount,ts\n"+first+"\n"+rows)
		if job := string(d.YAML); !strings.Contains(job, "amount DECIMAL(18, 2)\n      - ts TIMESTAMP(3)") || !strings.Contains(d.Summary, "left out 1 of the sample, such as "+want) {
			t.Errorf("%q: %s\n%s", first, d.Summary, job)
		}
	}
	expect(t, "shop,amount,ts\nRiga,unknown,2025-03-14 09:00\n"+rows, Options{Topic: "t"}, "- amount STRING")
	expect(t, "shop,amount,ts\nRiga,NA,\n"+rows, Options{Topic: "t"}, "- amount DECIMAL(18, 2)")
}

func TestAvroRecordLeftOut(t *testing.T) {
	var file strings.Builder
	w, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &file, Schema: `{"type":"record","name":"r","fields":[
		{"name":"shop","type":"string"},{"name":"ts","type":{"type":"long","logicalType":"timestamp-millis"}}]}`})
	if err == nil {
		err = w.Append([]any{map[string]any{"shop": "Z\xfcrich", "ts": now}})
	}
	if err != nil {
		t.Fatal(err)
	}
	if d := drafted(t, file.String()); !strings.Contains(d.Summary, "event time from ts") || !strings.Contains(d.Summary, "record 1: column shop") {
		t.Error(d.Summary)
	}
}

func TestNoColumns(t *testing.T) {
	for content, want := range map[string]string{
		"shop,amount\nOslo,1,5\n": "sample:2: the header has 2 cells and this row has 3",
		"{shop: 1}\n":             "sample:1: invalid JSON: expected a key in double quotes",
		"shop,amount\n":           "sample: read as CSV, it has no row with a field",
	} {
		if _, err := sampleOf(content); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestOddNames(t *testing.T) {
	row := "{\"user\":\"a\",\"a: b #c\":1,\"${HOME}\":2,\"x`y\":{\"select\":1},\"@timestamp\":\"2025-03-14T09:00:00Z\",\"records\":1,\"window_start\":1}\n"
	for _, topic := range []string{"order", "2024.Page-Views", "null", "_"} {
		expect(t, row+row+strings.Replace(row, `"a"`, `"b"`, 1), Options{Topic: topic}, "'`a: b #c` BIGINT'", "$${HOME}", "`x``y` ROW<`select` BIGINT>")
	}
	for _, name := range []string{" ts", "ts\u00a0", "`ts`", ","} {
		expect(t, `{"`+name+`":"2025-03-14 09:00"}`, Options{Topic: "t"}, "column: event_time")
	}
}

func TestSecretsBecomeVariables(t *testing.T) {
	sample, _ := sampleOf("n\n1\n")
	job := draft(t, sample, Options{Topic: "t", Connection: map[string]string{
		"AGGSVC_KAFKA__BROKERS": "a:1, b:2", "AGGSVC_KAFKA__TLS": "true", "AGGSVC_KAFKA__TLS__SERVER_NAME": "k",
		"AGGSVC_KAFKA__SASL__MECHANISM": "plain", "AGGSVC_KAFKA__SASL__USERNAME": "ann", "AGGSVC_KAFKA__SASL__PASSWORD": "hunter2",
		"AGGSVC_SCHEMA_REGISTRY__URL": "http://r", "AGGSVC_SCHEMA_REGISTRY__AUTH__TOKEN": "hunter2",
	}}, "AGGSVC_KAFKA__SASL__PASSWORD=x", "AGGSVC_SCHEMA_REGISTRY__AUTH__TOKEN=x")
	if strings.Contains(job, "hunter2") || !strings.Contains(job, "password: ${AGGSVC_KAFKA__SASL__PASSWORD}") || !strings.Contains(job, "username: ann") {
		t.Error(job)
	}
}

func FuzzInfer(f *testing.F) {
	f.Add(`{"a":[{"b":1.5}],"ts":1741942805000}` + "\n" + `{"a":"2025-03-14"}`)
	f.Add("a;b\n1;2025-03-14 09:00\n")
	f.Fuzz(func(t *testing.T, content string) {
		if sample, err := sampleOf(content); err == nil {
			draft(t, sample, Options{Topic: "t"})
		}
	})
}
