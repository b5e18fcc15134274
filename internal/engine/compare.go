package engine

import (
	"fmt"

	"aggsvc/internal/engine/control"
	"aggsvc/topology"
)

// Verdict is what becomes of a query or a source when one job replaces another.
type Verdict string

// The verdicts.
const (
	Kept    Verdict = "kept"
	Added   Verdict = "added"
	Removed Verdict = "removed"
	Refused Verdict = "refused" // the new job will not start
)

// Change is the verdict on one query or source.
type Change struct {
	Kind    string  `json:"kind"` // "application", "source" or "query"
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"` // what that means, and for a refusal the way on
}

// Compare tells what replacing old with next would keep. It lists every query, and the sources that differ.
func Compare(old, next *topology.Job) []Change {
	if old.Application != next.Application {
		return []Change{{"application", next.Application, Added,
			fmt.Sprintf("it shares no state or offsets with %q, and starts afresh", old.Application)}}
	}
	return append(compareSources(old, next), compareQueries(old, next)...)
}

func compareSources(old, next *topology.Job) (changes []Change) {
	for _, source := range next.Sources {
		if !old.Reads(source.Topic) {
			changes = append(changes, Change{"source", source.Name, Added, fmt.Sprintf("topic %q is read from the source's start", source.Topic)})
		}
	}
	for _, source := range old.Sources {
		if !next.Reads(source.Topic) {
			changes = append(changes, Change{"source", source.Name, Removed, fmt.Sprintf("topic %q is no longer read", source.Topic)})
		}
	}
	return changes
}

func compareQueries(old, next *topology.Job) (changes []Change) {
	for _, query := range next.Queries {
		change := Change{"query", query.Name, Kept, "it goes on from its state"}
		switch before := old.Query(query.Name); {
		case before == nil:
			change.Verdict, change.Detail = Added, "it starts where its sources have got to, and publishes only windows that it sees whole"
		case before.Fingerprint != query.Fingerprint:
			change.Verdict, change.Detail = Refused, (&control.Conflict{Query: query.Name}).Error()
		case len(query.Stages) == 0:
			change.Detail = "it has no state, and goes on from the same offsets"
		}
		changes = append(changes, change)
	}
	for _, query := range old.Queries {
		if next.Query(query.Name) == nil {
			changes = append(changes, Change{"query", query.Name, Removed, "its state is given up; its internal topics stay until a reset"})
		}
	}
	return changes
}
