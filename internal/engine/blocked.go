package engine

import "time"

// warnEvery is how often the log repeats that a source is blocked.
const warnEvery = 30 * time.Second

// blockage is when a blocked source is next to be reported to the other members, and in the log.
type blockage struct{ tellAt, warnAt time.Time }

// reportBlocked tells of each source that has been blocked for longer than fetching a schema takes.
func (in *instance) reportBlocked(now time.Time) {
	still := map[string]*blockage{}
	for source, cause := range in.blockedSources() {
		b := in.chores.blocked[source]
		if b == nil {
			b = &blockage{tellAt: now.Add(tellEvery), warnAt: now.Add(tellEvery)}
		}
		if still[source] = b; !now.Before(b.warnAt) {
			b.warnAt = now.Add(warnEvery)
			in.log.Warn("a source waits, and will go on by itself", "source", source, "cause", cause)
		}
		if !now.Before(b.tellAt) {
			b.tellAt = now.Add(tellEvery)
			in.noteBlocked(source, cause)
		}
	}
	in.chores.blocked = still
}

func (in *instance) blockedSources() map[string]error {
	causes := map[string]error{}
	for source, table := range in.tables {
		if table.blocked != nil {
			causes[source.Name] = table.blocked
		}
	}
	for _, t := range in.tasks {
		if t.status.Blocked != nil {
			causes[t.unit.name] = t.status.Blocked
		}
	}
	return causes
}

// noteBlocked skips a task with no commit yet: a note shows that there has been one.
func (in *instance) noteBlocked(source string, cause error) {
	for _, t := range in.tasks {
		if t.unit.name == source && t.status.Blocked != nil && t.committed {
			note := in.noteOf(t)
			note.Blocked = cause.Error()
			in.watcher.note(note, true)
		}
	}
}
