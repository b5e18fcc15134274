package engine

import (
	"slices"

	"aggsvc/topology"
	"aggsvc/windows"
)

// A source partition is paused when it is this many of its own records ahead, in event time, of one that has lag.
// Counting records and not time leaves a sparse backfill alone. What is known of other members is older, so they get more.
const (
	paceStep    = 50_000
	localSlack  = 4 * paceStep
	remoteSlack = 10 * paceStep
)

// pace is a source task's event time at every paceStep records, for as far back as the slack reaches.
type pace struct {
	records int64
	points  []pacePoint // oldest first
}

type pacePoint struct {
	records, eventTime int64
}

func (p *pace) note(eventTime int64) {
	if n := len(p.points); n == 0 || p.records-p.points[n-1].records >= paceStep {
		p.points = append(p.points[max(n-remoteSlack/paceStep, 0):], pacePoint{p.records, eventTime})
	}
}

// ahead reports whether the task had passed an event time slack records ago.
func (p *pace) ahead(of, slack int64) bool {
	for i := len(p.points) - 1; i >= 0; i-- {
		if p.records-p.points[i].records >= slack {
			return p.points[i].eventTime > of
		}
	}
	return false
}

// align pauses the source tasks that are far ahead, and tells the watcher how keen the tasks are to hear of the others.
func (in *instance) align(known peers) {
	local, remote := in.laggards(known)
	keenness := indifferent
	for _, t := range in.tasks {
		if t.unit.source == nil || !t.begun() {
			continue
		}
		t.paused = false
		for _, source := range t.unit.aligned {
			t.paused = t.paused || t.pace.ahead(local[source], localSlack)
			if t.pace.ahead(remote[source], remoteSlack) {
				t.paused, keenness = true, max(keenness, waiting)
			}
		}
		// A partition with nothing to read is not held back, and must still be able to go idle.
		t.paused = t.paused && in.wantsMore(t)
		if t.status.NeedsPeers || len(t.unit.aligned) > 0 && t.pace.records >= localSlack && t.hasInput() {
			keenness = max(keenness, interested)
		}
	}
	in.watcher.setKeenness(in.keenness(keenness))
}

// keenness adjusts what the tasks want for a member that is alone, and for a bounded run.
func (in *instance) keenness(ofTasks keenness) keenness {
	if len(in.assigned.Addresses) < 2 {
		ofTasks = indifferent
	}
	switch {
	case in.options.Mode == Continuous:
		return ofTasks
	case slices.ContainsFunc(in.tasks, func(t *task) bool { return !t.ended(in.assigned.Run) }):
		return max(ofTasks, interested)
	}
	return finishing
}

// wantsMore says that a source task has input that it is going to read.
func (in *instance) wantsMore(t *task) bool {
	if in.options.Mode != Continuous && t.reached(in.assigned.Run) {
		return false
	}
	return !t.begun() || t.hasInput() || t.stream.Status().LastStable < 0
}

// laggards returns, for each source, the least event time of its partitions that have lag: those here, and those elsewhere.
func (in *instance) laggards(known peers) (local, remote map[*topology.Source]int64) {
	local, remote = map[*topology.Source]int64{}, map[*topology.Source]int64{}
	for _, source := range in.job.Sources {
		local[source], remote[source] = windows.Forever, windows.Forever
		for partition, progress := range known[source] {
			switch {
			case in.owns(taskID{Topic: source.Topic, Partition: int32(partition)}):
			case progress == nil:
				remote[source] = windows.Never
			case progress.Lagging && !(mark{progress: progress}).ended(in.assigned.Run):
				remote[source] = min(remote[source], progress.EventTime)
			}
		}
	}
	for _, t := range in.tasks {
		switch source := t.unit.source; {
		case source == nil:
		case !t.begun():
			local[source] = windows.Never
		case in.wantsMore(t):
			local[source] = min(local[source], t.status.EventTime)
		}
	}
	return local, remote
}
