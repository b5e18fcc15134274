package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"aggsvc/internal/engine/report"
	"aggsvc/test/system/rig"
)

func TestDrainStatusReset(t *testing.T) {
	c := newCluster(t, lines(orders)...)
	out, _ := command(t, 0, "status -c job.yaml")
	contains(t, out, "has not run yet")

	_, log := command(t, 0, "run -c job.yaml --drain --cpu-profile cpu.prof")
	contains(t, log, "done after", "3 used, 1 filtered, 1 late, 1 dead; 2 results")
	if got := c.consume(t, c.application+"-revenue", 2); !slices.Equal(got, lines(revenue)) || contentOf(t, "cpu.prof") == "" {
		t.Errorf("results: %v", got)
	}
	if got := c.consume(t, c.application+"-dead-letter", 1); got[0] != lines(orders)[3] {
		t.Errorf("dead letters: %v", got)
	}
	out, _ = command(t, 0, "status -c job.yaml --json")
	var status report.Application
	if must(t, json.Unmarshal([]byte(out), &status)); !status.Drained || status.Sources[0].Counts.Used != 3 {
		t.Error(out)
	}
	if key := regexp.MustCompile(`"\w*[A-Z]\w*":`).FindString(out); key != "" {
		t.Errorf("the key %s is not in snake case", key)
	}

	_, log = command(t, exitUsage, "reset -c job.yaml", "yes\n")
	contains(t, log, "nothing was deleted")
	command(t, exitUsage, "reset -c job.yaml --confirm other")
	out, _ = command(t, 0, "status -c job.yaml")
	contains(t, out, "is drained")
	_, log = command(t, 0, "reset -c job.yaml", c.application+"\r\n")
	contains(t, log, "deleted topic "+c.application+"-control")
	_, log = command(t, 0, "run -c job.yaml --until-end")
	contains(t, log, "3 used, 1 filtered, 1 late, 1 dead; 1 result\n")
}

// awaitReady waits for the address in a command's output to answer its readiness probe.
func awaitReady(t *testing.T, output *rig.Output) {
	address := await(t, output, `http://127\.0\.0\.1:\d+`)
	rig.Until(t, func() error {
		response, err := http.Get(address + "/readyz")
		must(t, err)
		defer response.Body.Close()
		return rig.Unless(response.StatusCode == http.StatusOK, "not ready:\n%s", output)
	})
}

func TestRunUntilStopped(t *testing.T) {
	c := newCluster(t, lines(orders)...)
	output, stop := background(t, "run -c job.yaml", Streams{})
	awaitReady(t, output)
	c.consume(t, c.application+"-revenue", 1)
	out, _ := command(t, 0, "status -c job.yaml")
	contains(t, out, "is running on 1 instance", "revenue: ", "orders/0", "2025-03-14 09:01:2")
	_, log := command(t, exitFailed, "reset -c job.yaml --confirm "+c.application)
	contains(t, log, "has live members")
	if code := stop(); code != 0 {
		t.Errorf("exit code %d: %s", code, output)
	}
}

func TestMissingTopic(t *testing.T) {
	c := newCluster(t)
	write(t, "job.yaml", strings.Replace(contentOf(t, "job.yaml"), c.topic, c.topic+"s", 1))
	_, log := command(t, exitUsage, "run -c job.yaml")
	contains(t, log, "job.yaml:6:", "does not exist", `did you mean "`+c.topic+`"?`)
}

func TestUnreachableBroker(t *testing.T) {
	address := closedPort(t)
	inFolder(t, "job.yaml", revenueJob+"kafka: {brokers: ["+address+"]}\n")
	_, log := command(t, exitFailed, "run -c job.yaml")
	contains(t, log, address, "kafka.brokers")
}

func TestStatusNamesARegistryOutage(t *testing.T) {
	registry := srfake.New()
	defer registry.Close()
	registry.SeedSchema("s", 1, 7, sr.Schema{Schema: `{"type":"record","name":"r","fields":[{"name":"n","type":"long"}]}`})
	var down atomic.Bool
	down.Store(true)
	registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		if !down.Load() {
			return false
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	c := newCluster(t, "\x00\x00\x00\x00\x07\x02")
	write(t, "job.yaml", fmt.Sprintf(`{application: %s, kafka: {brokers: [%s]}, schema_registry: {url: %q},
		sources: {orders: {topic: %s, format: avro, columns: [n BIGINT]}}, queries: {q: {sql: SELECT n FROM orders}}}`,
		c.application, c.Brokers[0], registry.URL(), c.topic))
	_, stop := background(t, "run -c job.yaml", Streams{})
	defer stop()
	statusSays := func(sentence string) {
		rig.Until(t, func() error {
			out, _ := command(t, 0, "status -c job.yaml")
			return rig.Unless(strings.Contains(out, sentence), "status says:\n%s", out)
		})
	}
	statusSays("q: the next result waits for orders partition 0, which is blocked: ")
	down.Store(false)
	statusSays("q: the next result waits for new records in orders")
	contains(t, c.consume(t, c.application+"-q", 1)[0], `{"n":1}`)
}
