package cli

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aggsvc/internal/config"
	"aggsvc/internal/demo"
	"aggsvc/internal/kafka"
)

const maxRate = 20_000

func (a *app) generateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "generate -c JOB", Short: "Send the demo's traffic to a job's brokers", Args: noArguments,
		Long: "Write made-up records to the topics of a job's sources named clicks, orders and products, as in configs/shop.yaml.\n" +
			"Topics that are missing are created. One that holds other records is refused.",
	}
	path := jobFlag(command)
	rate := command.Flags().Int("rate", defaultRate, "about `N` clicks a second")
	limit := durationFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return limit.run(command.Context(), func(ctx context.Context) error { return a.generate(ctx, *path, *rate) })
	}
	return command
}

func (a *app) generate(ctx context.Context, path string, rate int) error {
	if err := within("--rate", rate, maxRate); err != nil {
		return err
	}
	cfg, err := config.Load(path)
	if err != nil {
		return err
	}
	if _, err := demo.Topics(cfg); err != nil {
		return err
	}
	if len(cfg.Kafka.Brokers) == 0 {
		return config.Place{File: path}.Errorf("kafka.brokers is not set; add it, or set AGGSVC_KAFKA__BROKERS")
	}
	client, err := kafka.Connect(ctx, cfg.Kafka, newLogger(a.Err, cfg.Log))
	if err != nil {
		return err
	}
	defer client.Close()
	feed, err := demo.NewFeed(ctx, client, cfg)
	if err != nil {
		return err
	}
	defer feed.Close()
	a.notef("Sending about %s a second to %s. Stop it with Ctrl-C.", counted(int64(rate), "click"), strings.Join(cfg.Kafka.Brokers, ","))
	err = feed.Follow(ctx, demo.NewShop(rand.Uint64(), time.Now(), float64(rate)))
	a.notef("sent %s", counted(feed.Sent, "record"))
	return err
}
