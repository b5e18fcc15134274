package topology

import (
	"fmt"
	"regexp"
	"slices"
)

// watchedRecords is how many of a partition's latest records max_dead_ratio is a share of.
const watchedRecords = 1000

// particulars matches the parts of a cause that differ from record to record.
var particulars = regexp.MustCompile(`: ".*"|[0-9]+`)

// RecordError is a failure that stops the job at one record of a source.
type RecordError struct {
	Source    *Source
	Partition int
	Offset    int64
	Err       error
}

func (e *RecordError) Error() string {
	return fmt.Sprintf("source %s, topic %s partition %d, offset %d: %v", e.Source.Name, e.Source.Topic, e.Partition, e.Offset, e.Err)
}

func (e *RecordError) Unwrap() error { return e.Err }

// deathWatch notices when most of a partition cannot be read, which points to the job and not the data.
type deathWatch struct {
	seen   int64 // records before the batch at work
	recent []death
}

type death struct {
	record int64
	cause  error
}

// note adds a dead record, and returns an error if that is one too many.
func (w *deathWatch) note(record int64, cause error, maxRatio float64) error {
	stale := slices.IndexFunc(w.recent, func(d death) bool { return d.record > record-watchedRecords })
	if stale < 0 {
		stale = len(w.recent)
	}
	w.recent = append(w.recent[stale:], death{record, cause})
	if float64(len(w.recent)) <= maxRatio*watchedRecords {
		return nil
	}
	return fmt.Errorf("%d of the last %d records are dead, most often because %w. Fix the job and start it again, "+
		"or set max_dead_ratio: 1 on the source to dead-letter them", len(w.recent), min(record+1, watchedRecords), w.commonestCause())
}

func (w *deathWatch) commonestCause() error {
	tally := map[string]int{}
	var commonest error
	most := 0
	for _, d := range w.recent {
		kind := particulars.ReplaceAllString(d.cause.Error(), "")
		if tally[kind]++; tally[kind] > most {
			commonest, most = d.cause, tally[kind]
		}
	}
	return commonest
}
