package engine

import (
	"context"
	"fmt"

	"aggsvc/internal/engine/control"
	"aggsvc/internal/engine/report"
	"aggsvc/topology"
)

// decodeProgress reads an offset's metadata. It is nil for an offset that was set by a tool.
func (c *cluster) decodeProgress(id taskID, metadata string) (*topology.Progress, error) {
	if metadata == "" {
		return nil, nil
	}
	progress, err := topology.DecodeProgress(metadata)
	if err != nil {
		return nil, fmt.Errorf("the offset of group %q in %v: %w; if another program uses that group, choose another application name",
			c.job.Application, id, err)
	}
	return progress, nil
}

// mark is a task's committed offset and progress.
type mark struct {
	offset   int64
	progress *topology.Progress
}

// marks holds the mark of each task that has one.
type marks map[taskID]mark

func (c *cluster) latestMarks(ctx context.Context) (marks, error) {
	commits, err := c.client.LatestCommits(ctx, c.job.Application)
	if err != nil {
		return nil, err
	}
	all := marks{}
	for id, commit := range commits {
		if c.byTopic[id.Topic] == nil {
			continue
		}
		progress, err := c.decodeProgress(id, commit.Metadata)
		if err != nil {
			return nil, err
		}
		all[id] = mark{commit.Offset, progress}
	}
	return all, nil
}

func (m mark) ended(run control.Run) bool {
	return run.ID != 0 && m.progress != nil && m.progress.Ended >= run.ID
}

// progressOf says how far a bounded run has got.
func (b *blueprint) progressOf(run control.Run, partitions map[string]int, committed marks) *report.Bounded {
	progress := &report.Bounded{Drain: run.Drain}
	for _, u := range b.units {
		for partition := range int32(partitions[u.topic]) {
			mark := committed[taskID{Topic: u.topic, Partition: partition}]
			progress.TasksTotal++
			if mark.ended(run) {
				progress.TasksDone++
			}
			if u.source != nil {
				progress.Total += run.End(u.topic, partition)
				progress.Done += min(mark.offset, run.End(u.topic, partition))
			}
		}
	}
	return progress
}

func complete(run *report.Bounded) bool { return run.TasksTotal > 0 && run.TasksDone == run.TasksTotal }
