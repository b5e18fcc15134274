package topology

import (
	"slices"

	"aggsvc/column"
	"aggsvc/internal/keytable"
	"aggsvc/windows"
)

// rowsPerPart is about how many rows of one bucket's window are fired between pauses.
const rowsPerPart = 2 * batchRows

// globalWindows fires windows from their slices' piles.
type globalWindows struct {
	task     *stageTask
	spec     *WindowAggregate
	calendar calendar
	// spare is a slider whose bucket has no further use for it.
	spare   *slider
	parts   []int32
	grouper grouper
	groups  []int32
	built   block
}

func newGlobalWindows(t *stageTask, spec *WindowAggregate) *globalWindows {
	return &globalWindows{task: t, spec: spec, calendar: calendar{spec.Assigner, windows.NewZone(spec.Zone)}}
}

func (w *globalWindows) fields() []column.Field {
	return append(w.spec.fields(), windowFields(w.spec.Time)...)
}

func (w *globalWindows) columns(kind pileKind) int {
	if kind != slicePile {
		return 0
	}
	return 1 + len(w.spec.Calls)
}

func (w *globalWindows) tickMillis() int64 { return w.spec.EmitEvery.Milliseconds() }

// arrived notes the keys whose rows are to be sent again, or early.
func (w *globalWindows) arrived(p *pile, content *block) {
	note := func(kind pileKind) {
		w.task.shelf.add(p.bucket, pileID{kind, p.slice, p.first}, &block{rows: content.rows, columns: content.columns[:1]})
	}
	if w.spec.AllowedLateness > 0 && p.first < w.calendar.firstOpen(w.task.position.done) {
		note(correctedPile)
	}
	if w.spec.EmitEvery > 0 {
		note(changedPile)
	}
}

// lastWindow returns the end of a pile's last window.
func (w *globalWindows) lastWindow(p *pile) int64 {
	if p.last == windows.Never {
		p.last = w.calendar.LastWindow(p.slice)
	}
	return p.last
}

// nextWindow returns the end of the first window, from the one ending at least on, that holds one of the piles.
func (w *globalWindows) nextWindow(piles []*pile, least int64) int64 {
	next := windows.Forever
	for _, p := range piles {
		if next == least || p.slice >= next {
			break
		}
		if candidate := max(p.first, least); candidate <= w.lastWindow(p) {
			next = min(next, candidate)
		}
	}
	return next
}

func (w *globalWindows) visit(b *bucket) int64 {
	t := w.task
	target := t.frontier.watermark
	unfired, open := w.calendar.firstOpen(t.position.done), w.calendar.firstOpen(target)
	if floor := t.senders.floor; floor != windows.Never {
		t.position.floor = max(floor, w.calendar.closesAt(w.calendar.LastWindow(w.calendar.zone.Local(floor))))
	}
	if len(b.ofKind(correctedPile)) > 0 {
		b.cache = nil
		w.fireNoted(b, correctedPile, correction, windows.Never, unfired)
	}
	w.fireOnTime(b, unfired, open)
	if t.position.tick != 0 {
		w.fireNoted(b, changedPile, early, open, windows.Forever)
	}

	expiry := w.calendar.firstOpen(windows.Add(target, -w.spec.AllowedLateness.Milliseconds()))
	t.shelf.dropIf(b, func(p *pile) bool { return w.lastWindow(p) < expiry })
	due := windows.Forever
	piles := b.ofKind(slicePile)
	if next := w.nextWindow(piles, open); next != windows.Forever {
		due = w.calendar.closesAt(next)
	}
	if len(piles) > 0 {
		due = min(due, w.calendar.closesAt(w.lastWindow(piles[0]))+w.spec.AllowedLateness.Milliseconds())
	}
	for _, p := range b.piles {
		if t.isOvergrown(p) {
			w.consolidate(p)
		}
	}
	return due
}

func (w *globalWindows) fireOnTime(b *bucket, from, before int64) {
	s, _ := b.cache.(*slider)
	piles := b.ofKind(slicePile)
	w.eachWindow(piles, onTime, from, before, func(end int64) {
		if s == nil {
			s = w.takeSlider()
		}
		s.moveTo(end, piles)
		w.fire(w.task.results, s, onTime, s.liveGroups())
	})
	if b.cache = nil; s != nil && s.dropBefore(before) {
		b.cache = s
	} else if s != nil {
		w.spare = s
	}
}

