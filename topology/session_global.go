package topology

import (
	"cmp"
	"slices"

	"aggsvc/column"
	"aggsvc/windows"
)

// globalSessions merges a bucket's log into sessions, and fires those that close.
//
// A row that is no straggler cannot touch a closed session, so it may be merged
// at any time. A straggler is logged with the watermark at which it was judged,
// and passes over the sessions closed by then, so a replay merges the same way.
type globalSessions struct {
	task     *stageTask
	spec     *SessionAggregate
	lateness int64
	zone     *windows.Zone

	ids, keyIDs []int32
	built       block
}

// sessionCache is a bucket's applied log, merged.
type sessionCache struct {
	sessionTable
	logged int // rows in the log
}

func newGlobalSessions(t *stageTask, spec *SessionAggregate) *globalSessions {
	return &globalSessions{task: t, spec: spec, lateness: spec.AllowedLateness.Milliseconds(), zone: windows.NewZone(spec.Zone)}
}

func (g *globalSessions) fields() []column.Field {
	return append(g.spec.fields(), windowFields(g.spec.Time)...)
}

func (g *globalSessions) columns(kind pileKind) int {
	switch kind {
	case logPile:
		return 2 + len(g.spec.Calls)
	case stragglerPile:
		return 3 + len(g.spec.Calls)
	}
	return 0
}

func (g *globalSessions) arrived(*pile, *block) {}

func (g *globalSessions) tickMillis() int64 { return g.spec.EmitEvery.Milliseconds() }

// expiry returns the watermark by which sessions are closed for good when the task's is as given.
func (g *globalSessions) expiry(watermark int64) int64 { return windows.Add(watermark, -g.lateness) }

func (g *globalSessions) visit(b *bucket) int64 {
	t := g.task
	if len(b.piles) == 0 {
		return windows.Forever
	}
	target := t.frontier.watermark
	table := g.load(b)
	b.cache = table
	due := windows.Forever
	if t.position.cursor.timing == untimed {
		g.applyLog(table, b)
		due = g.judgeStragglers(table, b)
		g.sendChanges(table)
	} else if b.find(pileID{kind: stragglerPile}) != nil {
		due = target
	}
	g.fire(table)
	table.removeClosed(g.expiry(target))
	for i := range table.sessions {
		if s := &table.sessions[i]; s.state == sessionLive && s.ClosedBy(target) {
			due = min(due, s.End-1+g.lateness)
		} else if s.state == sessionLive {
			due = min(due, s.End-1)
		}
	}
	t.work += len(table.sessions) / 16
	g.consolidate(table, b)
	return due
}

// load returns the sessions as the applied part of the log leaves them.
func (g *globalSessions) load(b *bucket) *sessionCache {
	if table, cached := b.cache.(*sessionCache); cached {
		return table
	}
	t := g.task
	table := &sessionCache{sessionTable: sessionTable{accumulators: newAccumulators(g.spec.Calls), merger: &t.merger}}
	if log := b.find(pileID{kind: logPile}); log != nil {
		for content, end := range t.shelf.blocks(log, 0, g.columns(logPile)) {
			if end > b.applied {
				break
			}
			g.apply(table, content)
		}
	}
	table.removeClosed(g.expiry(t.position.done))
	for i := range table.sessions {
		s := &table.sessions[i]
		s.changed, s.shown = false, g.spec.EmitEvery > 0 || s.ClosedBy(g.fired())
	}
	return table
}

func (g *globalSessions) applyLog(table *sessionCache, b *bucket) {
	if log := b.find(pileID{kind: logPile}); log != nil {
		for content := range g.task.shelf.blocks(log, b.applied, g.columns(logPile)) {
			g.apply(table, content)
		}
		b.applied = log.size
	}
}

func (g *globalSessions) apply(table *sessionCache, content *block) {
	merger := &g.task.merger
	spans := column.NewReader(content.columns[sessionSpanColumn])
	g.ids = merger.intern(g.ids[:0], &table.keys, content)
	table.fetch(g.ids)
	for row, key := range g.ids {
		span, watermark := readSpan(&spans)
		g.ids[row] = table.place(key, span, g.expiry(watermark))
	}
	if spans.Err() != nil {
		merger.cells.Fail()
	}
	table.resolve(g.ids)
	merger.mergeAll(table.accumulators, content, g.ids)
	table.logged += content.rows
	g.task.work += content.rows
}

