package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"aggsvc/internal/suggest"
)

// jobFlag adds the flag that names the job file.
func jobFlag(command *cobra.Command) *string {
	path := command.Flags().StringP("config", "c", "", "the job `FILE`")
	cobra.CheckErr(command.MarkFlagFilename("config", "yaml", "yml"))
	command.PreRunE = func(*cobra.Command, []string) error {
		if *path == "" {
			return errors.New("name the job file with -c FILE; `aggsvc init` writes a first one")
		}
		return nil
	}
	return path
}

// noArguments refuses them with the likeliest remedy.
func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no argument %q; the form is: %s", command.Name(), args[0], command.UseLine())
	}
	return nil
}

func within(flag string, value, most int) error {
	if value < 1 || value > most {
		return usagef("%s is %d; give a number from 1 to %d", flag, value, most)
	}
	return nil
}

func suggestFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return fmt.Errorf("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), names))
}
