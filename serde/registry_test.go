package serde_test

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"aggsvc/column"
	"aggsvc/serde"
)

func connect(t testing.TB, config serde.RegistryConfig) *serde.Registry {
	registry := must(serde.NewRegistry(config))
	t.Cleanup(registry.Close)
	return registry
}

func newRegistry(t testing.TB) (*srfake.Registry, *serde.Registry) {
	fake := srfake.New()
	t.Cleanup(fake.Close)
	return fake, connect(t, serde.RegistryConfig{URL: fake.URL()})
}

func framed(id int, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), data...)
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for", what)
		}
	}
}

// await is show, once the record's schema has come.
func (p *probe) await(t testing.TB, data []byte) string {
	t.Helper()
	eventually(t, "the schema", func() bool { return !errors.Is(p.decode(data), serde.ErrUnavailable) })
	return p.show(data)
}

func TestRegistryAvroVersions(t *testing.T) {
	fake, registry := newRegistry(t)
	fake.SeedSchema("place", 1, 9, sr.Schema{Schema: `{"type":"record","name":"geo.Place","fields":[{"name":"city","type":"string"}]}`})
	fake.SeedSchema("t-value", 1, 1, sr.Schema{Schema: avroRecord(`{"name":"n","type":"int"},{"name":"who","type":"string"}`)})
	fake.SeedSchema("t-value", 2, 2, sr.Schema{
		Schema: avroRecord(`{"name":"user","type":"string","aliases":["who"]},{"name":"n","type":"long"},
			{"name":"place","type":["geo.Place","null"],"default":{"city":"Oslo"}},
			{"name":"fee","type":{"type":"bytes","logicalType":"decimal","precision":4,"scale":2},"default":"\u00ff"},
			{"name":"tags","type":{"type":"array","items":"int"},"default":[1]}`),
		References: []sr.SchemaReference{{Name: "geo.Place", Subject: "place", Version: 1}},
	})
	fake.SeedSchema("other", 1, 3, sr.Schema{Schema: `{}`, Type: sr.TypeJSON})
	columns := must(registry.ColumnsOfSubject(t.Context(), "t-value", ""))
	old, recent := framed(1, avroBytes(7, "ann")), framed(2, avroBytes("bo", 8, 1, "\x01", 0))
	for _, subject := range []string{"t-value", ""} {
		p := newProbe(serde.ReaderConfig{Format: serde.Avro, Registry: registry, Subject: subject, Fields: columns})
		for range 2 {
			expect(t, p.await(t, old), `{"user":"ann","n":7,"place":{"city":"Oslo"},"fee":-0.01,"tags":[1]}`)
			expect(t, p.await(t, recent), `{"user":"bo","n":8,"place":null,"fee":0.01,"tags":[]}`)
		}
		expect(t, fmt.Sprint(p.Unseen()), "[]")
	}
	p := newProbe(serde.ReaderConfig{Format: serde.Avro, Registry: registry, Subject: "gone", Fields: fields("who", text, "N", bigint)})
	expect(t, p.await(t, recent), `{"who":"bo","N":null}`)
	expect(t, fmt.Sprint(p.Unseen()), `[column N: no record has had a field "N", so it is always NULL; did you mean "n"?]`)
	expect(t, p.await(t, framed(3, nil)), `error: schema id 3: it is a schema for json, not avro`)
	expect(t, p.await(t, framed(404, nil)), `error: schema id 404: the schema registry does not have it`)
	expect(t, p.show([]byte(`{"who":1}`)), `error: frame ... schema_file`)
	expect(t, errorText(registry.ColumnsOfSubject(t.Context(), "gone", "")), `error: subject "gone": the schema registry does not have it`)
}

func TestRegistryProtobuf(t *testing.T) {
	fake, registry := newRegistry(t)
	fake.SeedSchema("money", 1, 9, sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; message Money { int32 cents = 1; }`})
	fake.SeedSchema("t-value", 1, 1, sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; message Order { int32 old_name = 1; }`})
	fake.SeedSchema("t-value", 2, 2, sr.Schema{
		Type: sr.TypeProtobuf, References: []sr.SchemaReference{{Name: "lib/money.proto", Subject: "money", Version: 1}},
		Schema: `syntax = "proto3"; import "lib/money.proto"; import "confluent/meta.proto";
			message Order { int64 n = 1 [(confluent.field_meta).doc = "x"]; Money price = 2; }
			message Outer { message Inner { int32 n = 5; } }`,
	})
	p := newProbe(serde.ReaderConfig{Format: serde.Protobuf, Registry: registry, Fields: must(registry.ColumnsOfSubject(t.Context(), "t-value", ""))})
	inner := framed(2, []byte{4, 2, 0, 5 << 3, 6})
	expect(t, p.await(t, framed(2, []byte{0, 1 << 3, 4, 2<<3 | 2, 2, 1 << 3, 9})), `{"n":4,"price":{"cents":9}}`)
	expect(t, p.await(t, framed(1, []byte{0, 1 << 3, 5})), `{"n":5,"price":null}`)
	expect(t, p.await(t, inner), `{"n":6,"price":null}`)
	expect(t, p.await(t, framed(2, []byte{2, 10})), `error: no message at the record's indexes [5]`)
	expect(t, p.show(framed(2, nil)), `error: message indexes`)
	described := must(registry.DescribeRecord(t.Context(), inner))
	expect(t, fmt.Sprint(described.Format, " ", column.RowOf(described.Columns...)), "protobuf ROW<n INT>")
}

