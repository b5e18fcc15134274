package topology

import (
	"encoding/binary"

	"aggsvc/column"
	"aggsvc/internal/keytable"
	"aggsvc/internal/room"
	"aggsvc/windows"
)

// A SessionAggregate's blocks have the columns
//
//	key | varint start, varint length, and for a straggler the varint watermark of its stamp | a state for each call
//
// In a stragglerPile, one more column follows the second:
//
//	uvarints: input, partition | the late record's key, value and headers, each after its varint length
const (
	sessionSpanColumn   = 1
	sessionRecordColumn = 2
)

// session is a run of one key's rows. Its number is its group in the accumulators.
type session struct {
	windows.Session
	key int32
	// next is the key's session that ends before this one, or -1; for one that was merged, the session that took it.
	next    int32
	state   sessionState
	shown   bool // a row with these bounds has been sent
	changed bool
}

type sessionState uint8

const (
	sessionLive sessionState = iota
	sessionMerged
	sessionFree
)

// shownSession is the identity of a row that has been sent.
type shownSession struct {
	windows.Session
	key int32
}

// sessionTable merges sessions, in a mini-batch or in a bucket.
type sessionTable struct {
	keys         keytable.Table
	latest       []int32 // of each key; -1 for none
	sessions     []session
	accumulators accumulators
	merger       *merger
	live         int
	fetched      int64 // means nothing; it keeps the compiler from dropping the reads in fetch
	merged, free []int32
	// stale are the rows sent for sessions whose bounds have changed since.
	stale []shownSession
}

func (t *sessionTable) size() int {
	return t.keys.Size() + 4*cap(t.latest) + 32*cap(t.sessions) + t.accumulators.size()
}

func (t *sessionTable) reset() {
	t.keys.Reset()
	t.accumulators.reset()
	t.latest, t.sessions, t.free, t.live = t.latest[:0], t.sessions[:0], t.free[:0], 0
}

// fetch makes room for the keys interned since the last call. It also reads the
// given keys' latest sessions, so that their cache misses overlap.
func (t *sessionTable) fetch(keys []int32) {
	for t.latest = room.For(t.latest, t.keys.Len()-len(t.latest)); len(t.latest) < t.keys.Len(); {
		t.latest = append(t.latest, -1)
	}
	for _, key := range keys {
		if id := t.latest[key]; id >= 0 {
			t.fetched += t.sessions[id].End
		}
	}
}

// wouldBeClosed reports whether a span, merged with the sessions that a watermark leaves open, is closed by it.
func (t *sessionTable) wouldBeClosed(key int32, span windows.Session, watermark int64) bool {
	for id := t.latest[key]; id >= 0 && !t.sessions[id].ClosedBy(watermark); id = t.sessions[id].next {
		if t.sessions[id].Touches(span) {
			return false
		}
	}
	return span.ClosedBy(watermark)
}

// place merges a span with the key's sessions that it touches, other than those
// closed by the watermark, and returns the session that holds it. The number is
// good until the next call; after that, resolve finds what has become of it.
func (t *sessionTable) place(key int32, span windows.Session, watermark int64) int32 {
	previous, id := int32(-1), t.latest[key]
	for id >= 0 && t.sessions[id].Start > span.End && !t.sessions[id].ClosedBy(watermark) {
		previous, id = id, t.sessions[id].next
	}
	touches := func(id int32) bool {
		return id >= 0 && t.sessions[id].Touches(span) && !t.sessions[id].ClosedBy(watermark)
	}
	if !touches(id) {
		return t.insert(key, previous, session{Session: span, key: key, next: id, changed: true})
	}
	s := &t.sessions[id]
	whole := s.Cover(span)
	for touches(s.next) {
		other := s.next
		whole, s.next = whole.Cover(t.sessions[other].Session), t.sessions[other].next
		t.absorb(id, other)
	}
	if whole != s.Session {
		t.unshow(s)
	}
	s.Session, s.changed = whole, true
	return id
}

