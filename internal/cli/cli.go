// Package cli is the aggsvc command line.
//
// Invariants:
//  1. Results go to standard output, and everything else to standard error (TestTryAccountsForEveryRow).
//  2. The exit code is 0 when done, 1 after a failure while running, and 2 for bad usage or configuration (TestMistakes).
//  3. No command overwrites a file that it reads, or a job file (TestOutputsKeepInputs, TestInitFromFile).
//  4. Text from records reaches a terminal with its control characters escaped (TestTableEscapesControls).
//  5. A terminal shows a bar for as long as a restore or a bounded run lasts (TestBarsOnATerminal).
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"aggsvc/internal/engine"
	"aggsvc/internal/plan"
)

// Version is set for a release, with -ldflags "-X aggsvc/internal/cli.Version=v1.2.3".
var Version string

// Streams are a command's standard files.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// The exit codes.
const (
	exitDone = iota
	exitFailed
	exitUsage
)

// usageError is a fault in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// app is what every command shares.
type app struct {
	Streams
	extensions plan.Options
	started    bool // the command line was understood
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, args []string, streams Streams, extensions plan.Options) int {
	a := &app{Streams: streams, extensions: extensions}
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // never nil, for which cobra takes the process's
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitDone
	case errors.As(err, &outputError{}) && errors.Is(err, syscall.EPIPE):
		return exitDone // the reader, such as head, has all that it wants
	case ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) || errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	for line := range strings.Lines("aggsvc: " + strings.TrimSpace(err.Error())) {
		fmt.Fprintln(a.Err, printable(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  ")))
	}
	if !a.started {
		fmt.Fprintf(a.Err, "See '%s --help'.\n", command.CommandPath())
	}
	if !a.started || errors.As(err, &usageError{}) || engine.IsConfigError(err) {
		return exitUsage
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "aggsvc",
		Short: "Turn Kafka topics into windowed results",
		Long: "aggsvc turns Kafka topics into windowed results. A job is one YAML file of Flink-dialect SQL.\n\n" +
			"See it work with `aggsvc demo`. Then write a job with `init`, test it with `try`, and start it with `run`.",
		Version: version(), SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(a.demoCommand(), a.initCommand(), a.importCommand(), a.explainCommand(), a.tryCommand(),
		a.runCommand(), a.statusCommand(), a.resetCommand(), a.generateCommand(), a.schemaCommand())
	for _, command := range root.Commands() {
		run := command.RunE
		command.RunE = func(command *cobra.Command, args []string) error {
			a.started = true
			return run(command, args)
		}
	}
	root.SetFlagErrorFunc(suggestFlag)
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	return root
}

func version() string {
	if Version != "" {
		return Version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// outputError is a failure to write to standard output.
type outputError struct{ error }

func (e outputError) Unwrap() error { return e.error }

// Write writes to standard output.
func (a *app) Write(p []byte) (int, error) {
	n, err := a.Out.Write(p)
	if err != nil {
		return n, outputError{err}
	}
	return n, nil
}

func (a *app) print(text string) error {
	_, err := a.Write([]byte(text))
	return err
}

// notef tells the user something beside the results, on one line.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.Err, printable(fmt.Sprintf(format, args...)))
}
