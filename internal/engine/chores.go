package engine

import (
	"time"

	"aggsvc/serde"
)

const (
	publishEvery = 100 * time.Millisecond
	saveEvery    = 10 * time.Second
	// keepUnused is how long the state of a task that has gone elsewhere is kept, in case it comes back.
	keepUnused = 30 * time.Minute
)

// chores is when the loop last did what it does on a timer.
type chores struct {
	published, saved time.Time
	diskBytes        int64
	unusedSince      map[taskID]time.Time // by changelog partition
	toldUnseen       map[string]bool      // by source
	blocked          map[string]*blockage // by source
}

func newChores() chores {
	return chores{saved: time.Now(), toldUnseen: map[string]bool{}}
}

func (in *instance) doChores(now time.Time) error {
	if since := now.Sub(in.chores.published); since >= longestSleep || since >= publishEvery && in.ledger.changed || in.becameReady() {
		in.publish(now)
		in.reportBlocked(now)
	}
	if now.Sub(in.chores.saved) < saveEvery {
		return nil
	}
	in.chores.saved, in.chores.diskBytes = now, in.store.DiskBytes()
	in.reportUnseen(false)
	if err := in.dropUnused(now); err != nil {
		return err
	}
	return in.store.Save()
}

func (in *instance) dropUnused(now time.Time) error {
	unused := map[taskID]time.Time{}
	for id := range in.store.Checkpoints() {
		if stage := in.stageLoggedIn(id.Topic); stage != nil && in.taskNamed(taskID{Topic: stage.Repartition, Partition: id.Partition}) != nil {
			continue
		}
		since, ok := in.chores.unusedSince[taskID(id)]
		if !ok {
			since = now
		}
		if unused[taskID(id)] = since; now.Sub(since) >= keepUnused {
			if err := in.store.Drop(id); err != nil {
				return err
			}
		}
	}
	in.chores.unusedSince = unused
	return nil
}

// reportUnseen warns once of columns that no record has had: most likely they are misspelt.
func (in *instance) reportUnseen(last bool) {
	const enoughRecords = 10
	for _, source := range in.job.Sources {
		totals := in.ledger.totals[source.Name]
		if read := totals.RecordsIn - totals.Tombstones; in.chores.toldUnseen[source.Name] || read == 0 || read < enoughRecords && !last {
			continue
		}
		in.chores.toldUnseen[source.Name] = true
		for _, reader := range []*serde.Reader{source.Key, source.Value} {
			if reader == nil {
				continue
			}
			for _, message := range reader.Unseen() {
				in.log.Warn(message, "source", source.Name)
			}
		}
	}
}
