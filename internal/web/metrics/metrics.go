// Package metrics presents an instance's snapshot to Prometheus.
//
// Invariants:
//  1. Every figure is read from one snapshot when it is scraped, so the work on records pays nothing.
//  2. A figure that is not known yet is left out, never given as zero (TestExposition).
//  3. The manual lists every metric, and the dashboard and alerts name no other (TestNamedMetricsExist).
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"aggsvc/internal/engine/report"
	"aggsvc/topology"
	"aggsvc/windows"
)

// Handler serves the job's metrics, and those of the process and the Go runtime.
func Handler(job *topology.Job, snapshot func() report.Snapshot) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{job, snapshot}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type collector struct {
	job      *topology.Job
	snapshot func() report.Snapshot
}

// Describe sends nothing, which makes the collector unchecked: its series come and go with the tasks.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s, all := c.snapshot(), series{out: out}.with("application", c.job.Application)
	all.instance(&s)
	for _, source := range c.job.Sources {
		all.with("source", source.Name).source(s.Totals[source.Name])
		all.of(report.SourceTask, source.Name).output(s.Totals[source.Name])
	}
	for _, stage := range c.job.Stages() {
		all.with("query", stage.Query.Name).with("stage", stage.Name).stage(s.Totals[stage.Name])
		all.of(report.StageTask, stage.Name).output(s.Totals[stage.Name])
	}
	for _, task := range s.Tasks {
		all.of(task.Kind, task.Name).with("partition", strconv.Itoa(int(task.Partition))).task(&task, s.At)
	}
	for _, table := range s.Tables {
		all.with("source", table.Name).gauge("table_bytes", "Size of this instance's replica of a lookup table.", float64(table.Size))
	}
}

func (m series) instance(s *report.Snapshot) {
	m.gauge("ready", "1 when the instance has joined and restored.", truth(s.Ready))
	m.gauge("members", "Instances in the group.", float64(s.Members))
	m.gauge("tasks", "Tasks on this instance.", float64(len(s.Tasks)))
	m.gauge("disk_bytes", "Size of the local store.", float64(s.DiskBytes))
	m.counter("rebalances_total", "Times that the tasks were shared out.", s.Rebalances)
	m.counter("commits_total", "Transactions committed.", s.Commits)
	m.counter("commit_aborts_total", "Transactions aborted.", s.Aborts)
	m.histogram("commit_duration_seconds", "Time from a flush to the end of its transaction.", &s.CommitTime)
	m.histogram("result_latency_seconds", "Time from the newest record that a caught-up task took to the commit of its results.", &s.ResultLatency)
	for name, share := range map[string]report.Share{"fetched": s.Memory.Fetched, "pending": s.Memory.Pending, "cached": s.Memory.Cached} {
		m.with("buffer", name).gauge("buffer_used_bytes", "Use of a share of runtime.memory.", float64(share.Used))
		m.with("buffer", name).gauge("buffer_limit_bytes", "Size of a share of runtime.memory.", float64(share.Limit))
	}
}

func (m series) source(t report.Totals) {
	m.counter("records_in_total", "Records read from a source.", t.RecordsIn)
	m.counter("bytes_in_total", "Bytes read from a source.", t.BytesIn)
	m.counter("records_used_total", "Records that a query used.", t.Used)
	m.counter("records_filtered_total", "Records that no query wanted.", t.Filtered)
	m.counter("records_tombstone_total", "Records with no value, which were skipped.", t.Tombstones)
	if t.Partials > 0 {
		m.gauge("preaggregation_ratio", "Records used for each partial result sent, since the process started.", float64(t.Used)/float64(t.Partials))
	}
}

func (m series) stage(t report.Totals) {
	m.counter("keys_expired_total", "Keys freed by a TTL.", t.Expired)
	m.counter("state_reads_total", "Reads of the local store.", t.StateReads)
	m.counter("state_writes_total", "Writes to the local store.", t.StateWrites)
	m.counter("changelog_bytes_total", "Bytes written to the changelog.", t.ChangelogBytes)
	m.counter("restored_bytes_total", "Bytes restored from the changelog.", t.RestoredBytes)
}

// output is what sources and stages both give.
func (m series) output(t report.Totals) {
	m.counter("records_out_total", "Results written to sinks.", t.Results)
	m.counter("records_late_total", "Records that missed all their windows.", t.Late)
	m.counter("records_dead_total", "Records and results that were dead-lettered.", t.Dead)
	m.counter("partials_total", "Partial results sent to the next stage.", t.Partials)
	m.counter("shuffled_bytes_total", "Bytes sent to the next stage, before compression.", t.FrameBytes)
}

func (m series) task(t *report.Task, now time.Time) {
	if t.Phase != report.Starting && t.Phase != report.Restoring {
		m.gauge("consumer_lag_records", "Offsets that a task has yet to read.", float64(t.Lag))
	}
	m.gauge("back_pressure_ratio", "Share of recent time in which a task had input and waited for a commit.", t.BackPressure)
	m.gauge("task_blocked", "1 while a task waits for something outside, such as the schema registry.", truth(t.Phase == report.Blocked))
	if t.Watermark != windows.Never && t.Watermark != windows.Forever {
		m.gauge("watermark_timestamp_seconds", "A task's committed watermark.", float64(t.Watermark)/1000)
		m.gauge("watermark_lag_seconds", "How far a task's watermark is behind the clock.", (float64(now.UnixMilli())-float64(t.Watermark))/1000)
	}
	if t.Kind == report.StageTask && t.Progress != nil {
		m.gauge("state_bytes", "Size of a task's committed state.", float64(t.Progress.StateBytes))
	}
	if t.Restore != nil {
		m.gauge("restore_progress_ratio", "Share of its changelog that a restoring task has read.", t.Restore.Share())
	}
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
