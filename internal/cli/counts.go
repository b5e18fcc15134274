package cli

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"aggsvc/internal/engine/report"
	"aggsvc/topology"
)

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// tally words what became of the input, and how many results it gave.
func tally(c topology.Counts) string {
	text := fmt.Sprintf("%s used, %s filtered, %s late, %s dead",
		humanize.Comma(c.Used), humanize.Comma(c.Filtered), humanize.Comma(c.Late), humanize.Comma(c.Dead))
	if c.Tombstones > 0 {
		text += ", " + counted(c.Tombstones, "tombstone")
	}
	return text + "; " + counted(c.Results, "result")
}

func totalsOf(snapshot report.Snapshot) (counts topology.Counts) {
	for _, totals := range snapshot.Totals {
		counts.Add(totals.Counts)
	}
	return counts
}