// sendChanges deletes the rows whose bounds are gone, and sends corrected and early ones.
func (g *globalSessions) sendChanges(table *sessionCache) {
	t, out := g.task, g.task.results
	if g.spec.Firing == (Firing{}) {
		return
	}
	for _, stale := range table.stale {
		timing := early
		if stale.ClosedBy(t.position.done) {
			timing = correction
		}
		out.begin(timing, true)
		out.addKey(table.keys.Key(stale.key), len(g.spec.Keys))
		appendNulls(out.columns[len(g.spec.Keys):][:len(g.spec.Calls)])
		out.endWindowed(g.bounds(stale.Session), true)
		out.flushIfFull()
	}
	table.stale = table.stale[:0]
	g.ids = table.liveSessions(g.ids[:0], func(s *session) bool { return s.changed && s.ClosedBy(t.position.done) })
	out.begin(correction, true)
	g.send(out, table, g.ids)
	if g.spec.EmitEvery > 0 {
		g.ids = table.liveSessions(g.ids[:0], func(s *session) bool { return s.changed && !s.ClosedBy(t.frontier.watermark) })
		out.begin(early, true)
		g.send(out, table, g.ids)
	}
}

// fired returns the watermark up to which the bucket at work has sent its sessions.
func (g *globalSessions) fired() int64 {
	if cursor := g.task.position.cursor; cursor.timing == onTime {
		return cursor.window
	}
	return g.task.position.done
}

// fire sends the sessions that the sweep closes, in the order of their ends.
func (g *globalSessions) fire(table *sessionCache) {
	t := g.task
	cursor, fired := &t.position.cursor, g.fired()
	closing := table.liveSessions(nil, func(s *session) bool { return s.ClosedBy(t.frontier.watermark) && !s.ClosedBy(fired) })
	end := func(id int32) int64 { return table.sessions[id].End }
	slices.SortFunc(closing, func(a, b int32) int { return cmp.Or(cmp.Compare(end(a), end(b)), cmp.Compare(a, b)) })
	for len(closing) > 0 {
		count := min(len(closing), batchRows)
		for count < len(closing) && end(closing[count]) == end(closing[count-1]) {
			count++
		}
		t.results.begin(onTime, g.spec.EmitEvery > 0)
		cursor.timing, cursor.window = onTime, end(closing[count-1])-1
		g.send(t.results, table, closing[:count])
		closing = closing[count:]
		t.pause(count)
	}
}

func (g *globalSessions) send(out *results, table *sessionCache, ids []int32) {
	t := g.task
	if floor := t.senders.floor; floor != windows.Never {
		// A session that starts so early may have had rows before the query was added.
		ids = slices.DeleteFunc(slices.Clone(ids), func(id int32) bool {
			s := &table.sessions[id]
			cut := s.Start <= floor+g.spec.Gap.Milliseconds()
			if cut && out == t.results {
				t.position.floor = max(t.position.floor, s.End-1)
			}
			return cut
		})
		t.position.floor = max(t.position.floor, floor+g.spec.Gap.Milliseconds())
	}
	for chunk := range slices.Chunk(ids, batchRows) {
		g.keyIDs = g.keyIDs[:0]
		for _, id := range chunk {
			g.keyIDs = append(g.keyIDs, table.sessions[id].key)
		}
		out.addGroups(&table.keys, g.keyIDs, len(g.spec.Keys), table.accumulators, chunk)
		for _, id := range chunk {
			s := &table.sessions[id]
			out.endWindowed(g.bounds(s.Session), false)
			if out == t.results {
				s.shown, s.changed = true, false
			}
		}
		out.flushIfFull()
	}
}

func (g *globalSessions) bounds(s windows.Session) bounds {
	return bounds{start: g.zone.Local(s.Start), end: g.zone.Local(s.End), time: s.End - 1}
}

// consolidate replaces a log that is mostly merged or closed sessions with the live ones.
func (g *globalSessions) consolidate(table *sessionCache, b *bucket) {
	t := g.task
	log := b.find(pileID{kind: logPile})
	switch {
	case log == nil:
	case table.live == 0:
		t.shelf.drop(log)
		b.applied, b.cache = 0, nil
	case t.isOvergrown(log) || table.logged > 2*consolidationFactor*table.live+batchRows:
		g.ids = table.liveSessions(g.ids[:0], anySession)
		table.encode(&g.built, g.ids)
		t.shelf.replace(log, &g.built)
		b.applied, table.logged = log.size, table.live
		t.work += table.live
		b.cache = nil // it holds the keys and set elements of closed sessions
	}
}

func (g *globalSessions) inspect(b *bucket, key []byte, out *results) {
	table := g.load(b)
	id := table.keys.Find(0, key)
	ids := table.liveSessions(nil, func(s *session) bool { return s.key == id && !s.ClosedBy(g.task.position.done) })
	slices.SortFunc(ids, func(a, b int32) int { return cmp.Compare(table.sessions[a].End, table.sessions[b].End) })
	g.send(out, table, ids[:min(len(ids), maxInspectedRows)])
}
