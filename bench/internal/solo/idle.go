package solo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"aggsvc/bench/internal/report"
	"aggsvc/bench/internal/system"
)

func (b Bench) idle(ctx context.Context) ([]report.Figure, error) {
	use, err := b.idleUse(ctx, cmp.Or(b.Records, idleRecords))
	if err != nil {
		return nil, err
	}
	return []report.Figure{
		figure("CPU of an idle instance", fmt.Sprintf("%.2f%% of a core", 100*use.cores), "under 1%"),
		figure("its resident memory", report.MiB(use.resident), "under 64 MiB"),
	}, nil
}

const idleRecords = 1e5

type usage struct{ cores, resident float64 }

// idleUse measures an instance that has read a small input and has windows open.
func (b Bench) idleUse(ctx context.Context, records int) (usage, error) {
	const settling = 5 * time.Second
	run, err := b.Lab.NewRun(ctx, byShop("idle", "MINUTE", records))
	if err != nil {
		return usage{}, err
	}
	defer run.Close()
	instance, err := b.Aggsvc.Start(ctx, run, "only")
	if err != nil {
		return usage{}, err
	}
	settleErr := sleep(ctx, settling)
	before := instance.CPU()
	watchErr := sleep(ctx, b.Duration)
	used := instance.CPU() - before
	resident, _ := instance.Memory()
	var sample system.Sample
	if err := errors.Join(settleErr, watchErr, instance.Signal(syscall.SIGTERM), instance.Wait(), run.Inspect(ctx, &sample)); err != nil {
		return usage{}, err
	}
	if sample.Output.Rows == 0 {
		return usage{}, errors.New("the instance closed no window, so it cannot be told from one that is stuck")
	}
	return usage{used / b.Duration.Seconds(), float64(resident)}, nil
}
