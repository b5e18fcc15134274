package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"aggsvc/internal/engine/control"
	"aggsvc/internal/engine/report"
	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// membership is an instance's place in its group.
type membership struct {
	generation *kafka.Generation // nil until it has joined, and when it must again
	assigned   assignment
	state      control.State // as read after the last rebalance
	deployment topology.Deployment
	shared     bool // it has been in a generation that had tasks
	superseded bool
	peerCache  peerCache
}

// join takes part in a rebalance. No commit may be in flight.
func (in *instance) join() error {
	in.publish(time.Now())
	generation, err := in.member.Join(in.active, in.taskTopics(), in.subscription().encode(), in.lead)
	if err != nil {
		return err
	}
	assigned, err := decodeAssignment(generation.UserData)
	if err != nil {
		return err
	}
	if assigned.Refusal != "" {
		return in.refuse("%s", assigned.Refusal)
	}
	state, _, err := in.control.Read(in.active)
	if err != nil {
		return err
	}
	unbroken := generation.Continuous && maps.Equal(state.Epochs(), in.state.Epochs())
	in.membership = membership{
		generation: generation, assigned: assigned, state: state, deployment: in.deploymentOf(state),
		shared: in.shared || len(assigned.Owners) > 0, superseded: state.Job != in.digest() || assigned.Job != state.Job,
	}
	in.ledger.rebalances++
	in.closeTasks(func(t *task) bool { return !unbroken || !in.owns(t.id) })
	if in.superseded {
		return in.standBy()
	}
	in.log.Info("joined", "instance", in.id, "members", len(assigned.Addresses), "tasks", len(generation.Partitions), "kept", len(in.tasks))
	for _, t := range in.tasks {
		t.wakeAt = time.Time{} // its partitions or its run may have changed
	}
	in.watcher.follow(assigned)
	in.tables.follow(in.inputs, assigned.partitions())
	in.startTasks()
	return nil
}

func (in *instance) owns(id taskID) bool { return !in.superseded && in.assigned.Owners.Of(id) == in.id }

// standBy is for an instance whose job is not the newest. One that began so, on an empty state folder,
// may be part of a rollback, which it completes when no member has the job that it gave way to.
func (in *instance) standBy() error {
	in.watcher.follow(assignment{})
	rollsBack := in.admitted.deferred && in.admitted.lastJob == "" && in.admitted.state.Job == in.state.Job
	switch {
	case rollsBack && len(in.assigned.Owners) == 0:
		in.log.Info("no instance has the newer job any more, so the application goes back to this one's")
		in.generation = nil
		return in.admit(in.state.Job)
	case in.options.Mode != Continuous:
		return errors.New("an instance with a newer job has taken the application over, before this run was complete")
	case rollsBack:
		in.log.Warn("other instances run a newer job, so this one has no tasks; give it the newer job, or stop them to go back to this one")
	default:
		in.log.Warn("an instance with a newer job has taken the application over, so this one has no tasks; " +
			"give it the newer job, or stop those that have it and restart this one to go back")
	}
	return nil
}

func (in *instance) subscription() subscription {
	sub := subscription{
		Job: in.digest(), Mode: in.options.Mode, Address: in.options.Address, Process: in.process, Run: in.assigned.Run.ID,
		Running: map[string][]int32{}, Stored: map[string]map[int32]int64{},
	}
	if !in.shared {
		sub.MinMembers = in.options.MinMembers
	}
	for _, t := range in.tasks {
		sub.Running[t.id.Topic] = append(sub.Running[t.id.Topic], t.id.Partition)
	}
	for id, checkpoint := range in.store.Checkpoints() {
		if stage := in.stageLoggedIn(id.Topic); stage != nil && checkpoint.TopicID == in.admitted.topics[id.Topic].ID {
			if sub.Stored[stage.Repartition] == nil {
				sub.Stored[stage.Repartition] = map[int32]int64{}
			}
			sub.Stored[stage.Repartition][id.Partition] = checkpoint.Offset
		}
	}
	return sub
}

func (b *blueprint) stageLoggedIn(changelog string) *topology.Stage {
	for _, u := range b.units {
		if u.stage != nil && u.stage.Changelog == changelog {
			return u.stage
		}
	}
	return nil
}

func (in *instance) deploymentOf(state control.State) topology.Deployment {
	deployment := topology.Deployment{
		Epochs: state.Epochs(), FirstPartitions: map[string]int{}, Tables: in.tables.replicas(), BucketBytes: int(in.budget.bucket),
	}
	for _, source := range in.job.Sources {
		deployment.FirstPartitions[source.Name] = len(state.Sources[source.Topic].Starts)
	}
	return deployment
}

// startTasks starts the assigned tasks that are not running.
func (in *instance) startTasks() {
	var fresh []*task
	for _, id := range in.generation.Partitions {
		if in.owns(id) && in.taskNamed(id) == nil {
			fresh = append(fresh, &task{id: id, unit: in.byTopic[id.Topic], mark: mark{offset: -1}})
		}
	}
	in.tasks = append(in.tasks, fresh...)
	slices.SortFunc(in.tasks, func(a, b *task) int {
		return cmp.Or(slices.Index(in.units, a.unit)-slices.Index(in.units, b.unit), int(a.id.Partition-b.id.Partition))
	})
	in.schedule.lastInterval = time.Now()
	if len(fresh) > 0 {
		in.starter = newStarter(in, fresh)
	}
}

func (in *instance) taskNamed(id taskID) *task {
	for _, t := range in.tasks {
		if t.id == id {
			return t
		}
	}
	return nil
}

// closeTasks closes the chosen tasks, and all that are still starting: their restores go on from the store.
// No commit may be in flight.
func (in *instance) closeTasks(chosen func(*task) bool) {
	in.starter.stop()
	in.starter = nil
	in.tasks = slices.DeleteFunc(in.tasks, func(t *task) bool {
		if t.core != nil && !chosen(t) {
			return false
		}
		t.close()
		return true
	})
}

func everyTask(*task) bool { return true }

func (in *instance) stateName() report.State {
	switch {
	case in.generation == nil:
		return report.Joining
	case in.superseded:
		return report.Superseded
	}
	return report.Working
}
