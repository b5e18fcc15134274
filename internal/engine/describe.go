package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"aggsvc/internal/config"
	"aggsvc/internal/engine/control"
	"aggsvc/internal/engine/report"
	"aggsvc/internal/kafka"
	"aggsvc/topology"
)

// Describe tells the state of the whole application, from Kafka alone. It writes nothing.
func Describe(ctx context.Context, cfg *config.Job, job *topology.Job) (*report.Application, error) {
	c, err := connectTo(ctx, cfg, job)
	if err != nil {
		return nil, err
	}
	defer c.close()
	return c.describe(ctx)
}

// Describe is the package's Describe over this instance's connection. It returns ErrUnavailable unless Run has connected.
func (e *Engine) Describe(ctx context.Context) (*report.Application, error) {
	c := e.cluster.Load()
	if c == nil {
		return nil, ErrUnavailable
	}
	return c.describe(ctx)
}

func connectTo(ctx context.Context, cfg *config.Job, job *topology.Job) (*cluster, error) {
	b, err := newBlueprint(cfg, job)
	if err != nil {
		return nil, err
	}
	return connect(ctx, b, nil)
}

// survey is what Kafka holds of an application.
type survey struct {
	state        control.State
	notes        map[taskID]control.Note
	group        kafka.GroupInfo
	topics       map[string]kafka.Topic
	marks        marks
	starts, ends kafka.Offsets
	// written is beyond ends while a transaction is open.
	written kafka.Offsets
}

func (c *cluster) survey(ctx context.Context) (s survey, err error) {
	if s.state, s.notes, err = c.readControl(ctx); err != nil {
		return s, err
	}
	if s.group, err = c.client.DescribeGroup(ctx, c.job.Application); err != nil {
		return s, err
	}
	if s.topics, err = c.client.Topics(ctx, c.taskTopics()...); err != nil || len(s.topics) == 0 {
		return s, err
	}
	if s.marks, err = c.latestMarks(ctx); err != nil {
		return s, err
	}
	names := slices.Collect(maps.Keys(s.topics))
	if s.starts, err = c.client.StartOffsets(ctx, names...); err != nil {
		return s, err
	}
	if s.written, err = c.client.EndOffsets(ctx, names...); err != nil {
		return s, err
	}
	s.ends, err = c.client.StableOffsets(ctx, names...)
	return s, err
}

func (c *cluster) describe(ctx context.Context) (*report.Application, error) {
	s, err := c.survey(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.checkSources(ctx, s.topics); err != nil {
		return nil, err
	}
	app := &report.Application{Name: c.job.Application, At: time.Now(), Started: s.state.Job != "", GroupState: s.group.State}
	owners, bounded := map[taskID]string{}, false
	for _, info := range s.group.Members {
		member := c.describeMember(info, s.state)
		app.Members, bounded = append(app.Members, member), bounded || member.Mode == string(UntilEnd)
		for _, id := range info.Assignment.Partitions {
			owners[id] = info.InstanceID
		}
	}
	for _, u := range c.units {
		for partition := range int32(s.topics[u.topic].Partitions) {
			task := s.describeTask(u, partition, app.At)
			task.Owner = owners[taskID{Topic: u.topic, Partition: partition}]
			app.Tasks = append(app.Tasks, task)
		}
	}
	switch run := c.progressOf(s.state.Run, partitionCounts(s.topics), s.marks); {
	case complete(run):
		app.Drained = run.Drain
	case bounded || run.Drain:
		app.Bounded = run
	}
	app.Summarize(c.job, s.state.Epochs())
	return app, nil
}

func (c *cluster) describeMember(info kafka.MemberInfo, state control.State) report.Member {
	member := report.Member{Instance: info.InstanceID, Host: info.Host}
	if sub, err := decodeSubscription(info.UserData); err == nil { // there is none during a rebalance
		member.Address, member.Mode, member.Superseded = sub.Address, cmp.Or(string(sub.Mode), "continuous"), sub.Job != state.Job
	}
	for _, id := range info.Assignment.Partitions {
		name := id.Topic
		if u := c.byTopic[name]; u != nil {
			name = u.name
		}
		member.Tasks = append(member.Tasks, fmt.Sprintf("%s/%d", name, id.Partition))
	}
	return member
}

func (s survey) describeTask(u *unit, partition int32, now time.Time) report.Task {
	id, task := taskID{Topic: u.topic, Partition: partition}, u.describe(partition)
	next := s.starts[id]
	if mark, ok := s.marks[id]; ok {
		task.Offset, next = mark.offset, mark.offset
		task.SetProgress(mark.progress)
	} else if starts := s.state.Sources[u.topic].Starts; int(partition) < len(starts) {
		next = max(next, starts[partition])
	}
	task.End, task.Lag = s.ends[id], max(s.ends[id]-next, 0)
	task.HeldBack = s.written[id] > s.ends[id]
	switch note := s.notes[id]; {
	case now.Sub(time.UnixMilli(note.At)) >= 5*tellEvery:
	case note.Restore != nil:
		task.Phase, task.Restore = report.Restoring, note.Restore
	case note.Blocked != "" && note.Offset == task.Offset:
		task.Phase, task.Blocked = report.Blocked, note.Blocked
	}
	return task
}
