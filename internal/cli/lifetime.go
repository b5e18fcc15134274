package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"aggsvc/internal/config"
)

// lifetime is the value of --duration.
type lifetime struct{ time.Duration }

func durationFlag(command *cobra.Command) *lifetime {
	l := &lifetime{}
	command.Flags().Func("duration", "stop after this `TIME`, such as 30s (default: at Ctrl-C)", func(text string) (err error) {
		l.Duration, err = config.ParseDuration(text)
		return err
	})
	return l
}

// run does work that goes on until it is stopped, which is then no failure.
func (l *lifetime) run(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if l.Duration > 0 {
		defer time.AfterFunc(l.Duration, stop).Stop()
	}
	err := work(ctx)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
