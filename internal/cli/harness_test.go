package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"aggsvc/internal/plan"
	"aggsvc/test/broker"
	"aggsvc/test/system/rig"
)

const revenueJob = `application: shop
runtime: {parallelism: 2}
http: {listen: "127.0.0.1:0"}
sources:
  orders:
    topic: orders
    columns:
      - shop STRING
      - amount INT
      - ts TIMESTAMP(3)
    watermark: {column: ts, delay: 5s}
queries:
  revenue:
    sql: |
      SELECT window_end, shop, SUM(amount) AS revenue
      FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
      WHERE amount > 0
      GROUP BY window_start, window_end, shop
`

// orders has two rows that are used, and then one filtered, one dead, one used and one late.
const orders = `{"shop":"a","amount":1,"ts":"2025-03-14 09:00:00"}
{"shop":"a","amount":2,"ts":"2025-03-14 09:00:30"}
{"shop":"a","amount":0,"ts":"2025-03-14 09:00:31"}
{"shop":"a","amount":"many","ts":"2025-03-14 09:00:32"}
{"shop":"b","amount":4,"ts":"2025-03-14 09:01:30"}
{"shop":"a","amount":8,"ts":"2025-03-14 09:00:40"}
`

const revenue = `{"window_end":"2025-03-14 09:01:00.000","shop":"a","revenue":3}
{"window_end":"2025-03-14 09:02:00.000","shop":"b","revenue":4}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inFolder moves the test to a new folder with these names and contents.
func inFolder(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		write(t, files[i], files[i+1])
	}
}

func write(t *testing.T, path, content string) { must(t, os.WriteFile(path, []byte(content), 0o644)) }

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

// command runs a command line that must end with that exit code, and returns its standard output and error.
func command(t *testing.T, code int, line string, stdin ...string) (out, log string) {
	t.Helper()
	var stdout, stderr rig.Output
	streams := Streams{In: strings.NewReader(strings.Join(stdin, "")), Out: &stdout, Err: &stderr}
	if got := Run(t.Context(), strings.Fields(line), streams, plan.Options{}); got != code {
		t.Errorf("%s: exit code %d, want %d:\n%s", line, got, code, &stderr)
	}
	return stdout.String(), stderr.String()
}

// background starts a command, whose outputs go to one buffer unless streams has its own Err. stop interrupts it and returns its exit code.
func background(t *testing.T, line string, streams Streams) (output *rig.Output, stop func() int) {
	ctx, cancel := context.WithCancel(t.Context())
	output, code := &rig.Output{}, make(chan int, 1)
	streams.Out, streams.Err = output, cmp.Or[io.Writer](streams.Err, output)
	go func() { code <- Run(ctx, strings.Fields(line), streams, plan.Options{}) }()
	stop = sync.OnceValue(func() int { cancel(); return <-code })
	t.Cleanup(func() { stop() })
	return output, stop
}

// await waits for a pattern in a command's output, and returns its first match.
func await(t *testing.T, output *rig.Output, pattern string) (found string) {
	t.Helper()
	rig.Until(t, func() error {
		found = regexp.MustCompile(pattern).FindString(output.String())
		return rig.Unless(found != "", "no %q in:\n%s", pattern, output)
	})
	return found
}

// closedPort returns a loopback address that was this test's a moment ago.
func closedPort(t *testing.T) string {
	address, err := broker.FreeAddr()
	must(t, err)
	return address
}

// cluster is a broker with one topic, and job.yaml over it in the test's folder.
type cluster struct {
	*rig.Kafka
	application, topic string
}

func newCluster(t *testing.T, values ...string) cluster {
	return clusterOn(t, broker.ForTest(t), values...)
}

func clusterOn(t *testing.T, brokers []string, values ...string) cluster {
	c := cluster{Kafka: rig.Connect(t, brokers), application: broker.UniqueName(t)}
	c.topic = "orders-" + c.application
	job := strings.NewReplacer("application: shop", "application: "+c.application, "topic: orders", "topic: "+c.topic).Replace(revenueJob)
	inFolder(t, "job.yaml", job+"kafka: {brokers: ["+strings.Join(brokers, ", ")+"]}\n")
	c.CreateTopic(c.topic, 1, nil)
	for _, value := range values {
		c.Produce(&kgo.Record{Topic: c.topic, Value: []byte(value)})
	}
	return c
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

// consume returns the committed values of a topic, sorted, once there are at least count.
func (c cluster) consume(t *testing.T, topic string, count int) (values []string) {
	t.Helper()
	rig.Until(t, func() error {
		values = nil
		for _, record := range c.Read(topic) {
			values = append(values, string(record.Value))
		}
		return rig.Unless(len(values) >= count, "%s has %d records, want %d", topic, len(values), count)
	})
	slices.Sort(values)
	return values
}
