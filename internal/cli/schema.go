package cli

import (
	"github.com/spf13/cobra"

	"aggsvc/internal/config"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of the job file, for editors", Args: noArguments,
		RunE: func(*cobra.Command, []string) error { return a.print(string(config.JSONSchema())) },
	}
}
