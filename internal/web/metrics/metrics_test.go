package metrics

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"aggsvc/internal/engine/report"
	"aggsvc/topology"
	"aggsvc/windows"
)

// scrape returns the exposition of an instance that has every metric.
func scrape(t *testing.T) string {
	query := &topology.Query{Name: "revenue"}
	query.Stages = []*topology.Stage{{Name: "revenue-1", Query: query}}
	job := &topology.Job{Application: "shop", Sources: []*topology.Source{{Name: "orders"}}, Queries: []*topology.Query{query}}
	s := report.Snapshot{
		At: time.UnixMilli(10_000), Tables: []report.Table{{Name: "shops", Size: 5}},
		Totals: map[string]report.Totals{
			"orders":    {RecordsIn: 103, Counts: topology.Counts{Used: 100, Late: 2, Dead: 1, Partials: 4}},
			"revenue-1": {RecordsIn: 9, Counts: topology.Counts{Results: 3}},
		},
		Tasks: []report.Task{
			{Kind: report.SourceTask, Name: "orders", Phase: report.Running, Lag: 7, Watermark: 7500},
			{Kind: report.StageTask, Name: "revenue-1", Phase: report.Restoring, Watermark: windows.Never,
				Progress: &topology.Progress{StateBytes: 64}, Restore: &report.Restore{From: 10, At: 20, To: 50}},
		},
	}
	s.CommitTime.Observe(20 * time.Millisecond)
	response := httptest.NewRecorder()
	Handler(job, func() report.Snapshot { return s }).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if response.Code != http.StatusOK {
		t.Fatal(response.Body)
	}
	return response.Body.String()
}

func TestExposition(t *testing.T) {
	text := scrape(t)
	const source, stage = `{application="shop",kind="source",name="orders",partition="0"}`, `{application="shop",kind="stage",name="revenue-1",partition="0"}`
	for sample, wanted := range map[string]bool{
		`records_in_total{application="shop",source="orders"} 103`:              true,
		`records_late_total{application="shop",kind="source",name="orders"} 2`:  true,
		`records_out_total{application="shop",kind="stage",name="revenue-1"} 3`: true,
		`preaggregation_ratio{application="shop",source="orders"} 25`:           true,
		`commit_duration_seconds_bucket{application="shop",le="0.01"} 0`:        true,
		`commit_duration_seconds_bucket{application="shop",le="0.025"} 1`:       true,
		"watermark_lag_seconds" + source + " 2.5":                               true,
		"consumer_lag_records" + source + " 7":                                  true,
		"restore_progress_ratio" + stage + " 0.25":                              true,
		"watermark_lag_seconds" + stage:                                         false,
		"consumer_lag_records" + stage:                                          false,
	} {
		if strings.Contains(text, "\naggsvc_"+sample) != wanted {
			t.Errorf("aggsvc_%s is present: %v, want %v", sample, !wanted, wanted)
		}
	}
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("against Prometheus's conventions: %v %v", problems, err)
	}
}

func TestNamedMetricsExist(t *testing.T) {
	name, text, root := regexp.MustCompile(`\baggsvc_[a-z]+(_[a-z]+)*\b`), scrape(t), os.DirFS("../../..")
	exposed := map[string]bool{}
	for _, metric := range name.FindAllString(text, -1) {
		exposed[metric] = true
	}
	read := func(path string) string {
		content, err := fs.ReadFile(root, path)
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	pages, _ := fs.Glob(root, "docs/*.md")
	top, _ := fs.Glob(root, "*.md")
	for _, path := range append(append(pages, top...), "deploy/grafana/dashboard.json", "deploy/prometheus/alerts.yml") {
		for _, metric := range name.FindAllString(read(path), -1) {
			if !exposed[metric] {
				t.Errorf("%s names %s, which does not exist", path, metric)
			}
		}
	}
	manual := read("docs/monitoring.md")
	for _, match := range regexp.MustCompile(`# TYPE (aggsvc_\w+)`).FindAllStringSubmatch(text, -1) {
		if !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("docs/monitoring.md lacks %s", match[1])
		}
	}
}
