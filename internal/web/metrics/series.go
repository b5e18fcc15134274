package metrics

import (
	"maps"

	"github.com/prometheus/client_golang/prometheus"

	"aggsvc/internal/engine/report"
)

// series sends samples that share their labels.
type series struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (m series) with(label, value string) series {
	labels := prometheus.Labels{label: value}
	maps.Copy(labels, m.labels)
	return series{m.out, labels}
}

// of labels a source or a stage, for the metrics that both have.
func (m series) of(kind report.Kind, name string) series {
	return m.with("kind", string(kind)).with("name", name)
}

func (m series) describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("aggsvc_"+name, help, nil, m.labels)
}

func (m series) gauge(name, help string, value float64) {
	m.out <- prometheus.MustNewConstMetric(m.describe(name, help), prometheus.GaugeValue, value)
}

func (m series) counter(name, help string, value int64) {
	m.out <- prometheus.MustNewConstMetric(m.describe(name, help), prometheus.CounterValue, float64(value))
}

func (m series) histogram(name, help string, h *report.Histogram) {
	buckets := map[float64]uint64{}
	for i, bound := range report.Bounds {
		buckets[bound.Seconds()] = h.Buckets[i]
	}
	m.out <- prometheus.MustNewConstHistogram(m.describe(name, help), h.Count, h.Sum.Seconds(), buckets)
}
