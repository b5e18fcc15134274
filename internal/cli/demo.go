package cli

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"aggsvc/configs"
	"aggsvc/internal/config"
	"aggsvc/internal/demo"
	"aggsvc/internal/embedded"
	"aggsvc/internal/engine"
	"aggsvc/internal/engine/report"
	"aggsvc/internal/wait"
	"aggsvc/topology"
)

const (
	defaultRate = 50 // clicks a second
	// demoHistory is the traffic that is there from the start, so that windows close at once.
	demoHistory = 3 * time.Minute
	demoKeeps   = time.Minute
	// demoReminder is how often the page's address is repeated, as results scroll it away.
	demoReminder = 20 * time.Second
)

func (a *app) demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "demo", Short: "Run a shop job on made-up traffic, with no Kafka and no file", Args: noArguments,
		Long: "Run the job of configs/shop.yaml on an embedded broker, print its results as they come, and serve its status page.",
	}
	listen := command.Flags().String("listen", "", "the status page's `HOST:PORT` (default 127.0.0.1:8080, or a free port)")
	limit := durationFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return limit.run(command.Context(), func(ctx context.Context) error { return a.demo(ctx, *listen) })
	}
	return command
}

func (a *app) planDemo(ctx context.Context, listen string) (*job, error) {
	cfg, err := config.ParseWithEnv("configs/shop.yaml", configs.Shop, httpVariables())
	if err != nil {
		return nil, err
	}
	if listen != "" {
		if _, _, err := net.SplitHostPort(listen); err != nil {
			return nil, usagef("--listen %s: give HOST:PORT, such as 127.0.0.1:8080", listen)
		}
		cfg.HTTP.Listen, cfg.HTTP.ListenDefaulted, cfg.HTTP.Places = listen, false, config.Places{Place: config.Place{File: "--listen"}}
	}
	return planJob(ctx, cfg, a.extensions)
}

func (a *app) demo(ctx context.Context, listen string) error {
	j, err := a.planDemo(ctx, listen)
	if err != nil {
		return err
	}
	broker, err := embedded.Start(ctx, j.config, j.plan, embedded.Options{Partitions: demo.Partitions})
	if err != nil {
		return err
	}
	defer broker.Close()
	feed, err := demo.NewFeed(ctx, broker.Client, broker.Config)
	if err != nil {
		return err
	}
	defer feed.Close()
	shop := demo.NewShop(rand.Uint64(), time.Now().Add(-demoHistory), defaultRate)
	if err := feed.Send(ctx, shop.Until(time.Now())); err != nil {
		return err
	}
	s, err := newService(broker.Config, j.plan, engine.Options{Logger: newLogger(a.Err, config.Log{Level: slog.LevelWarn})})
	if err != nil {
		return err
	}
	a.notef("Running configs/shop.yaml on made-up traffic. Stop it with Ctrl-C.")
	a.notef("Status page: %s", s.url())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.run(ctx) })
	group.Go(func() error { return feed.Follow(ctx, shop) })
	group.Go(func() error { return demo.Trim(ctx, broker, j.plan, demoKeeps) })
	group.Go(func() error { return a.showLive(ctx, s) })
	if err := group.Wait(); err != nil {
		return err
	}
	a.notef("stopped: %s", tally(totalsOf(s.instance.Snapshot())))
	return nil
}

// showLive prints each query's newest window as it comes.
func (a *app) showLive(ctx context.Context, s *service) error {
	shown, reminded := map[string]int64{}, time.Now()
	for wait.Sleep(ctx, 500*time.Millisecond) {
		snapshot := s.instance.Snapshot()
		for _, query := range s.plan.Queries {
			results := snapshot.Results[query.Name]
			if len(results) == 0 || results[len(results)-1].Sequence == shown[query.Name] {
				continue
			}
			if err := a.print(newestWindow(query, results, shown[query.Name])); err != nil {
				return err
			}
			shown[query.Name] = results[len(results)-1].Sequence
		}
		if time.Since(reminded) >= demoReminder {
			reminded = time.Now()
			fmt.Fprintf(a.Err, "\n%s. Status page: %s\n", tally(totalsOf(snapshot)), s.url())
		}
	}
	return nil
}

// newestWindow draws the results after a sequence number that have the latest window_end.
func newestWindow(query *topology.Query, results []report.Record, after int64) string {
	var rows [][]byte
	var newest string
	for _, result := range results {
		end := gjson.GetBytes(result.Value, "window_end").Str
		if result.Sequence <= after || end < newest {
			continue
		}
		if end > newest {
			newest, rows = end, nil
		}
		rows = append(rows, result.Value)
	}
	slices.SortFunc(rows, bytes.Compare)
	var out strings.Builder
	fmt.Fprintf(&out, "\n== %s ==\n", query.Name)
	t := newResultTable(&out, query.Sink.Fields)
	for _, row := range rows {
		_ = t.addResult(row) // a strings.Builder never fails
	}
	_ = t.flush()
	return out.String()
}

// httpVariables are the only ones that the demo heeds, so that a token can open its page to other machines.
func httpVariables() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "AGGSVC_HTTP__") })
}
