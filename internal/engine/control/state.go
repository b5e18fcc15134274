package control

import (
	"fmt"
	"maps"
	"slices"
)

// State is what all members of an application agree on.
type State struct {
	Revision int64 `json:"revision"`
	// Job is the digest of the newest registered job. It is empty before the first.
	Job string `json:"job"`
	// Replaced are the digests of the latest jobs before it.
	Replaced []string          `json:"replaced,omitempty"`
	Queries  map[string]Query  `json:"queries"`
	Sources  map[string]Source `json:"sources"` // by topic, as offsets are
	Run      Run               `json:"run"`     // the latest
	// Instances are the latest to have started. Only their transactions are ever aborted: a prefix would not
	// do, as the transactional ids of an application "shop-eu" also start with "shop-".
	Instances []string `json:"instances,omitempty"`
}

const (
	maxInstances = 500
	maxReplaced  = 20
)

// Enrol adds an instance to Instances.
func (s *State) Enrol(instance string) { s.Instances = remember(s.Instances, instance, maxInstances) }

// remember returns a list that has the item, and as many of the latest others as fit. It leaves the given one as it is.
func remember(list []string, item string, limit int) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clone(list[max(len(list)+1-limit, 0):]), item)
}

// Query is a query that the application has, or once had.
type Query struct {
	Fingerprint string `json:"fingerprint"`
	Epoch       int64  `json:"epoch"`
	Removed     bool   `json:"removed,omitempty"`
	// Topics gives the id of each of its internal topics.
	Topics map[string]string `json:"topics,omitempty"`
}

// Source is an input topic as it was when first read.
type Source struct {
	TopicID string  `json:"topic_id"`
	Starts  []int64 `json:"starts"` // one for each partition that it had then
}

// Run is a bounded run. The zero Run is none.
type Run struct {
	ID    int64              `json:"id"`
	Drain bool               `json:"drain,omitempty"`
	Ends  map[string][]int64 `json:"ends,omitempty"` // by source topic and partition
}

// End returns the offset at which the run stops reading. Of a partition added since, it reads nothing.
func (r Run) End(topic string, partition int32) int64 {
	if ends := r.Ends[topic]; int(partition) < len(ends) {
		return ends[partition]
	}
	return 0
}

// Job is a job that asks to become the application's. Epochs are not yet set.
type Job struct {
	Digest  string
	Queries map[string]Query
	Sources map[string]Source
}

// Conflict is a query that cannot go on from the state that it has.
type Conflict struct {
	Query string
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("query %q has changed in a way that cannot keep its state (such as its keys, aggregates, "+
		"windows, time zone or parallelism); give it a new name, which starts it afresh and keeps "+
		"the other queries, or run `aggsvc reset` to start the whole application again", c.Query)
}

// Admits returns a *Conflict if a query's fingerprint differs from the one in use under its name.
func (s *State) Admits(name string, query Query) error {
	if known, ok := s.Queries[name]; ok && !known.Removed && known.Fingerprint != query.Fingerprint {
		return &Conflict{Query: name}
	}
	return nil
}

// Register makes job the newest. What the application already has stays as it was first registered.
func (s *State) Register(job Job) error {
	for name, query := range job.Queries {
		if err := s.Admits(name, query); err != nil {
			return err
		}
	}
	if s.Job != "" && s.Job != job.Digest {
		s.Replaced = remember(s.Replaced, s.Job, maxReplaced)
	}
	s.Job = job.Digest
	for name, known := range s.Queries {
		if _, stays := job.Queries[name]; !stays {
			known.Removed = true
			s.Queries[name] = known
		}
	}
	for name, query := range job.Queries {
		if known, ok := s.Queries[name]; !ok || known.Removed {
			query.Epoch = known.Epoch + 1
			s.Queries[name] = query
		}
	}
	maps.DeleteFunc(s.Sources, func(topic string, _ Source) bool {
		_, stays := job.Sources[topic]
		return !stays
	})
	for topic, source := range job.Sources {
		if _, ok := s.Sources[topic]; !ok {
			s.Sources[topic] = source
		}
	}
	return nil
}

// Epochs returns the epoch of each query that has not been removed.
func (s *State) Epochs() map[string]int64 {
	epochs := map[string]int64{}
	for name, query := range s.Queries {
		if !query.Removed {
			epochs[name] = query.Epoch
		}
	}
	return epochs
}

// clone returns a copy whose entries may be replaced. What they point to is never changed.
func (s *State) clone() State {
	c := *s
	c.Queries, c.Sources = map[string]Query{}, map[string]Source{}
	maps.Copy(c.Queries, s.Queries)
	maps.Copy(c.Sources, s.Sources)
	return c
}
