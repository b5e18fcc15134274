package cli

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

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
func awaitReady(t *testing.T, output *syncBuffer) {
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
