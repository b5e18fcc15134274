package engine

import (
	"time"

	"aggsvc/topology"
)

// peers is the committed progress of every source partition, nil where none is known. It is not changed once made.
type peers map[*topology.Source][]*topology.Progress

func (p peers) of(source *topology.Source) []*topology.Progress { return p[source] }

// peersLife is how long what was heard of other members is used. After that they count as not heard from, which holds event time.
const peersLife = 3 * time.Second

// peerCache is the peers, and what they were made from.
type peerCache struct {
	peers   peers
	heard   *hearing
	commits int64
}

// peers returns what is known of the source partitions, and whether that has changed since the last call.
func (in *instance) peers(now time.Time) (known peers, fresh bool) {
	heard := in.watcher.latest.Load()
	if heard != nil && now.Sub(heard.at) > peersLife {
		heard = nil
	}
	if cache := in.peerCache; cache.peers != nil && cache.heard == heard && cache.commits == in.ledger.commits {
		return cache.peers, false
	}
	known = peers{}
	for _, source := range in.job.Sources {
		known[source] = make([]*topology.Progress, len(in.assigned.Owners[source.Topic]))
		for partition := range known[source] {
			if heard != nil {
				known[source][partition] = heard.marks[taskID{Topic: source.Topic, Partition: int32(partition)}].progress
			}
		}
	}
	for _, t := range in.tasks {
		if t.unit.source != nil && t.committed {
			known[t.unit.source][t.id.Partition] = t.progress
		}
	}
	in.peerCache = peerCache{known, heard, in.ledger.commits}
	return known, true
}
