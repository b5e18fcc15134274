// Package suggest finds the valid name that a misspelt one was meant to be.
//
// Invariants:
//  1. The answer does not depend on the order of the candidates, which may come from a map (TestHint).
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate with the fewest edits from name, ignoring
// letter case, or "" when there are no candidates.
func Nearest(name string, candidates []string) string {
	best, least := "", 0
	for _, candidate := range candidates {
		edits := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if best == "" || edits < least || edits == least && candidate < best {
			best, least = candidate, edits
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` to end an error message with, or "".
func Hint(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// TopicHint is Hint among a cluster's topics, without those that Kafka and its tools keep for themselves.
func TopicHint(topic string, topics []string) string {
	return Hint(topic, slices.DeleteFunc(slices.Clone(topics), func(name string) bool { return name[0] == '_' }))
}
