package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"aggsvc/internal/engine"
	"aggsvc/internal/engine/report"
	"aggsvc/internal/scalar"
	"aggsvc/windows"
)

// statusPatience ends the retries of a cluster that connects and then does not answer.
const statusPatience = 30 * time.Second

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{Use: "status -c JOB", Short: "Show how far an application has got, and what each query waits for", Args: noArguments}
	path := jobFlag(command)
	asJSON := command.Flags().Bool("json", false, "print everything as one JSON object")
	command.RunE = func(command *cobra.Command, _ []string) error {
		j, err := a.loadJob(command.Context(), *path)
		if err != nil {
			return err
		}
		defer j.close()
		ctx, cancel := context.WithTimeout(command.Context(), statusPatience)
		defer cancel()
		application, err := engine.Describe(ctx, j.config, j.plan)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return fmt.Errorf("the cluster did not answer within %v; check that its brokers are up: %w", statusPatience, err)
		case err != nil:
			return err
		case *asJSON:
			return json.NewEncoder(a).Encode(application)
		}
		return a.print(statusText(application))
	}
	return command
}

func statusText(application *report.Application) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s %s\n", application.Name, condition(application))
	if !application.Started {
		return out.String()
	}
	for _, query := range application.Queries {
		fmt.Fprintf(&out, "\n%s: %s", query.Name, printable(query.Waits))
	}
	out.WriteString("\n")
	for _, section := range []func(*strings.Builder, *report.Application) *table{sourceTable, queryTable, memberTable, taskTable} {
		if t := section(&out, application); t.rows > 1 {
			out.WriteString("\n")
			_ = t.flush() // a strings.Builder never fails, here or in add
		}
	}
	return out.String()
}

func condition(application *report.Application) string {
	members := counted(int64(len(application.Members)), "instance")
	switch b := application.Bounded; {
	case !application.Started:
		return "has not run yet, or was reset; start it with `aggsvc run`"
	case b != nil:
		return fmt.Sprintf("has %s, and a bounded run that has read %s of %s offsets and finished %d of %d tasks",
			members, humanize.Comma(b.Done), humanize.Comma(b.Total), b.TasksDone, b.TasksTotal)
	case application.Drained:
		return "is drained; it needs `aggsvc reset` to run again"
	case len(application.Members) == 0:
		return "is stopped; start it with `aggsvc run`"
	case application.GroupState != "Stable":
		return "is rebalancing over " + members
	}
	return "is running on " + members
}

// sourceTable also has the results of the queries with no stages, which only their sources count.
func sourceTable(out *strings.Builder, application *report.Application) *table {
	headings := []string{"source", "topic", ">lag", ">read", ">used", ">filtered", ">late", ">dead", ">tombstones"}
	if slices.ContainsFunc(application.Queries, func(q report.Query) bool { return !hasStages(application, q) }) {
		headings = append(headings, ">direct results")
	}
	t := newTable(out, headings...)
	for _, s := range application.Sources {
		c := s.Counts
		figures := commas(s.Lag, c.Used+c.Filtered+c.Late+c.Dead+c.Tombstones, c.Used, c.Filtered, c.Late, c.Dead, c.Tombstones, c.Results)
		_ = t.add(append([]string{s.Name, s.Topic}, figures...)[:len(headings)]...)
	}
	return t
}

func queryTable(out *strings.Builder, application *report.Application) *table {
	t := newTable(out, "query", "topic", "watermark", ">state", ">results", ">late", ">dead")
	for _, q := range application.Queries {
		cells := []string{"-", "-", "direct", "-", "-"}
		if hasStages(application, q) {
			cells = append([]string{watermarkText(q.Watermark), humanize.IBytes(uint64(q.StateBytes))}, commas(q.Counts.Results, q.Counts.Late, q.Counts.Dead)...)
		}
		_ = t.add(append([]string{q.Name, q.Topic}, cells...)...)
	}
	return t
}

func hasStages(application *report.Application, query report.Query) bool {
	return slices.ContainsFunc(application.Tasks, func(task report.Task) bool { return task.Query == query.Name })
}

func memberTable(out *strings.Builder, application *report.Application) *table {
	t := newTable(out, "instance", "host", "http", ">tasks", "mode")
	for _, m := range application.Members {
		mode := cmp.Or(m.Mode, "-")
		if m.Superseded {
			mode = "superseded by a newer job"
		}
		_ = t.add(m.Instance, m.Host, m.Address, fmt.Sprint(len(m.Tasks)), mode)
	}
	return t
}

func taskTable(out *strings.Builder, application *report.Application) *table {
	t := newTable(out, "task", "instance", ">lag", "watermark", "note")
	for _, task := range application.Tasks {
		_ = t.add(fmt.Sprintf("%s/%d", task.Name, task.Partition), cmp.Or(task.Owner, "-"), humanize.Comma(task.Lag), watermarkText(task.Watermark), taskNote(task))
	}
	return t
}

func taskNote(task report.Task) string {
	switch {
	case task.Restore != nil:
		return fmt.Sprintf("restoring, %d%%", int(100*task.Restore.Share()))
	case task.Blocked != "":
		return "blocked"
	case task.Progress != nil && task.Progress.Idle:
		return "idle"
	}
	return ""
}

func watermarkText(watermark int64) string {
	switch {
	case watermark < windows.MinTime:
		return "-"
	case watermark > windows.MaxTime:
		return "end"
	}
	return string(scalar.AppendTimestamp(nil, watermark, 3))
}

func commas(numbers ...int64) (texts []string) {
	for _, n := range numbers {
		texts = append(texts, humanize.Comma(n))
	}
	return texts
}