// breakWith makes the fake answer every request so, and counts them.
func breakWith(fake *srfake.Registry, status int, body string) *atomic.Int64 {
	var hits atomic.Int64
	fake.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		if hits.Add(1); status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return true
	})
	return &hits
}

func TestRegistryOutage(t *testing.T) {
	for _, c := range []struct {
		status      int
		body, cause string
	}{
		{0, ``, "EOF"},
		{500, `{"error_code":50001,"message":"store error"}`, "store error"},
		{401, `{"error_code":401,"message":"Unauthorized"}`, "schema_registry.auth"},
		{404, `<html>no such page</html>`, "answered 404"},
		{200, `<html>log in</html>`, "schema_registry.url"},
		{200, `{}`, "holds no schema"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			t.Parallel()
			fake, registry := newRegistry(t)
			fake.SeedSchema("t-value", 1, 1, sr.Schema{Schema: `"long"`})
			hits := breakWith(fake, c.status, c.body)
			p := newProbe(serde.ReaderConfig{Format: serde.Avro, Registry: registry, Fields: fields("n", bigint)})
			eventually(t, "retries", func() bool {
				err := p.decode(framed(1, avroBytes(3)))
				if !errors.Is(err, serde.ErrUnavailable) {
					t.Fatalf("during the outage: %v", err)
				}
				return hits.Load() >= 3 && strings.Contains(err.Error(), c.cause)
			})
			fake.ClearInterceptors()
			expect(t, p.await(t, framed(1, avroBytes(3))), `{"n":3}`)
		})
	}
}

func TestRegistryBoundsFetches(t *testing.T) {
	fake, registry := newRegistry(t)
	var asked atomic.Int64
	fake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		asked.Add(1)
		<-r.Context().Done()
		return true
	})
	p := newProbe(serde.ReaderConfig{Format: serde.Avro, Registry: registry})
	for id := range 1000 {
		if err := p.decode(framed(id, nil)); !errors.Is(err, serde.ErrUnavailable) {
			t.Fatal(err)
		}
	}
	eventually(t, "a request", func() bool { return asked.Load() > 0 })
	registry.Close()
	if err := p.decode(framed(0, nil)); !errors.Is(err, serde.ErrUnavailable) || asked.Load() > 16 {
		t.Errorf("after %d requests and Close: %v", asked.Load(), err)
	}
}

func TestRegistryTLSAndCredentials(t *testing.T) {
	for header, config := range map[string]serde.RegistryConfig{
		"Basic " + base64.StdEncoding.EncodeToString([]byte("ann:secret")): {Username: "ann", Password: "secret"},
		"Bearer secret": {Token: "secret"},
	} {
		fake := srfake.NewRegistry(srfake.WithAuth(header))
		fake.SeedSchema("t-key", 1, 1, sr.Schema{Schema: `"long"`})
		server := httptest.NewTLSServer(fake.Handler())
		t.Cleanup(server.Close)
		config.URL, config.TLS = server.URL+"/", server.Client().Transport.(*http.Transport).TLSClientConfig
		expect(t, fmt.Sprint(must(connect(t, config).ColumnsOfSubject(t.Context(), "t-key", ""))), "[{value BIGINT}]")
		config.Password, config.Token = "wrong-secret", "wrong-secret"
		refusal := errorText(connect(t, config).ColumnsOfSubject(t.Context(), "t-key", ""))
		if expect(t, refusal, "error: schema_registry.auth"); strings.Contains(refusal, "secret") {
			t.Error("the message shows a secret:", refusal)
		}
	}
}

func TestWriterPrepare(t *testing.T) {
	fake, registry := newRegistry(t)
	config := serde.WriterConfig{Format: serde.Avro, Fields: resultColumns, Registry: registry, Subject: "out-value"}
	manual := must(serde.NewWriter(config))
	expect(t, errorText(0, manual.Prepare(t.Context())), `error: subject "out-value" ... auto_register`)

	config.AutoRegister = true
	automatic, hits := must(serde.NewWriter(config)), breakWith(fake, 503, "down")
	cancelled, cancel := context.WithCancel(t.Context())
	abandoned, prepared := make(chan error), make(chan error)
	go func() { abandoned <- automatic.Prepare(cancelled) }()
	eventually(t, "a retry", func() bool { return hits.Load() >= 2 })
	cancel()
	expect(t, errorText(0, <-abandoned), "error: canceled")
	before := hits.Load()
	go func() { prepared <- automatic.Prepare(t.Context()) }()
	eventually(t, "another retry", func() bool { return hits.Load() >= before+2 })
	fake.ClearInterceptors()
	if err := errors.Join(<-prepared, manual.Prepare(t.Context())); err != nil {
		t.Fatal(err)
	}

	p, rows := newProbe(serde.ReaderConfig{Format: serde.Avro, Registry: registry, Fields: resultColumns}), results()
	asJSON := must(must(serde.NewWriter(serde.WriterConfig{Format: serde.JSON, Fields: resultColumns})).NewEncoder().Encode(nil, rows, 300))
	expect(t, p.await(t, must(manual.NewEncoder().Encode(nil, rows, 300))), string(asJSON))
}
