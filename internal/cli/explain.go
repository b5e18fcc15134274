package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"aggsvc/internal/engine"
	"aggsvc/internal/engine/provision"
	"aggsvc/internal/explain"
)

func (a *app) explainCommand() *cobra.Command {
	command := &cobra.Command{Use: "explain -c JOB", Short: "Check a job, and show its stages, topics and state", Args: noArguments}
	path := jobFlag(command)
	provisioning := command.Flags().Bool("provision", false, "print a shell script that creates the topics and grants the rights that the job needs")
	principal := command.Flags().String("principal", "", "with --provision: the `NAME` to grant rights to (default User:<the SASL username, or else the application>)")
	against := command.Flags().String("against", "", "tell what replacing the job in this `FILE` would keep")
	command.MarkFlagsMutuallyExclusive("provision", "against")
	command.RunE = func(command *cobra.Command, _ []string) error {
		j, err := a.loadJob(command.Context(), *path)
		if err != nil {
			return err
		}
		defer j.close()
		switch {
		case *provisioning:
			return a.print(provisionScript(j.config, provision.Plan(j.config, j.plan), *principal))
		case *against != "":
			return a.compare(command.Context(), *against, j)
		}
		return explain.Write(a, j.plan)
	}
	return command
}

// compare fails when the new job would be refused, so that a deploy script can stop there.
func (a *app) compare(ctx context.Context, oldPath string, next *job) error {
	old, err := a.loadJob(ctx, oldPath)
	if err != nil {
		return err
	}
	defer old.close()
	var out strings.Builder
	var refused []string
	for _, change := range engine.Compare(old.plan, next.plan) {
		fmt.Fprintf(&out, "%-8s %s %s: %s\n", change.Verdict, change.Kind, change.Name, change.Detail)
		if change.Verdict == engine.Refused {
			refused = append(refused, change.Name)
		}
	}
	if err := a.print(out.String()); err != nil || refused == nil {
		return err
	}
	return usagef("%s cannot go on from the state of %s, because of %s", next.config.File, oldPath, strings.Join(refused, ", "))
}