func (t *sessionTable) insert(key, previous int32, s session) int32 {
	id := int32(len(t.sessions))
	if len(t.free) > 0 {
		id, t.free = lastOf(t.free), t.free[:len(t.free)-1]
		t.sessions[id] = s
	} else {
		t.sessions = append(room.For(t.sessions, 1), s)
	}
	if previous < 0 {
		t.latest[key] = id
	} else {
		t.sessions[previous].next = id
	}
	t.live++
	return id
}

func (t *sessionTable) absorb(into, from int32) {
	t.accumulators.grow(len(t.sessions))
	t.merger.absorb(t.accumulators, into, from)
	s := &t.sessions[from]
	t.unshow(s)
	s.state, s.next = sessionMerged, into
	t.merged = append(t.merged, from)
	t.live--
}

func (t *sessionTable) unshow(s *session) {
	if s.shown {
		t.stale, s.shown = append(t.stale, shownSession{s.Session, s.key}), false
	}
}

// resolve replaces each session that has been merged since it was placed with the one that took it.
func (t *sessionTable) resolve(ids []int32) {
	t.accumulators.grow(len(t.sessions))
	if len(t.merged) == 0 {
		return
	}
	for i, id := range ids {
		for id >= 0 && t.sessions[id].state == sessionMerged {
			id = t.sessions[id].next
		}
		ids[i] = id
	}
	for _, id := range t.merged {
		t.sessions[id].state = sessionFree
	}
	t.free, t.merged = append(t.free, t.merged...), t.merged[:0]
}

// removeClosed frees the sessions that a watermark closes. They are the last of their keys' lists.
func (t *sessionTable) removeClosed(watermark int64) {
	for i := range t.sessions {
		s := &t.sessions[i]
		if s.state != sessionLive || !s.ClosedBy(watermark) {
			continue
		}
		link := &t.latest[s.key]
		for *link >= 0 && !t.sessions[*link].ClosedBy(watermark) {
			link = &t.sessions[*link].next
		}
		*link, s.state = -1, sessionFree
		t.accumulators.clear(int32(i))
		t.free = append(t.free, int32(i))
		t.live--
	}
}

// liveSessions appends the numbers of the sessions that satisfy a test.
func (t *sessionTable) liveSessions(ids []int32, test func(*session) bool) []int32 {
	for i := range t.sessions {
		if s := &t.sessions[i]; s.state == sessionLive && test(s) {
			ids = append(ids, int32(i))
		}
	}
	return ids
}

func anySession(*session) bool { return true }

// encode makes b hold the sessions.
func (t *sessionTable) encode(b *block, ids []int32) {
	b.reset(2 + len(t.accumulators))
	b.rows = len(ids)
	for _, id := range ids {
		b.addCell(0, t.keys.Key(t.sessions[id].key))
		b.columns[sessionSpanColumn] = appendSpan(b.columns[sessionSpanColumn], t.sessions[id].Session, windows.Never)
	}
	t.accumulators.encode(b, ids)
}

// appendSpan appends the cell of a span, and of a straggler's watermark unless that is Never.
func appendSpan(dst []byte, span windows.Session, watermark int64) []byte {
	dst, start := beginCell(dst)
	dst = binary.AppendVarint(binary.AppendVarint(dst, span.Start), span.End-span.Start)
	if watermark != windows.Never {
		dst = binary.AppendVarint(dst, watermark)
	}
	return endCell(dst, start)
}

func readSpan(cells *column.Reader) (span windows.Session, watermark int64) {
	r := column.NewReader(cells.Cell())
	span.Start = readTime(&r)
	span.End, watermark = span.Start+readTime(&r), windows.Never
	if r.Len() > 0 {
		watermark = readWatermark(&r)
	}
	if r.Err() != nil {
		cells.Fail()
	}
	return span, watermark
}