// fireNoted sends the windows of the keys in the piles of one kind, and drops those piles.
func (w *globalWindows) fireNoted(b *bucket, kind pileKind, timing timing, from, before int64) {
	notes := b.ofKind(kind)
	if len(notes) == 0 {
		return
	}
	s := w.takeSlider()
	s.only = &keytable.Table{}
	for _, p := range notes {
		for content := range w.task.shelf.blocks(p, 0, 1) {
			w.groups = w.task.merger.intern(w.groups[:0], s.only, content)
		}
	}
	var notedUntil []int64 // for each key of s.only, the end of its last noted window
	w.eachWindow(notes, timing, from, before, func(end int64) {
		if notedUntil == nil {
			notedUntil = slices.Repeat([]int64{windows.Never}, s.only.Len())
		}
		for _, p := range notes {
			if p.first <= end && (s.end == windows.Never || p.first > s.end) {
				w.note(p, s.only, notedUntil)
			}
		}
		s.moveTo(end, b.ofKind(slicePile))
		w.fire(w.task.results, s, timing, slices.DeleteFunc(s.liveGroups(), func(group int32) bool {
			return notedUntil[s.only.Find(0, s.keys.Key(group))] < end
		}))
	})
	w.spare = s
	w.task.shelf.dropIf(b, func(p *pile) bool { return p.kind == kind })
}

func (w *globalWindows) note(p *pile, keys *keytable.Table, notedUntil []int64) {
	for content := range w.task.shelf.blocks(p, 0, 1) {
		w.groups = w.task.merger.find(w.groups[:0], keys, content)
		for _, id := range w.groups {
			if id >= 0 {
				notedUntil[id] = max(notedUntil[id], w.lastWindow(p))
			}
		}
	}
}

// eachWindow visits, in order, the windows that end in a range and hold one of the piles, from the cursor on.
func (w *globalWindows) eachWindow(piles []*pile, timing timing, from, before int64, visit func(end int64)) {
	switch cursor := w.task.position.cursor; {
	case cursor.timing > timing:
		return
	case cursor.timing == timing:
		from = cursor.window
	}
	for {
		for len(piles) > 0 && w.lastWindow(piles[0]) < from {
			piles = piles[1:]
		}
		end := w.nextWindow(piles, from)
		if end >= before {
			return
		}
		visit(end)
		from = w.calendar.NextWindow(end)
	}
}

// fire sends one window's groups. A large one goes in parts by hash, since the order of groups does not survive a restore.
func (w *globalWindows) fire(out *results, s *slider, timing timing, groups []int32) {
	t := w.task
	cursor := &t.position.cursor
	if cursor.timing != timing || cursor.window != s.end {
		cursor.timing, cursor.window, cursor.step = timing, s.end, 0
	}
	if floor := t.senders.floor; floor != windows.Never && w.calendar.WindowStart(s.end) <= w.calendar.zone.Local(floor) {
		return
	}
	all := s.results(groups)
	out.begin(timing, timing != onTime || w.spec.EmitEvery > 0)
	parts := 1 + len(groups)/rowsPerPart
	w.parts = zeroed(w.parts, len(groups))
	if parts > 1 {
		for i, group := range groups {
			w.parts[i] = int32(hashOf(s.keys.Key(group)).part(parts))
		}
	}
	w.grouper.group(w.parts, parts)
	for cursor.step < int64(parts) {
		w.groups = column.Gather(w.groups[:0], groups, w.grouper.of(int(cursor.step)))
		w.send(out, s, all, w.groups)
		cursor.step++
		t.pause(len(w.groups) + 1)
	}
}

func (w *globalWindows) send(out *results, s *slider, all accumulators, groups []int32) {
	window := w.calendar.bounds(s.end)
	for chunk := range slices.Chunk(groups, batchRows) {
		out.addGroups(&s.keys, chunk, len(w.spec.Keys), all, chunk)
		for range chunk {
			out.endWindowed(window, false)
		}
		out.flushIfFull()
	}
}

// consolidate merges a pile's blocks into one.
func (w *globalWindows) consolidate(p *pile) {
	t, s := w.task, w.takeSlider()
	all := s.back
	if p.kind != slicePile {
		all = nil
	}
	for content := range t.shelf.blocks(p, 0, 1+len(all)) {
		w.groups = t.merger.intern(w.groups[:0], &s.keys, content)
		all.grow(s.keys.Len())
		t.merger.mergeAll(all, content, w.groups)
		t.work += content.rows
	}
	w.groups = sequence(w.groups, s.keys.Len())
	encodeGroups(&w.built, &s.keys, all, w.groups, 0)
	t.shelf.replace(p, &w.built)
	w.spare = s
}

func (w *globalWindows) takeSlider() *slider {
	s := w.spare
	if w.spare = nil; s == nil {
		s = newSlider(w)
	}
	s.reset()
	s.only = nil
	return s
}

func (w *globalWindows) inspect(b *bucket, key []byte, out *results) {
	s := newSlider(w)
	s.only = &keytable.Table{}
	s.only.Intern(0, key)
	piles := b.ofKind(slicePile)
	from := w.calendar.firstOpen(w.task.position.done)
	for range maxInspectedRows {
		end := w.nextWindow(piles, from)
		if end == windows.Forever {
			return
		}
		s.moveTo(end, piles)
		groups := s.liveGroups()
		w.send(out, s, s.results(groups), groups)
		from = w.calendar.NextWindow(end)
	}
}
