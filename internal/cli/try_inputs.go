package cli

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"aggsvc/column"
	"aggsvc/internal/config"
	"aggsvc/internal/suggest"
	"aggsvc/topology"
)

// tryInput is the file that stands in for a source's topic.
type tryInput struct {
	*openFile
	source *topology.Source
	rows   int64
}

func (in *tryInput) columns() (fields []column.Field) {
	for _, c := range in.source.Columns {
		if c.From == topology.FromValue {
			fields = append(fields, c.Field)
		}
	}
	return fields
}

func sourceNames(cfg *config.Job) (names []string) {
	for _, source := range cfg.Sources {
		names = append(names, source.Name)
	}
	return names
}

// parseInputs returns the path for each source. A job with one source may leave its name out.
func parseInputs(flags, sources []string) (map[string]string, error) {
	paths := map[string]string{}
	for _, flag := range flags {
		name, path, named := strings.Cut(flag, "=")
		// A path may hold "=" too, as in day=14/orders.csv.
		if len(sources) == 1 && (!named || name != sources[0] && filesAt(flag) != nil) {
			name, path = sources[0], flag
		}
		switch _, repeated := paths[name]; {
		case path == "":
			return nil, usagef("--input %s: give SOURCE=FILE, where SOURCE is one of %s", flag, strings.Join(sources, ", "))
		case !slices.Contains(sources, name):
			return nil, usagef("--input %s: the job has no source %q%s", flag, name, suggest.Hint(name, sources))
		case repeated:
			return nil, usagef("--input gives source %q twice; join the files, as in `cat a b | aggsvc try --input %s=-`", name, name)
		case path == standardStream && slices.Contains(slices.Collect(maps.Values(paths)), path):
			return nil, usagef("--input %s: standard input can feed only one source; give the others files", flag)
		}
		paths[name] = path
	}
	return paths, nil
}

// openInputs opens a file for each source that the query reads. Files for other sources are left alone.
func (t *attempt) openInputs(ctx context.Context, flags []string) (err error) {
	if t.paths, err = parseInputs(flags, sourceNames(t.job.config)); err != nil {
		return err
	}
	var missing []string
	for _, source := range t.job.plan.Sources {
		if t.paths[source.Name] == "" {
			missing = append(missing, "--input "+source.Name+"=FILE")
		}
	}
	if missing != nil {
		return usagef("query %q needs rows for each source that it reads; add %s", t.job.plan.Queries[0].Name, strings.Join(missing, " "))
	}
	for _, source := range t.job.plan.Sources {
		file, err := t.open(ctx, t.paths[source.Name])
		if err != nil {
			return err
		}
		t.inputs = append(t.inputs, &tryInput{openFile: file, source: source})
	}
	return nil
}

func (t *attempt) closeInputs() {
	for _, in := range t.inputs {
		in.close()
	}
}

func (t *attempt) isLarge() bool {
	return slices.ContainsFunc(t.inputs, func(in *tryInput) bool { return in.size() < 0 || in.size() > inMemoryBytes })
}

// filesRead returns every file that the command line or the job names as input.
func (t *attempt) filesRead() []fs.FileInfo {
	files := append(t.job.files(), filesAt(slices.Collect(maps.Values(t.paths))...)...)
	for _, in := range t.inputs {
		files = append(files, in.info) // standard input may be a file
	}
	return files
}
