package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"aggsvc/internal/config"
	"aggsvc/internal/flinksql"
)

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "import SCRIPT.sql", Short: "Write a job from a Flink SQL script",
		Long:    "Turn a Flink SQL script into a job file, and list each setting that it leaves out.",
		Example: "  aggsvc import job.sql -o job.yaml",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one Flink SQL script, as in: aggsvc import job.sql")
			}
			return nil
		},
	}
	output := command.Flags().StringP("output", "o", standardStream, "the new `FILE` to write; - is standard output")
	command.RunE = func(command *cobra.Command, args []string) error {
		file, err := a.open(command.Context(), args[0])
		if err != nil {
			return err
		}
		defer file.close()
		script, err := io.ReadAll(io.LimitReader(file, config.MaxFileSize+1))
		if err != nil {
			return err
		}
		job, dropped, err := flinksql.Import(file.name, script)
		if err != nil {
			return err
		}
		if err := a.writeNew(*output, job); err != nil {
			return err
		}
		for _, setting := range dropped {
			a.notef("%s", setting)
		}
		if *output != standardStream {
			a.notef("Wrote %s. Check it with: aggsvc explain -c %s", *output, shellWords(*output))
		}
		return nil
	}
	return command
}
