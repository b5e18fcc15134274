package cli

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"runtime/pprof"
	"time"

	"github.com/spf13/cobra"

	"aggsvc/internal/engine"
)

type runFlags struct {
	untilEnd, drain, acceptDataLoss bool
	cpuProfile                      string
}

func (f runFlags) mode() engine.Mode {
	switch {
	case f.drain:
		return engine.Drain
	case f.untilEnd:
		return engine.UntilEnd
	}
	return engine.Continuous
}

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use: "run -c JOB", Short: "Run one instance of a job", Args: noArguments,
		Long: "Run one instance of a job until SIGTERM or Ctrl-C, then commit and leave the group.\nTo scale, start it again elsewhere.",
	}
	path := jobFlag(command)
	command.Flags().BoolVar(&flags.untilEnd, "until-end", false, "stop once every stage has caught up with the input as it stands now")
	command.Flags().BoolVar(&flags.drain, "drain", false, "as --until-end, and close every open window for good")
	command.Flags().BoolVar(&flags.acceptDataLoss, "accept-data-loss", false, "go on from the earliest offset there is when input has been lost")
	command.Flags().StringVar(&flags.cpuProfile, "cpu-profile", "", "write a CPU profile to this `FILE`")
	command.RunE = func(command *cobra.Command, _ []string) error { return a.run(command.Context(), *path, flags) }
	return command
}

func (a *app) run(ctx context.Context, path string, flags runFlags) error {
	if flags.untilEnd && flags.drain {
		return usagef("give --until-end, which leaves windows open, or --drain, which closes them, but not both")
	}
	j, err := a.loadJob(ctx, path)
	if err != nil {
		return err
	}
	defer j.close()
	if flags.cpuProfile != "" {
		stop, err := profileCPU(flags.cpuProfile, j.files())
		if err != nil {
			return err
		}
		defer stop()
	}
	bar := &progress{w: a.Err}
	log := newLogger(bar, j.config.Log)
	s, err := newService(j.config, j.plan, engine.Options{Mode: flags.mode(), Logger: log, AcceptDataLoss: flags.acceptDataLoss})
	if err != nil {
		return err
	}
	log.Info("serving the status page", "url", s.url())
	for _, query := range j.plan.Queries {
		log.Info("results go to a topic", "query", query.Name, "topic", query.Sink.Topic)
	}
	limitMemory(j.config.Runtime.Memory)
	began := time.Now()
	stop := bar.follow(stepsOf(s.instance.Snapshot))
	err = s.run(ctx)
	stop()
	if err == nil && flags.mode() != engine.Continuous {
		a.closeBoundedRun(ctx, s, log, time.Since(began))
	}
	return err
}

// closeBoundedRun gives this instance's totals.
func (a *app) closeBoundedRun(ctx context.Context, s *service, log *slog.Logger, took time.Duration) {
	totals := totalsOf(s.instance.Snapshot())
	outcome := "done"
	if ctx.Err() != nil {
		outcome = "stopped before the end"
	}
	if s.config.Log.Format == "json" {
		log.Info(outcome, "seconds", took.Seconds(), "used", totals.Used, "filtered", totals.Filtered, "late", totals.Late,
			"dead", totals.Dead, "tombstones", totals.Tombstones, "results", totals.Results)
	} else {
		a.notef("%s after %v: %s", outcome, took.Round(time.Millisecond), tally(totals))
	}
}

func profileCPU(path string, read []fs.FileInfo) (stop func(), err error) {
	file, err := openOutput("--cpu-profile", path, read)
	if err != nil {
		return nil, err
	}
	if err := empty(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() {
		pprof.StopCPUProfile()
		file.Close()
	}, nil
}
