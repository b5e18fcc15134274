package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/internal/config"
	"aggsvc/internal/engine"
	"aggsvc/internal/engine/report"
	"aggsvc/internal/plan"
	"aggsvc/test/broker"
	"aggsvc/topology"
)

const testToken = "correct horsé"

const jobFile = `
application: %[1]s
kafka: {brokers: [%[2]s]}
sources:
  orders:
    topic: %[1]s-orders
    columns: [shop STRING, amount BIGINT, ms BIGINT, "ts AS TO_TIMESTAMP_LTZ(ms, 3)"]
    watermark: {column: ts}
queries:
  revenue:
    sql: |
      SELECT window_end, shop, SUM(amount) AS revenue FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
      GROUP BY window_start, window_end, shop
  copies:
    sql: SELECT shop, amount FROM orders
runtime: {parallelism: 4, commit_interval: 50ms, state_dir: %[3]q}
http: {listen: "127.0.0.1:0"}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func planned(t *testing.T, text string) (*config.Job, *topology.Job) {
	cfg := must(config.ParseWithEnv("job.yaml", []byte(text), nil))
	return cfg, must(plan.Build(t.Context(), cfg, plan.Options{}))
}

// stub is an instance that answers as it is told to.
type stub struct {
	snapshot  report.Snapshot
	answer    report.Answer
	err       error
	described int
}

func (s *stub) Snapshot() report.Snapshot { return s.snapshot }

func (s *stub) Describe(context.Context) (*report.Application, error) {
	s.described++
	return &report.Application{Queries: []report.Query{}}, s.err
}

func (s *stub) Inspect(context.Context, string, map[string]string) (report.Answer, error) {
	return s.answer, s.err
}

// serveStub serves on loopback, under the rules of whatever address the gate stands for.
func serveStub(t *testing.T, s *stub, g gate) *httptest.Server {
	_, job := planned(t, fmt.Sprintf(jobFile, "shop", "unused:9092", t.TempDir()))
	g.log = slog.New(slog.DiscardHandler)
	server := httptest.NewServer(newHandler(s, job, g))
	t.Cleanup(server.Close)
	return server
}

// get takes headers as "Name: value".
func get(url string, headers ...string) (status int, body string) {
	request := must(http.NewRequest(http.MethodGet, url, nil))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func expect(t *testing.T, wantStatus int, wantText, url string, headers ...string) {
	t.Helper()
	if status, body := get(url, headers...); status != wantStatus || !strings.Contains(body, wantText) {
		t.Errorf("GET %s %q gave %d %.300s\nwant %d with %q", url, headers, status, body, wantStatus, wantText)
	}
}

func await(t *testing.T, wantText, url string, headers ...string) string {
	t.Helper()
	for deadline := time.Now().Add(40 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		status, body := get(url, headers...)
		if status == http.StatusOK && strings.Contains(body, wantText) {
			return body
		}
		if time.Now().After(deadline) {
			t.Fatalf("GET %s still gives %d %.500s\nwant %q", url, status, body, wantText)
		}
	}
}

// application is real instances on a broker.
type application struct {
	urls []string
	send func(values ...string)
}

func startApplication(t *testing.T, instances int) application {
	brokers, name := broker.ForTest(t), broker.UniqueName(t)
	cfg, job := planned(t, fmt.Sprintf(jobFile, name, strings.Join(brokers, ", "), t.TempDir()))
	cfg.HTTP.Token = config.NewSecret(testToken)
	client := must(kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.DefaultProduceTopic(name+"-orders")))
	t.Cleanup(client.Close)
	must(kadm.NewClient(client).CreateTopic(t.Context(), 1, -1, nil, name+"-orders"))

	app := application{send: func(values ...string) {
		for _, value := range values {
			must(client.ProduceSync(t.Context(), kgo.StringRecord(value)).First())
		}
	}}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	start := func(work func() error) {
		running.Go(func() {
			if err := work(); err != nil {
				t.Error(err)
			}
		})
	}
	for range instances {
		server := must(Listen(cfg.HTTP))
		instance := must(engine.New(cfg, job, engine.Options{Address: server.Address(), MinMembers: instances}))
		start(func() error { return instance.Run(t.Context()) })
		start(func() error { return server.Serve(t.Context(), instance, job, slog.New(slog.DiscardHandler)) })
		app.urls = append(app.urls, server.URL())
	}
	return app
}

func order(shop string, amount, second int64) string {
	return fmt.Sprintf(`{"shop":%s,"amount":%d,"ms":%d}`, must(json.Marshal(shop)), amount, 1000*second)
}
