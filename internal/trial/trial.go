// Package trial runs a job over files on an embedded broker, through the same runtime as any other run.
//
// Invariants, guarded by the tests of package cli:
//  1. Every row of a file is counted as used, filtered, late or dead (TestTryAccountsForEveryRow).
//  2. A rejection or a failure names the file and the line, however rows were dealt (TestTryNamesLines).
package trial

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"aggsvc/internal/config"
	"aggsvc/internal/embedded"
	"aggsvc/internal/engine"
	"aggsvc/internal/engine/report"
	"aggsvc/topology"
)

// Trial is one job on a broker of its own.
type Trial struct {
	job       *topology.Job
	options   embedded.Options
	broker    *embedded.Broker
	inputs    map[string]*input // by topic
	instances []*engine.Engine
}

// Start makes a broker, and that many instances which wait for Drain. Close the Trial when done.
func Start(ctx context.Context, cfg *config.Job, job *topology.Job, options embedded.Options, instances int) (*Trial, error) {
	broker, err := embedded.Start(ctx, cfg, job, options)
	if err != nil {
		return nil, err
	}
	t := &Trial{job: job, options: options, broker: broker, inputs: map[string]*input{}}
	for range instances {
		instance, err := engine.New(broker.Config, job, engine.Options{Mode: engine.Drain, MinMembers: instances})
		if err != nil {
			t.Close()
			return nil, err
		}
		t.instances = append(t.instances, instance)
	}
	return t, nil
}

// Close ends the broker and deletes the state.
func (t *Trial) Close() { t.broker.Close() }

// Snapshot describes one of the instances. Any goroutine may call it.
func (t *Trial) Snapshot() report.Snapshot { return t.instances[0].Snapshot() }

// Counts are what became of the rows of all files.
type Counts struct {
	topology.Counts
	TableRows int64 // those of Used that went into lookup tables
}

// Drain runs the instances until every window has closed, and returns what they counted.
func (t *Trial) Drain(ctx context.Context) (Counts, error) {
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var group sync.WaitGroup
	for _, instance := range t.instances {
		group.Go(func() {
			if err := instance.Run(running); err != nil {
				cancel(err)
			}
		})
	}
	group.Wait()
	if err := context.Cause(running); err != nil {
		return Counts{}, t.placeInFile(err)
	}
	return t.committedCounts(ctx)
}

func (t *Trial) committedCounts(ctx context.Context) (counts Counts, err error) {
	commits, err := t.broker.Client.LatestCommits(ctx, t.job.Application)
	for partition, commit := range commits {
		progress, err := topology.DecodeProgress(commit.Metadata)
		if err != nil {
			return counts, err
		}
		counts.Add(progress.Counts)
		if in := t.inputs[partition.Topic]; in != nil && in.isTable {
			counts.TableRows += progress.Counts.Used
		}
	}
	for _, in := range t.inputs {
		counts.Dead += in.faulty
	}
	return counts, err
}

// placeInFile restates a failure at a record as one at a line.
func (t *Trial) placeInFile(err error) error {
	if at, ok := errors.AsType[*topology.RecordError](err); ok && t.inputs[at.Source.Topic] != nil {
		return fmt.Errorf("%s: %w", t.inputs[at.Source.Topic].place(at.Partition, int(at.Offset)), at.Err)
	}
	return err
}
