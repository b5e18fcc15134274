package cli

import (
	"strings"
	"testing"

	"aggsvc/internal/engine/report"
	"aggsvc/topology"
	"aggsvc/windows"
)

func TestStatusText(t *testing.T) {
	got := statusText(&report.Application{
		Name: "shop", Started: true, GroupState: "Stable",
		Members: []report.Member{{Instance: "one", Host: "h", Address: "h:80", Mode: "continuous", Tasks: []string{"orders/0", "sums-1/0"}}},
		Sources: []report.Source{{Name: "orders", Topic: "o", Lag: 7, Counts: topology.Counts{Used: 1000, Filtered: 200, Late: 30, Dead: 4, Tombstones: 5, Results: 60}}},
		Queries: []report.Query{
			{Name: "sums", Topic: "s", Waits: "a", StateBytes: 2048, Watermark: 1500, Counts: topology.Counts{Results: 3}},
			{Name: "copies", Topic: "c", Waits: "b", Watermark: windows.Never},
		},
		Tasks: []report.Task{
			{Name: "orders", Owner: "one", Lag: 7, Watermark: windows.Never, Progress: &topology.Progress{Idle: true}},
			{Name: "sums-1", Query: "sums", Watermark: 1500, Restore: &report.Restore{From: 10, At: 20, To: 50}},
		},
	})
	want := strings.TrimPrefix(`
shop is running on 1 instance

sums: a
copies: b

source  topic  lag   read   used  filtered  late  dead  tombstones  direct results
orders  o        7  1,239  1,000       200    30     4           5              60

query   topic  watermark                  state  results  late  dead
sums    s      1970-01-01 00:00:01.500  2.0 KiB        3     0     0
copies  c      -                              -   direct     -     -

instance  host  http  tasks  mode
one       h     h:80      2  continuous

task      instance  lag  watermark                note
orders/0  one         7  -                        idle
sums-1/0  -           0  1970-01-01 00:00:01.500  restoring, 25%
`, "\n")
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
