package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aggsvc/internal/config"
	"aggsvc/internal/embedded"
	"aggsvc/internal/inputfile"
	"aggsvc/internal/suggest"
	"aggsvc/internal/trial"
)

const (
	maxTryPartitions = 1024
	maxTryInstances  = 64
	// inMemoryBytes is the most input that the embedded broker keeps in memory.
	inMemoryBytes = 4 << 20
)

type tryFlags struct {
	inputs                []string
	partitions, instances int
	query, late, dead     string
}

func (a *app) tryCommand() *cobra.Command {
	var flags tryFlags
	command := &cobra.Command{
		Use: "try -c JOB --input SOURCE=FILE...", Short: "Run a job over files, and print its results", Args: noArguments,
		Long: "Run a job over files on an embedded broker, close every window, and print the results.\n" +
			"Files are JSON Lines, a JSON array, CSV with a header or Avro, plain or gzipped. No other broker is contacted.",
		Example: "  aggsvc try -c job.yaml --input orders=orders.csv\n  kcat -C -b localhost -t orders -e | aggsvc try -c job.yaml --input orders=-",
	}
	path := jobFlag(command)
	command.Flags().StringArrayVar(&flags.inputs, "input", nil, "`SOURCE=FILE` gives one source its rows; - is standard input")
	command.Flags().StringVar(&flags.query, "query", "", "the `NAME` of the query to run, when the job has several")
	command.Flags().StringVar(&flags.late, "late", "", "write late rows to this `FILE`, one a line")
	command.Flags().StringVar(&flags.dead, "dead", "", "write dead rows to this `FILE`, one a line")
	command.Flags().IntVar(&flags.partitions, "partitions", 1, "deal the rows over `N` partitions in turn")
	command.Flags().IntVar(&flags.instances, "instances", 1, "run `N` group members")
	command.RunE = func(command *cobra.Command, _ []string) error { return a.try(command.Context(), *path, flags) }
	return command
}

// attempt is one run of try.
type attempt struct {
	*app
	job        *job
	paths      map[string]string // by source
	inputs     []*tryInput
	late, dead *rejects
	progress   *progress
}

func (a *app) try(ctx context.Context, path string, flags tryFlags) (err error) {
	if err := errors.Join(within("--partitions", flags.partitions, maxTryPartitions), within("--instances", flags.instances, maxTryInstances)); err != nil {
		return err
	}
	t := &attempt{app: a, progress: &progress{w: a.Err}}
	if t.job, err = a.planTrial(ctx, path, flags.query); err != nil {
		return err
	}
	defer t.job.close()
	defer t.closeInputs()
	if err := t.openInputs(ctx, flags.inputs); err != nil {
		return err
	}
	if t.late, t.dead, err = createRejects(flags.late, flags.dead, t.filesRead()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.late.close(), t.dead.close()) }()
	limitMemory(t.job.config.Runtime.Memory)
	run, err := trial.Start(ctx, t.job.config, t.job.plan, embedded.Options{Partitions: flags.partitions, OnDisk: t.isLarge()}, flags.instances)
	if err != nil {
		return err
	}
	defer run.Close()
	return t.run(ctx, run)
}

// planTrial plans one query of a job, to read and write plain JSON.
func (a *app) planTrial(ctx context.Context, path, query string) (*job, error) {
	cfg, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	var names []string
	for i := range cfg.Queries {
		names = append(names, cfg.Queries[i].Name)
		cfg.Queries[i].Sink.Partitions = 1 // so that rows with no key keep their order
	}
	if query != "" && !slices.Contains(names, query) {
		return nil, usagef("--query: %s has no query %q%s", path, query, suggest.Hint(query, names))
	}
	options := a.extensions
	options.Only, options.JSONSinks, options.JSONSources = query, true, sourceNames(cfg)
	j, err := planJob(ctx, cfg, options)
	if err == nil && len(j.plan.Queries) > 1 {
		j.close()
		return nil, usagef("%s has several queries; pick one with --query: %s", path, strings.Join(names, ", "))
	}
	return j, err
}

func (t *attempt) run(ctx context.Context, run *trial.Trial) error {
	for _, in := range t.inputs {
		if err := t.load(ctx, run, in); err != nil {
			return err
		}
	}
	stop := t.progress.follow(stepsOf(run.Snapshot))
	counts, err := run.Drain(ctx)
	stop()
	if err != nil {
		t.warnOfUnseenColumns()
		return err
	}
	if counts.Results, err = t.printResults(ctx, run); err != nil {
		return err
	}
	if err := errors.Join(t.late.collect(ctx, run, t.job.plan.LateTopic(), counts.Late),
		t.dead.collect(ctx, run, t.job.plan.DeadLetterTopic(), counts.Dead)); err != nil {
		return err
	}
	return t.report(counts)
}

func (t *attempt) load(ctx context.Context, run *trial.Trial, in *tryInput) error {
	defer t.progress.follow(func() step { return step{"reading " + in.name, in.taken.Load(), in.size()} })()
	file, err := inputfile.Open(in.name, in, inputfile.Options{Columns: in.columns(), Zone: t.job.config.TimeZone})
	if err == nil {
		in.rows, err = run.Load(ctx, in.source, file, t.dead.add)
	}
	return err
}

func (t *attempt) printResults(ctx context.Context, run *trial.Trial) (rows int64, err error) {
	sink, out := t.job.plan.Queries[0].Sink, bufio.NewWriterSize(t.app, 64<<10)
	write, flush := func(row []byte) error { return writeLine(out, row) }, out.Flush
	if isTerminal(t.Out) {
		table := newResultTable(t.app, sink.Fields)
		write, flush = table.addResult, table.flush
	}
	err = run.Results(ctx, sink, func(row []byte) error {
		rows++
		return write(row)
	})
	if err != nil {
		return rows, err
	}
	return rows, flush()
}

func (t *attempt) report(counts trial.Counts) error {
	t.warnOfUnseenColumns()
	t.dead.tell(t.app, counts.Dead)
	if len(t.late.first) > 0 {
		t.notef("late: %s, such as %s, came too far behind newer ones; raise watermark.delay to count such rows",
			counted(counts.Late, "row"), t.late.first[0].Place)
	}
	var rows, streamRows int64
	var streams []string
	for _, in := range t.inputs {
		if rows += in.rows; in.source.PrimaryKey == nil {
			streamRows, streams = streamRows+in.rows, append(streams, in.name)
		}
	}
	t.notef("%s: %s", counted(rows, "row"), tally(counts.Counts))
	switch files := strings.Join(streams, " or "); {
	case streamRows == 0:
		return fmt.Errorf("there is no row in %s; give a file with rows", files)
	case counts.Used+counts.Filtered+counts.Late == counts.TableRows:
		return fmt.Errorf("no row of %s could be read; see the causes above, and correct the source's columns or the file", files)
	}
	return nil
}

func (t *attempt) warnOfUnseenColumns() {
	for _, in := range t.inputs {
		for _, message := range in.source.Value.Unseen() {
			t.notef("warning: %s: %s", in.name, message)
		}
	}
}
