package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"aggsvc/internal/config"
	"aggsvc/internal/engine/control"
	"aggsvc/internal/engine/provision"
	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// admission is the way of one starting instance into its application.
type admission struct {
	*cluster
	options  Options
	instance string
	lastJob  string // the digest of the job that last ran on its state folder
	needs    []provision.Topic
	// deferred says that the job was not registered, so as not to undo a deploy.
	deferred bool

	state   control.State
	notes   map[taskID]control.Note
	topics  map[string]kafka.Topic
	configs map[string]map[string]string
}

// admit checks the job against the application and the cluster, and only then creates its topics and
// registers it. It returns errRunOver for a drain that is already complete.
func (a *admission) admit(ctx context.Context) error {
	a.needs = provision.Plan(a.cfg, a.job).Topics
	for _, step := range []func(context.Context) error{
		a.look, a.checkQueries, a.checkDrain, a.checkRecreated, a.checkTopics, a.prepareSinks, a.createTopics, a.register,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// look reads offsets, the control topic and the list of topics: the reverse of the order in which another instance writes them.
func (a *admission) look(ctx context.Context) error {
	committed, err := a.latestMarks(ctx)
	if err != nil {
		return err
	}
	if a.state, a.notes, err = a.readControl(ctx); err != nil {
		return err
	}
	for id, mark := range committed {
		if a.state.Job == "" && mark.progress != nil {
			return fmt.Errorf("application %q has read %v, but topic %q, which says what its state belongs to, was deleted; "+
				"run `aggsvc reset` to start it afresh", a.job.Application, id, a.controlTopic())
		}
	}
	if err := a.listTopics(ctx); err != nil {
		return err
	}
	return a.checkSources(ctx, a.topics)
}

func (a *admission) exists(topic string) bool {
	_, ok := a.topics[topic]
	return ok
}

func (a *admission) listTopics(ctx context.Context) (err error) {
	var all, written []string
	for _, need := range a.needs {
		all = append(all, need.Name)
	}
	if a.topics, err = a.client.Topics(ctx, all...); err != nil {
		return err
	}
	for _, need := range a.needs {
		if need.Role != provision.Source && a.exists(need.Name) {
			written = append(written, need.Name)
		}
	}
	if len(written) > 0 {
		a.configs, err = a.client.TopicConfigs(ctx, written...)
	}
	return err
}

func (a *admission) prepareSinks(ctx context.Context) error {
	for _, writer := range provision.Writers(a.job) {
		if err := writer.Prepare(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *admission) createTopics(ctx context.Context) error {
	var specs []kafka.TopicSpec
	for _, need := range a.needs {
		if need.Role != provision.Source && !a.exists(need.Name) {
			specs = append(specs, kafka.TopicSpec{Name: need.Name, Partitions: need.Partitions, ReplicationFactor: need.ReplicationFactor, Configs: need.Configs})
		}
	}
	if len(specs) == 0 {
		return nil
	}
	if err := a.client.CreateTopics(ctx, specs...); err != nil {
		return err
	}
	// Another instance, with another job, may have created them first.
	if err := a.listTopics(ctx); err != nil {
		return err
	}
	return a.checkTopics(ctx)
}

// mayUndoADeploy reports whether the instance brings an earlier job while others run the newest. Unless its
// state folder shows that it was given that job in place of another, it may have crashed during a rolling deploy.
func (a *admission) mayUndoADeploy(ctx context.Context) (bool, error) {
	own := a.digest()
	earlier := a.lastJob == own || a.lastJob == "" && slices.Contains(a.state.Replaced, own)
	if !earlier || a.state.Job == own || a.state.Job == "" {
		return false, nil
	}
	group, err := a.client.DescribeGroup(ctx, a.job.Application)
	return slices.ContainsFunc(group.Members, func(member kafka.MemberInfo) bool {
		sub, rebalancing := decodeSubscription(member.UserData) // its job is then unknown, and waiting is the safe choice
		return member.InstanceID != a.instance && (rebalancing != nil || sub.Job == a.state.Job)
	}), err
}

func (a *admission) register(ctx context.Context) (err error) {
	if a.deferred, err = a.mayUndoADeploy(ctx); a.deferred || err != nil {
		return err
	}
	job := control.Job{Digest: a.digest(), Queries: a.registeredQueries(a.topics), Sources: map[string]control.Source{}}
	for _, source := range a.job.Sources {
		first := a.state.Sources[source.Topic]
		if first.Starts == nil {
			starts, err := a.startingOffsets(ctx, source)
			if err != nil {
				return err
			}
			first.Starts = byPartition(starts)[source.Topic]
		} else if a.recreated(source.Topic) {
			first.Starts = make([]int64, len(first.Starts))
		}
		first.TopicID = idText(a.topics[source.Topic].ID)
		job.Sources[source.Topic] = first
	}
	_, err = a.control.Update(ctx, func(state *control.State) error {
		state.Enrol(a.instance)
		maps.DeleteFunc(state.Sources, func(topic string, known control.Source) bool {
			return a.options.AcceptDataLoss && known.TopicID != job.Sources[topic].TopicID
		})
		return state.Register(job)
	})
	if conflict, ok := errors.AsType[*control.Conflict](err); ok {
		return a.queryPlace(conflict.Query).Errorf("%w", conflict)
	}
	return err
}

func (a *admission) startingOffsets(ctx context.Context, source *topology.Source) (kafka.Offsets, error) {
	switch start := a.sourceConfig(source).Start; start.Kind {
	case config.StartLatest:
		return a.client.StableOffsets(ctx, source.Topic)
	case config.StartAtTime:
		return a.client.OffsetsAt(ctx, start.Time, source.Topic)
	}
	return a.client.StartOffsets(ctx, source.Topic)
}

// tombstoneRetention returns a changelog's delete.retention.ms.
func (a *admission) tombstoneRetention(topic string) time.Duration {
	millis, _ := strconv.ParseInt(a.configs[topic]["delete.retention.ms"], 10, 64) // 0 trusts the least
	return time.Duration(min(millis, 1<<42)) * time.Millisecond
}
