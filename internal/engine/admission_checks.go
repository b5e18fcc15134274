package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"aggsvc/internal/engine/provision"
	"aggsvc/topology"
)

func (a *admission) checkQueries(context.Context) error {
	var faults []error
	queries := a.registeredQueries(a.topics)
	for _, name := range slices.Sorted(maps.Keys(queries)) {
		known := a.state.Queries[name]
		if err := a.state.Admits(name, queries[name]); err != nil {
			faults = append(faults, a.queryPlace(name).Errorf("%w", err))
			continue
		}
		for _, topic := range slices.Sorted(maps.Keys(known.Topics)) {
			if !known.Removed && (!a.exists(topic) || known.Topics[topic] != queries[name].Topics[topic]) {
				faults = append(faults, fmt.Errorf("topic %q was deleted, and with it state of query %q; give the query a new name, "+
					"which starts it afresh and keeps the others, or run `aggsvc reset`", topic, name))
			}
		}
	}
	return errors.Join(faults...)
}

const (
	drainedRefusal = "the application has been drained, which closed its windows for good; " +
		"only `run --drain` can finish a drain that was cut short, and `aggsvc reset` starts it again"
	mixedRefusal = "--drain closes every window for good, and instance %s is running without it; stop the other instances first"
)

func (a *admission) checkDrain(ctx context.Context) error {
	sameJob := a.state.Job == a.digest()
	switch {
	case a.state.Run.Drain && (a.options.Mode != Drain || !sameJob):
		return a.refuse(drainedRefusal)
	case a.state.Run.Drain:
		return a.checkDrainedAgain(ctx)
	case a.options.Mode == Drain && !sameJob && a.state.Job != "":
		// The leader refuses too, and can tell live members from dead ones; but by then this job would have superseded theirs.
		group, err := a.client.DescribeGroup(ctx, a.job.Application)
		if err != nil {
			return err
		}
		for _, member := range group.Members {
			if sub, _ := decodeSubscription(member.UserData); member.InstanceID != a.instance && sub.Mode != Drain {
				return a.refuse(mixedRefusal, member.InstanceID)
			}
		}
	}
	return nil
}

func (a *admission) checkDrainedAgain(ctx context.Context) error {
	committed, err := a.latestMarks(ctx)
	if err != nil || !complete(a.progressOf(a.state.Run, partitionCounts(a.topics), committed)) {
		return err
	}
	ends, err := a.client.EndOffsets(ctx, a.sourceTopics()...)
	if err != nil {
		return err
	}
	for id, end := range ends {
		if unread := end - a.state.Run.End(id.Topic, id.Partition); unread > 0 {
			return a.refuse("the application has been drained, which closed its windows for good, and %v has had %d records since; "+
				"run `aggsvc reset` to start it again", id, unread)
		}
	}
	return errRunOver
}

func (a *admission) recreated(topic string) bool {
	known, ok := a.state.Sources[topic]
	return ok && known.TopicID != idText(a.topics[topic].ID)
}

func (a *admission) checkRecreated(context.Context) error {
	for _, topic := range a.sourceTopics() {
		if !a.recreated(topic) {
			continue
		}
		had, read := len(a.state.Sources[topic].Starts), int64(0)
		for id, note := range a.notes {
			if id.Topic == topic {
				had, read = max(had, int(id.Partition)+1), read+note.Offset
			}
		}
		switch {
		case !a.options.AcceptDataLoss:
			return fmt.Errorf("topic %q was deleted and created again, so whatever followed the %d or so offsets read from the old one is lost; %s",
				topic, read, wayOn("the start of the new topic"))
		case a.exists(topic) && a.topics[topic].Partitions < had:
			return fmt.Errorf("topic %q was created again with %d partitions, and windows would wait for all %d of the old one; "+
				"add partitions to it, or run `aggsvc reset`", topic, a.topics[topic].Partitions, had)
		}
	}
	return nil
}

func (a *admission) checkTopics(context.Context) error {
	var faults []error
	for _, need := range a.needs {
		var found []error
		switch {
		case need.Role == provision.Source:
		case a.exists(need.Name):
			keyless := slices.ContainsFunc(a.job.Queries, func(q *topology.Query) bool { return q.Sink.Topic == need.Name && q.Sink.Key == nil })
			found = need.Check(a.topics[need.Name].Partitions, a.configs[need.Name], !keyless)
		case !a.cfg.Kafka.CreateTopics:
			found = append(found, fmt.Errorf("%s topic %q does not exist, and create_topics is false; create it with %s", need.Role, need.Name, need.Settings()))
		}
		for _, fault := range found {
			faults = append(faults, a.refuse("%w", fault))
		}
	}
	return errors.Join(faults...)
}
