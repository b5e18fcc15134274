//go:build realkafka && linux

package chaos

import (
	"encoding/json"
	"maps"
	"slices"

	"aggsvc/test/system/rig"
	"aggsvc/topology"
)

func (w *world) compare(sent int) {
	orders, clicks := w.kafka.Read("orders"), w.kafka.Read("clicks")
	if stored := len(orders) + len(clicks); stored != sent {
		w.Errorf("the load sent %d records, and Kafka holds %d", sent, stored)
	}
	want, results := expect(orders, clicks), 0
	for _, query := range []string{"tumble", "hop", "sessions", "best", "pairs"} {
		rig.Same(w, query, w.kafka.Rows("chaos-"+query), want.rows[query])
		results += len(want.rows[query])
	}
	table, updates := w.readTotals()
	rig.Same(w, "totals", table, want.rows["totals"])
	rig.Same(w, "late records", w.readRejected("chaos-late"), want.late)
	rig.Same(w, "dead letters", w.readRejected("chaos-dead-letter"), want.dead)
	w.Logf("checked %d input records, %d results, %d updates of %d totals, %d late records and %d dead letters",
		sent, results, updates, len(table), len(want.late), len(want.dead))
}

// readTotals returns the final table. Amounts are positive, so an update that is repeated or undone does not rise.
func (w *world) readTotals() (table []string, updates int) {
	totals, rows := map[int64]int64{}, map[int64]string{}
	for _, text := range w.kafka.Rows("chaos-totals") {
		var row struct{ Customer, Total int64 }
		rig.Check(w, json.Unmarshal([]byte(text), &row))
		if row.Total <= totals[row.Customer] {
			w.Errorf("the total of customer %d went from %d to %d", row.Customer, totals[row.Customer], row.Total)
		}
		totals[row.Customer], rows[row.Customer] = row.Total, text
		updates++
	}
	return slices.Collect(maps.Values(rows)), updates
}

func (w *world) readRejected(topic string) (all []string) {
	for _, record := range w.kafka.Read(topic) {
		h := map[string]string{}
		for _, header := range record.Headers {
			h[header.Key] = string(header.Value)
		}
		all = append(all, rejected(h[topology.HeaderQuery], h[topology.HeaderTopic], h[topology.HeaderPartition], h[topology.HeaderOffset], record.Value))
	}
	return all
}
