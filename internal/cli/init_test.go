package cli

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

func TestInitFromFile(t *testing.T) {
	inFolder(t, "views.csv", "shop;amount;ms\na;1;1741942805000\nb;2;1741942825000\na;4;1741942806000\n")
	_, log := command(t, 0, "init --file views.csv")
	contains(t, log, "event time from ms; delay 30s")
	_, next, _ := strings.Cut(log, "Next: aggsvc ")
	out, _ := command(t, 0, next)
	contains(t, out, `"window_end":"2025-03-14 09:01:00.000","shop":"a","records":2,"total_amount":5}`)

	write(t, "job.yaml", "mine")
	if command(t, exitUsage, "init --file views.csv"); contentOf(t, "job.yaml") != "mine" {
		t.Error("job.yaml was overwritten")
	}
}

// initAndDrain writes a job for the cluster's topic, runs it, and returns it with the run's log.
func initAndDrain(t *testing.T, c cluster, flags string) (job, log string) {
	t.Setenv("AGGSVC_HTTP__LISTEN", "127.0.0.1:0")
	command(t, 0, "init -o new.yaml --application "+c.application+" --brokers "+strings.Join(c.Brokers, ",")+" "+flags)
	_, log = command(t, 0, "run -c new.yaml --drain")
	return contentOf(t, "new.yaml"), log
}

func TestInitFromTopic(t *testing.T) {
	c := newCluster(t, lines(orders)...)
	job, log := initAndDrain(t, c, "--topic "+c.topic)
	contains(t, job, "column: ts", "delay: 1m")
	contains(t, log, "6 used, 0 filtered, 0 late, 0 dead; 2 results")
	_, log = command(t, exitUsage, "init -o - --brokers "+c.Brokers[0]+" --topic x"+c.topic)
	contains(t, log, `did you mean "`+c.topic+`"?`)
}

func TestInitFromRegistry(t *testing.T) {
	const schema = `{"type":"record","name":"r","fields":[{"name":"amount","type":"long"},{"name":"sent","type":{"type":"long","logicalType":"timestamp-millis"}}]}`
	registry := srfake.New()
	defer registry.Close()
	registry.SeedSchema("sales-value", 1, 7, sr.Schema{Schema: schema})
	record := string(binary.AppendVarint(binary.AppendVarint([]byte{0, 0, 0, 0, 7}, 5), 1741942805000))
	c := newCluster(t, record, record)

	job, log := initAndDrain(t, c, "--topic "+c.topic+" --registry "+registry.URL())
	contains(t, job, "format: avro", "sent TIMESTAMP_LTZ(3)", "column: sent")
	contains(t, log, "2 used, 0 filtered, 0 late, 0 dead; 1 result")
	job, _ = command(t, 0, "init -o - --subject sales-value --registry "+registry.URL())
	contains(t, job, "topic: sales", "column: sent", "SUM(amount)")
	_, log = command(t, exitFailed, "init -o - --brokers "+c.Brokers[0]+" --topic "+c.topic)
	contains(t, log, "give --registry URL")
}
