package plan

import (
	"context"
	"errors"
	"slices"

	"aggsvc/aggregate"
	"aggsvc/expr"
	"aggsvc/internal/config"
	"aggsvc/internal/suggest"
	"aggsvc/serde"
	"aggsvc/topology"
	"aggsvc/windows"
)

// Options are what a job needs besides its file.
type Options struct {
	// Registry is given to readers and writers. Planning contacts it only for
	// a source that leaves its columns out.
	Registry *serde.Registry

	// What a Go program adds to the SQL.
	Functions  []expr.Function
	Aggregates []aggregate.Definition
	Windows    []windows.Definition

	// JSONSources are read as plain JSON whatever their format, with their key columns taken from the value.
	JSONSources []string
	// JSONSinks makes every sink write plain JSON values and keys.
	JSONSinks bool
	// Only names the one query to plan. It gets a sink even if others read it.
	Only string
}

// Build checks a job and plans it. Each fault in the job is a *config.Error.
func Build(ctx context.Context, job *config.Job, options Options) (*topology.Job, error) {
	catalog, err := newCatalog(options)
	if err != nil {
		return nil, err
	}
	p := &planner{ctx: ctx, job: job, options: options, catalog: catalog, sources: map[string]*source{}, read: map[string]bool{}}
	if err := p.declareSources(); err != nil {
		return nil, err
	}
	outputs, err := p.planQueries()
	if err != nil {
		return nil, err
	}
	planned := &topology.Job{Application: job.Application, BatchSize: job.Runtime.BatchSize}
	if planned.Sources, err = p.buildSources(outputs); err != nil {
		return nil, err
	}
	for _, out := range outputs {
		query, err := p.finish(out)
		if err != nil {
			return nil, err
		}
		planned.Queries = append(planned.Queries, query)
	}
	planned.Link()
	return planned, nil
}

// planner is the state of one Build.
type planner struct {
	ctx     context.Context
	job     *config.Job
	options Options
	catalog *catalog
	sources map[string]*source
	read    map[string]bool // the queries that another reads
}

// declareSources checks every source, except one that needs the registry: that waits until a query reads it.
func (p *planner) declareSources() error {
	var faults []error
	for i := range p.job.Sources {
		cfg := &p.job.Sources[i]
		columns, err := parseColumns(cfg)
		if err == nil && (cfg.SchemaFile != "" || !leavesColumnsOut(cfg, columns)) {
			_, err = p.source(cfg.Name)
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

// source returns nil when there is none of that name.
func (p *planner) source(name string) (*source, error) {
	i := slices.IndexFunc(p.job.Sources, func(s config.Source) bool { return s.Name == name })
	if i < 0 || p.sources[name] != nil {
		return p.sources[name], nil
	}
	s, err := p.declare(&p.job.Sources[i])
	if err == nil {
		p.sources[name] = s
	}
	return s, err
}

// query returns nil when there is none of that name.
func (p *planner) query(name string) *config.Query {
	if i := slices.IndexFunc(p.job.Queries, func(q config.Query) bool { return q.Name == name }); i >= 0 {
		return &p.job.Queries[i]
	}
	return nil
}

func (p *planner) queryNames() []string {
	return mapped(p.job.Queries, func(q config.Query) string { return q.Name })
}

// planQueries checks every query, and returns those that have a sink.
func (p *planner) planQueries() ([]*output, error) {
	names := p.queryNames()
	if only := p.options.Only; only != "" {
		if p.query(only) == nil {
			return nil, config.Place{File: p.job.File}.Errorf("there is no query %q%s", only, suggest.Hint(only, names))
		}
		names = []string{only}
	}
	var outputs []*output
	var faults []error
	for _, name := range names {
		out, err := p.planQuery(p.query(name))
		if err == nil {
			outputs = append(outputs, out)
		} else if !slices.ContainsFunc(faults, func(seen error) bool { return seen.Error() == err.Error() }) {
			faults = append(faults, err) // a fault in a query is met again in each that reads it
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	outputs = slices.DeleteFunc(outputs, func(out *output) bool { return p.read[out.Name] && !out.Sink.Named })
	for _, out := range outputs {
		faults = append(faults, p.prepare(out))
	}
	return outputs, errors.Join(faults...)
}

// buildSources returns the sources that the outputs read, in the file's order.
func (p *planner) buildSources(outputs []*output) ([]*topology.Source, error) {
	isRead := map[*source]bool{}
	for _, out := range outputs {
		for _, n := range out.emitter.nodes {
			switch op := n.op.(type) {
			case *source:
				isRead[op] = true
			case *lookup:
				isRead[op.table] = true
			}
		}
	}
	var sources []*topology.Source
	for _, cfg := range p.job.Sources {
		if s := p.sources[cfg.Name]; isRead[s] {
			if err := p.build(s); err != nil {
				return nil, err
			}
			sources = append(sources, s.built)
		}
	}
	return sources, nil
}
