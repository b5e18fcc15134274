package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"aggsvc/internal/engine/assign"
	"aggsvc/internal/engine/control"
	"aggsvc/internal/kafka"
)

// candidate is a member as the leader sees it.
type candidate struct {
	kafka.MemberInfo
	subscription
	refusal string
}

// lead shares out the newest job's tasks. It uses nothing of the leader's own job, which may be older.
func (c *cluster) lead(ctx context.Context, members []kafka.MemberInfo) (map[string]kafka.Assignment, error) {
	state, _, err := c.control.Read(ctx)
	if err != nil {
		return nil, err
	}
	candidates := make([]*candidate, len(members))
	for i, member := range members {
		sub, err := decodeSubscription(member.UserData)
		if err != nil {
			return nil, err
		}
		candidates[i] = &candidate{MemberInfo: member, subscription: sub}
	}
	refuseMixedDrain(candidates, state.Run)
	shared := assignment{Job: state.Job, Addresses: map[string]string{}}
	var workers []*candidate
	for _, member := range candidates {
		shared.Addresses[member.InstanceID] = member.Address
		if member.refusal == "" && member.Job == state.Job {
			workers = append(workers, member)
		}
	}
	if enough(workers, state.Run) {
		if shared.Run, err = c.boundedRun(ctx, state, workers); err != nil {
			return nil, err
		}
		if shared.Owners, err = c.share(ctx, workers); err != nil {
			return nil, err
		}
	}
	assignments := map[string]kafka.Assignment{}
	for _, member := range candidates {
		shared.Refusal = member.refusal
		assignments[member.MemberID] = kafka.Assignment{Partitions: tasksOf(shared.Owners, member.InstanceID), UserData: shared.encode()}
	}
	return assignments, nil
}

// refuseMixedDrain turns away the draining members if there are others, or the others once a drain has begun.
func refuseMixedDrain(members []*candidate, run control.Run) {
	other := slices.IndexFunc(members, func(m *candidate) bool { return m.Mode != Drain })
	for _, member := range members {
		switch {
		case run.Drain && member.Mode != Drain:
			member.refusal = drainedRefusal
		case !run.Drain && member.Mode == Drain && other >= 0:
			member.refusal = fmt.Sprintf(mixedRefusal, members[other].InstanceID)
		}
	}
}

// enough is false while every member still waits for more, and no bounded run shows that they have met before.
func enough(workers []*candidate, run control.Run) bool {
	return slices.ContainsFunc(workers, func(m *candidate) bool { return len(workers) >= m.MinMembers || run.ID != 0 })
}

// boundedRun returns the run that the workers are to make, and begins one if a newcomer needs it.
func (c *cluster) boundedRun(ctx context.Context, state control.State, workers []*candidate) (control.Run, error) {
	switch {
	case !slices.ContainsFunc(workers, func(m *candidate) bool { return m.Mode != Continuous }):
		return control.Run{}, nil
	case state.Run.Drain, !slices.ContainsFunc(workers, func(m *candidate) bool { return m.Mode != Continuous && m.Run == 0 }):
		return state.Run, nil
	}
	ends, err := c.client.EndOffsets(ctx, slices.Collect(maps.Keys(state.Sources))...)
	if err != nil {
		return control.Run{}, err
	}
	run := control.Run{ID: state.Run.ID + 1, Drain: workers[0].Mode == Drain, Ends: byPartition(ends)}
	state, err = c.control.Update(ctx, func(s *control.State) error {
		if s.Run.ID < run.ID {
			s.Run = run
		}
		return nil
	})
	return state.Run, err
}

func (c *cluster) share(ctx context.Context, workers []*candidate) (assign.Owners, error) {
	topics, err := c.client.Topics(ctx, workers[0].Topics...)
	if err != nil {
		return nil, err
	}
	for _, name := range workers[0].Topics {
		if _, ok := topics[name]; !ok {
			return nil, fmt.Errorf("topic %q was deleted while the application ran; start it again to learn the way on", name)
		}
	}
	members := make([]assign.Member, len(workers))
	for i, worker := range workers {
		members[i] = assign.Member{Instance: worker.InstanceID, Stored: map[taskID]int64{}}
		for topic, partitions := range worker.Running {
			for _, partition := range partitions {
				members[i].Running = append(members[i].Running, taskID{Topic: topic, Partition: partition})
			}
		}
		for topic, offsets := range worker.Stored {
			for partition, offset := range offsets {
				members[i].Stored[taskID{Topic: topic, Partition: partition}] = offset
			}
		}
	}
	return assign.Assign(partitionCounts(topics), members), nil
}

func tasksOf(owners assign.Owners, instance string) (tasks []taskID) {
	for _, topic := range slices.Sorted(maps.Keys(owners)) {
		for partition, owner := range owners[topic] {
			if owner == instance {
				tasks = append(tasks, taskID{Topic: topic, Partition: int32(partition)})
			}
		}
	}
	return tasks
}
