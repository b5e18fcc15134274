package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"go.yaml.in/yaml/v3"

	"aggsvc/bench/internal/dataset"
	"aggsvc/bench/internal/workload"
)

// Aggsvc drives the aggsvc binary through its command line.
type Aggsvc struct {
	Binary    string
	Arguments []string // added to `run`; {workload} stands for the workload's name
	Memory    string   // runtime.memory; empty for the default
	Listen    string   // http.listen; empty for a free port
	LogLevel  string   // log.level; empty for the default
	Wrapper   []string // a command that runs the binary, such as taskset
}

// Name implements System.
func (Aggsvc) Name() string { return "aggsvc" }

// Settings implements System.
func (Aggsvc) Settings() string { return "" }

// Records implements System.
func (Aggsvc) Records(w workload.Workload) int { return w.Records() }

// Measure implements System.
func (a Aggsvc) Measure(ctx context.Context, lab *Lab, w workload.Workload, runs int) ([]Sample, error) {
	return repeat(runs, func() (Sample, error) { return a.Drain(ctx, lab, w) })
}

// Drain measures one run of a workload, from nothing until every window is closed.
func (a Aggsvc) Drain(ctx context.Context, lab *Lab, w workload.Workload) (Sample, error) {
	run, err := lab.NewRun(ctx, w)
	if err != nil {
		return Sample{}, err
	}
	defer run.Close()
	return a.Finish(ctx, run, "only", "--drain")
}

// Finish runs an instance with a flag that makes it end, and measures it.
func (a Aggsvc) Finish(ctx context.Context, run *Run, instance, flag string) (Sample, error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	process, err := a.process(ctx, run, instance, flag)
	if err != nil {
		return Sample{}, err
	}
	sample, err := run.lab.measureWhole(process)
	if err != nil {
		return Sample{}, err
	}
	err = run.Inspect(ctx, &sample)
	return sample, err
}

// Start runs an instance until it is signalled or ctx ends. Instances of one name share a state folder.
func (a Aggsvc) Start(ctx context.Context, run *Run, instance string) (*Process, error) {
	process, err := a.process(ctx, run, instance)
	if err != nil {
		return nil, err
	}
	return process, process.start()
}

// StateDir returns the state folder of a named instance.
func (r *Run) StateDir(instance string) string { return filepath.Join(r.Dir, instance) }

func (a Aggsvc) process(ctx context.Context, run *Run, instance string, flags ...string) (*Process, error) {
	job, err := a.job(ctx, run, instance)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(run.Dir, instance+".yaml")
	text, err := yaml.Marshal(job)
	if err := errors.Join(err, os.WriteFile(file, text, 0o644)); err != nil {
		return nil, err
	}
	line := slices.Concat(a.Wrapper, []string{a.Binary, "run", "-c", file}, flags)
	for _, argument := range a.Arguments {
		line = append(line, strings.ReplaceAll(argument, "{workload}", fmt.Sprintf("%s-%d", run.Name, run.Records())))
	}
	return newProcess(ctx, line...), nil
}

type object = map[string]any

func (a Aggsvc) job(ctx context.Context, run *Run, instance string) (object, error) {
	runtime, sources := object{"state_dir": run.StateDir(instance)}, object{}
	job := object{
		"application": run.Application,
		"kafka":       object{"brokers": run.lab.Seeds},
		"sources":     sources,
		"queries":     object{"result": object{"sql": run.SQL, "sink": object{"topic": run.Output, "format": "json"}}},
		"runtime":     runtime,
		"http":        object{"listen": cmp.Or(a.Listen, "127.0.0.1:0")},
	}
	if a.Memory != "" {
		runtime["memory"] = a.Memory
	}
	if a.LogLevel != "" {
		job["log"] = object{"level": a.LogLevel}
	}
	if run.TimeZone != "" {
		job["time_zone"] = run.TimeZone
	}
	for _, source := range run.Sources {
		settings := object{
			"topic":     run.Topic(source),
			"format":    source.Encoding.Format(),
			"start":     "earliest",
			"columns":   columnDDL(source.Table, ""),
			"watermark": object{"column": "ts", "delay": dataset.WatermarkDelay.String()},
		}
		sources[source.Table.Name] = settings
		if source.Encoding.Framed() {
			job["schema_registry"] = object{"url": serveSchema(ctx, source, run.Topic(source))}
		} else if source.Encoding == dataset.Avro {
			file := filepath.Join(run.Dir, source.Table.Name+".avsc")
			settings["schema_file"] = file
			if err := os.WriteFile(file, []byte(source.Encoding.Schema(source.Table)), 0o644); err != nil {
				return nil, err
			}
		}
	}
	return job, nil
}

// serveSchema runs a registry that holds the source's schema until ctx ends, and returns its URL.
func serveSchema(ctx context.Context, source dataset.Source, topic string) string {
	schema := sr.Schema{Schema: source.Encoding.Schema(source.Table), Type: sr.TypeAvro}
	if source.Encoding == dataset.RegistryProtobuf {
		schema.Type = sr.TypeProtobuf
	}
	registry := srfake.New()
	registry.SeedSchema(topic+"-value", 1, dataset.SchemaID, schema)
	context.AfterFunc(ctx, registry.Close)
	return registry.URL()
}

// columnDDL declares a table's columns and its event time, in the dialect that aggsvc and Flink share.
func columnDDL(table *dataset.Table, constraint string) (columns []string) {
	for _, column := range table.Columns {
		columns = append(columns, fmt.Sprintf("%s %s%s", column.Name, column.Type, constraint))
	}
	return append(columns, "ts AS TO_TIMESTAMP_LTZ(ms, 3)")
}
