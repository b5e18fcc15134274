package cli

import (
	"regexp"
	"strings"
	"testing"

	"aggsvc/configs"
)

func TestDemo(t *testing.T) {
	output, stop := background(t, "demo --listen 127.0.0.1:0", Streams{})
	awaitReady(t, output)
	for _, query := range []string{"traffic", "daily_sales", "top_items", "conversion"} {
		await(t, output, "== "+query+" ==")
	}
	if code := stop(); code != 0 || !regexp.MustCompile(`[1-9]\d* late, [1-9]\d* dead`).MatchString(output.String()) {
		t.Errorf("exit code %d: %s", code, output)
	}
	command(t, 0, "demo --listen 127.0.0.1:0 --duration 1ms")
}

func TestGenerate(t *testing.T) {
	c := newCluster(t)
	write(t, "shop.yaml", string(configs.Shop))
	t.Setenv("AGGSVC_KAFKA__BROKERS", strings.Join(c.Brokers, ","))
	for _, source := range []string{"CLICKS", "ORDERS", "PRODUCTS"} {
		t.Setenv("AGGSVC_SOURCES__"+source+"__TOPIC", c.application+"-"+source)
	}
	output, stop := background(t, "generate -c shop.yaml --rate 500", Streams{})
	await(t, output, "Sending")
	contains(t, c.consume(t, c.application+"-PRODUCTS", 12)[0], `{"id":"p01","name":`)
	contains(t, c.consume(t, c.application+"-CLICKS", 100)[0], `"visitor":`)
	if code := stop(); code != 0 {
		t.Errorf("exit code %d: %s", code, output)
	}
	_, log := command(t, 0, "generate -c shop.yaml --duration 2s") // its own records are no obstacle
	contains(t, log, "Sending")
}

func TestGenerateKeepsOffRealTopics(t *testing.T) {
	c := newCluster(t, lines(orders)[0])
	_, log := command(t, exitFailed, "generate -c job.yaml --duration 30s")
	contains(t, log, `topic "`+c.topic+`" holds records that aggsvc did not make up`)
	if records := c.Read(c.topic); len(records) != 1 {
		t.Errorf("the topic holds %d records", len(records))
	}
}
