package solo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"aggsvc/bench/internal/dataset"
	"aggsvc/bench/internal/report"
	"aggsvc/bench/internal/system"
	"aggsvc/bench/internal/workload"
	"aggsvc/test/system/rig"
)

// stateBytesPerToken is a token and its two aggregates, with no overhead counted.
const stateBytesPerToken = dataset.TokenBytes + 2*8

// byToken holds every record's token in one open window. HAVING keeps the output small.
func byToken(name string, records int) workload.Workload {
	const window = "TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' DAY)"
	return workload.Workload{
		Name:    name,
		SQL:     workload.Windowed(window, "token", "COUNT(*) AS n, SUM(amount) AS total") + "\nHAVING SUM(amount) > 990",
		Sources: []dataset.Source{{Table: dataset.Visits, Records: records}},
	}
}

// spill runs the same state with a budget of a tenth of its size, and with eight times its size.
func (b Bench) spill(ctx context.Context) ([]report.Figure, error) {
	w := byToken("spill", cmp.Or(b.Records, 10e6))
	stateMiB := w.Records() * stateBytesPerToken >> 20
	with := func(budgetMiB int) (system.Sample, error) {
		limited := b.Aggsvc
		limited.Memory = fmt.Sprint(budgetMiB, "MiB")
		return limited.Drain(ctx, b.Lab, w)
	}
	budgetMiB := stateMiB / 10
	roomy, roomyErr := with(8 * stateMiB)
	tight, tightErr := with(budgetMiB)
	if err := errors.Join(roomyErr, tightErr, sameRows([]system.Sample{roomy, tight})); err != nil {
		return nil, err
	}
	return []report.Figure{
		figure(fmt.Sprintf("peak memory with %d MiB of state and a budget of %d MiB", stateMiB, budgetMiB),
			fmt.Sprintf("%s the budget (%s)", report.Times(peak(tight)/float64(budgetMiB<<20)), report.MiB(peak(tight))), "at most 1.5x"),
		figure("its speed against the same in memory", fmt.Sprintf("%s (%s against %s)", report.Times(roomy.Seconds/tight.Seconds),
			report.Seconds(tight.Seconds), report.Seconds(roomy.Seconds)), "at least 0.25x"),
	}, nil
}

// restore builds state, deletes the state folder, and times a whole run that has nothing to do but restore.
// A drain afterwards shows that the state is all there.
func (b Bench) restore(ctx context.Context) ([]report.Figure, error) {
	const instance = "only"
	w := byToken("restore", cmp.Or(b.Records, 3e6))
	run, err := b.Lab.NewRun(ctx, w)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	built, err := b.Aggsvc.Finish(ctx, run, instance, "--until-end")
	if err := errors.Join(err, os.RemoveAll(run.StateDir(instance))); err != nil {
		return nil, err
	}
	restored, err := b.Aggsvc.Finish(ctx, run, instance, "--until-end")
	if err != nil {
		return nil, err
	}
	if size := rig.FolderBytes(run.StateDir(instance)); size <= built.ChangelogBytes/4 {
		return nil, fmt.Errorf("the run left %d bytes of state for a changelog of %d, so it did not restore", size, built.ChangelogBytes)
	}
	drained, drainErr := b.Aggsvc.Finish(ctx, run, instance, "--drain")
	straight, straightErr := b.Aggsvc.Drain(ctx, b.Lab, w)
	if err := errors.Join(drainErr, straightErr, sameRows([]system.Sample{straight, drained})); err != nil {
		return nil, err
	}
	megabytes := float64(built.ChangelogBytes) / 1e6
	return []report.Figure{
		figure("restore from nothing, start-up and exit included",
			fmt.Sprintf("%.0f MB/s (%.0f MB of changelog in %s)", megabytes/restored.Seconds, megabytes, report.Seconds(restored.Seconds)), "100 MB/s"),
	}, nil
}
