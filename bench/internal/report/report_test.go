package report

import (
	"encoding/xml"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"aggsvc/bench/internal/digest"
	"aggsvc/bench/internal/system"
)

// result is one run over a million records.
func result(workload, name, settings string, cpu float64, peakMiB int64, hash uint64) Result {
	return Result{
		Key: Key{Workload: workload, System: name, Settings: settings, Records: 1e6}, Set: "queries", Question: workload,
		Samples: []system.Sample{{CPU: cpu, Seconds: cpu, PeakBytes: peakMiB << 20, Output: digest.Digest{Rows: 5, Hash: hash}}},
	}
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestStatistics(t *testing.T) {
	samples := []system.Sample{{CPU: 12}, {CPU: 8}, {CPU: 10}}
	expect(t, Summarize(samples, func(s system.Sample) float64 { return s.CPU }).Format(Seconds), "10.00 s ±20%")
	mean, standardError := MeanRatio([]float64{math.Exp(1), math.Exp(2), math.Exp(3)})
	for _, pair := range [][2]float64{
		{mean, math.Exp(2)},
		{standardError, 1 / math.Sqrt(3)},
		{Quantile([]float64{4, 1, 3, 2}, 0.5), 2.5},
		{Quantile([]float64{4, 1, 3, 2}, 1), 4},
		{Quantile([]float64{7}, 0.99), 7},
		{geometricMean([]float64{2, 8}), 4},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-12 {
			t.Errorf("got %v, want %v", pair[0], pair[1])
		}
	}
}

func TestDifferentRowsGiveNoFigure(t *testing.T) {
	unsteady := result("unsteady", aggsvc, "", 1, 1, 1)
	unsteady.Samples = append(unsteady.Samples, result("", "", "", 1, 1, 2).Samples...)
	r := Results{Results: []Result{
		result("right", aggsvc, "", 1, 1, 1), result("right", flink, "", 4, 1, 1),
		result("wrong", aggsvc, "", 1, 1, 1), result("wrong", flink, "", 77, 1, 2),
		unsteady, result("unsteady", flink, "", 77, 1, 1),
	}}
	expect(t, r.Markdown(), "| wrong | 1.00M | rows differ", "| unsteady | 1.00M | rows differ", "geometric mean, 1 of 3 |  |  |  | **4.00x**")
	expect(t, r.Chart(), ">right<", ">4.0x<")
	if strings.Contains(r.Markdown(), "77.00x") || strings.Contains(r.Chart(), "wrong") {
		t.Error("a ratio is shown for rows that differ")
	}
	if err := xml.Unmarshal([]byte(r.Chart()), new(struct{})); err != nil {
		t.Error(err)
	}
}

func TestPeerAtItsBest(t *testing.T) {
	r := Results{Results: []Result{
		result("q", aggsvc, "", 1, 100, 1),
		result("q", flink, "fastest", 5, 1000, 1),
		result("q", flink, "lean", 5.3, 400, 1),
		result("q", flink, "starved", 9, 200, 1),
	}}
	expect(t, r.Markdown(), "| **5.00x** | 5.00x | 100.0 MiB | 400.0 MiB | 0.25x |")
}

func TestResultsMerge(t *testing.T) {
	file := filepath.Join(t.TempDir(), "results.json")
	peer, newer := result("q", flink, "", 5, 1, math.MaxUint64), result("q", aggsvc, "", 1, 1, 1)
	for _, next := range []Result{peer, result("q", aggsvc, "", 2, 1, 1), result("outdated", flink, "", 5, 1, 1), newer} {
		r, err := Load(file)
		if err != nil {
			t.Fatal(err)
		}
		r.Retain("outdated", "", []string{"another question"})
		r.Put(next)
		if err := r.Save(file); err != nil {
			t.Fatal(err)
		}
	}
	if r, err := Load(file); err != nil || !reflect.DeepEqual(r.Results, []Result{peer, newer}) {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestNewerFileIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "results.json")
	if err := os.WriteFile(file, []byte(`{"Version":2}`), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(file); err == nil || !strings.Contains(err.Error(), "has version 2") {
		t.Errorf("got %v", err)
	}
}
