package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"
)

type row struct {
	WindowStart string `json:"window_start"`
	K           string `json:"k"`
	Total       int64  `json:"total"`
}

func (f *fixture) rows(query string) (rows []row) {
	f.Helper()
	for _, record := range f.read(f.name + "-" + query) {
		var r row
		f.check(json.Unmarshal(record.Value, &r))
		rows = append(rows, r)
	}
	return rows
}

// expect compares every row of a query's topic, in any order.
func (f *fixture) expect(query string, want []row) {
	f.Helper()
	surplus := map[row]int{}
	for _, r := range f.rows(query) {
		surplus[r]++
	}
	for _, r := range want {
		surplus[r]--
	}
	if maps.DeleteFunc(surplus, func(_ row, n int) bool { return n == 0 }); len(surplus) > 0 || len(want) == 0 {
		f.Fatalf("%s: %d differences from %d rows; too many, and too few: %.600s", query, len(surplus), len(want), fmt.Sprint(surplus))
	}
}

// sumsOf is the model of the query sums, for the windows that end by a time.
func sumsOf(events []event, until int64) (rows []row) {
	windows := map[row]int64{}
	for _, e := range events {
		if start := e.Ms - e.Ms%windowMillis; start+windowMillis <= until {
			windows[row{WindowStart: time.UnixMilli(start).UTC().Format("2006-01-02 15:04:05.000"), K: e.K}] += e.V
		}
	}
	for r, total := range windows {
		r.Total = total
		rows = append(rows, r)
	}
	return rows
}

func copiesOf(events []event) (rows []row) {
	for _, e := range events {
		rows = append(rows, row{K: e.K, Total: e.V})
	}
	return rows
}

func totalsOf(events []event) map[string]int64 {
	totals := map[string]int64{}
	for _, e := range events {
		totals[e.K] += e.V
	}
	return totals
}

// lastTotals returns each key's last update.
func (f *fixture) lastTotals() map[string]int64 {
	totals := map[string]int64{}
	for _, r := range f.rows("totals") {
		totals[r.K] = r.Total
	}
	return totals
}

func (f *fixture) expectTotals(events []event) {
	f.Helper()
	if got, want := f.lastTotals(), totalsOf(events); !maps.Equal(got, want) {
		f.Fatalf("totals: got %v, want %v", got, want)
	}
}

// drainAndExpect drains the application, and checks all its output against all that was sent.
func (f *fixture) drainAndExpect() {
	f.Helper()
	f.run(Drain)
	f.expectAll()
}

func (f *fixture) expectAll() {
	f.Helper()
	if strings.Contains(f.queries, "sums:") {
		f.expect("sums", sumsOf(f.sent, 1<<62))
	}
	if strings.Contains(f.queries, copies) {
		f.expect("copies", copiesOf(f.sent))
	}
	if strings.Contains(f.queries, totals) {
		f.expectTotals(f.sent)
	}
}
