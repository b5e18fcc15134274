package topology

import (
	"cmp"
	"slices"

	"aggsvc/aggregate"
	"aggsvc/internal/keytable"
	"aggsvc/internal/room"
	"aggsvc/windows"
)

// slider holds one window of one bucket, and moves to later windows at a cost
// that does not depend on how many slices they have.
//
// Piles are merged into back as they enter. When one leaves, invertible calls
// subtract it. The other calls use two stacks: a rebuild merges the piles that
// will leave first into front, newest first, and saves what each overwrote, so
// that leaving is an undo. When a pile of back would leave, it rebuilds.
type slider struct {
	windows *globalWindows
	// only, if set, limits the slider to these keys.
	only *keytable.Table

	end  int64 // of the window held; Never for none
	keys keytable.Table
	// liveUntil is the end of each key's last window.
	liveUntil []int64
	back      accumulators
	// backUntil is the end of the last window that holds all of back's piles.
	backUntil int64
	// leaving are the piles that leave before that, latest first.
	leaving []*pile

	invertible, stacked []int // positions of the calls of each sort
	front, combined     accumulators
	undo                []undoStep
	undoBytes           int
	// loose are stragglers' piles that belong to front but came after it was built.
	loose []*pile

	groups, live []int32
	result       accumulators
}

// undoStep holds what front had for some groups before a block was merged.
type undoStep struct {
	last   int64
	groups []int32
	states [][]byte // for each stacked call
}

func newSlider(w *globalWindows) *slider {
	s := &slider{windows: w, end: windows.Never, back: newAccumulators(w.spec.Calls)}
	for i, a := range s.back {
		if _, ok := a.(aggregate.Invertible); ok {
			s.invertible = append(s.invertible, i)
		} else {
			s.stacked = append(s.stacked, i)
			s.front, s.combined = append(s.front, w.spec.Calls[i].Function.New()), append(s.combined, w.spec.Calls[i].Function.New())
		}
	}
	return s
}

func (s *slider) size() int {
	return s.keys.Size() + 12*cap(s.liveUntil) + s.back.size() + s.front.size() + s.combined.size() + s.undoBytes
}

func (s *slider) reset() {
	s.keys.Reset()
	s.back.reset()
	s.front.reset()
	s.end, s.backUntil, s.undoBytes = windows.Never, windows.Forever, 0
	s.liveUntil, s.leaving, s.loose, s.undo = s.liveUntil[:0], nil, nil, nil
}

// moveTo makes it hold a later window, given the bucket's piles.
func (s *slider) moveTo(end int64, piles []*pile) {
	if s.end == windows.Never || !s.dropBefore(end) {
		s.rebuild(end, piles)
		return
	}
	for _, p := range s.within(end, piles) {
		switch {
		case p.first <= s.end || p.first > end:
		case p.last >= s.backUntil:
			s.mergeIntoBack(p)
		default:
			s.mergeLeaving(p, false)
			if len(s.stacked) > 0 {
				s.loose = append(s.loose, p)
			}
		}
	}
	s.end = end
}

// within returns the piles of a window's slices, some of which may join only from a later window.
func (s *slider) within(end int64, piles []*pile) []*pile {
	from, _ := slices.BinarySearchFunc(piles, s.windows.calendar.WindowStart(end), bySlice)
	to, _ := slices.BinarySearchFunc(piles, end, bySlice)
	for _, p := range piles[from:to] {
		s.windows.lastWindow(p)
	}
	return piles[from:to]
}

func (s *slider) rebuild(end int64, piles []*pile) {
	s.reset()
	s.end = end
	for _, p := range slices.Backward(s.within(end, piles)) {
		switch {
		case p.first > end:
		case s.backUntil == windows.Forever || p.last >= s.backUntil:
			s.backUntil = p.last
			s.mergeIntoBack(p)
		default:
			s.mergeLeaving(p, true)
		}
	}
}

// eachBlock gives a pile's blocks, with s.groups set to the group of each row.
func (s *slider) eachBlock(p *pile, visit func(*block)) {
	t := s.windows.task
	for content := range t.shelf.blocks(p, 0, 1+len(s.back)) {
		if s.only == nil {
			s.groups = t.merger.intern(s.groups[:0], &s.keys, content)
		} else {
			s.groups = t.merger.find(s.groups[:0], s.only, content)
			for row, id := range s.groups {
				if id >= 0 {
					s.groups[row] = s.keys.Intern(0, s.only.Key(id))
				}
			}
		}
		for s.liveUntil = room.For(s.liveUntil, s.keys.Len()-len(s.liveUntil)); len(s.liveUntil) < s.keys.Len(); {
			s.liveUntil = append(s.liveUntil, windows.Never)
		}
		for _, group := range s.groups {
			if group >= 0 {
				s.liveUntil[group] = max(s.liveUntil[group], p.last)
			}
		}
		s.back.grow(s.keys.Len())
		visit(content)
		t.work += content.rows
	}
}

func (s *slider) mergeIntoBack(p *pile) {
	s.eachBlock(p, func(content *block) { s.windows.task.merger.mergeAll(s.back, content, s.groups) })
}

// mergeLeaving takes in a pile that leaves before back does; for the stacked calls, only when it goes on top of front.
func (s *slider) mergeLeaving(p *pile, ontoFront bool) {
	merger := &s.windows.task.merger
	at, _ := slices.BinarySearchFunc(s.leaving, p.last, func(p *pile, last int64) int { return cmp.Compare(last, p.last) })
	s.leaving = slices.Insert(s.leaving, at, p)
	s.eachBlock(p, func(content *block) {
		for _, call := range s.invertible {
			merger.merge(s.back[call], content.columns[1+call], s.groups)
		}
		if !ontoFront || len(s.stacked) == 0 {
			return
		}
		s.front.grow(s.keys.Len())
		step := undoStep{last: p.last, groups: slices.Clone(s.groups)}
		for i, call := range s.stacked {
			merger.scratch = appendStates(merger.scratch[:0], s.front[i], s.groups)
			step.states = append(step.states, slices.Clone(merger.scratch))
			merger.merge(s.front[i], content.columns[1+call], s.groups)
		}
		s.undo, s.undoBytes = append(s.undo, step), s.undoBytes+step.size()
	})
}

func (u *undoStep) size() int {
	size := 4 * len(u.groups)
	for _, states := range u.states {
		size += len(states)
	}
	return size
}

// dropBefore takes out the piles whose windows all end before that, or reports that it needs a rebuild.
func (s *slider) dropBefore(end int64) bool {
	if s.backUntil < end || s.backUntil == windows.Forever {
		return false
	}
	merger := &s.windows.task.merger
	for ; len(s.leaving) > 0 && lastOf(s.leaving).last < end; s.leaving = s.leaving[:len(s.leaving)-1] {
		if len(s.invertible) == 0 {
			continue
		}
		s.eachBlock(lastOf(s.leaving), func(content *block) {
			for _, call := range s.invertible {
				merger.subtract(s.back[call], content.columns[1+call], s.groups)
			}
		})
	}
	for ; len(s.undo) > 0 && lastOf(s.undo).last < end; s.undo = s.undo[:len(s.undo)-1] {
		step := lastOf(s.undo)
		for _, group := range step.groups {
			if group >= 0 {
				s.front.clear(group)
			}
		}
		for i, states := range step.states {
			merger.merge(s.front[i], states, step.groups)
		}
		s.undoBytes -= step.size()
	}
	s.loose = slices.DeleteFunc(s.loose, func(p *pile) bool { return p.last < end })
	return true
}

// liveGroups returns the groups that have a row in the window. The caller may change the slice.
func (s *slider) liveGroups() []int32 {
	s.live = room.For(s.live[:0], len(s.liveUntil))
	for group, until := range s.liveUntil {
		if until >= s.end {
			s.live = append(s.live, int32(group))
		}
	}
	return s.live
}

// results returns accumulators that hold the whole window for the given groups.
func (s *slider) results(groups []int32) accumulators {
	if len(s.undo) == 0 && len(s.loose) == 0 {
		return s.back
	}
	merger := &s.windows.task.merger
	s.result = append(s.result[:0], s.back...)
	s.combined.reset()
	s.combined.grow(s.keys.Len())
	s.front.grow(s.keys.Len())
	for i, call := range s.stacked {
		merger.copy(s.combined[i], s.front[i], groups)
		merger.copy(s.combined[i], s.back[call], groups)
		s.result[call] = s.combined[i]
	}
	for _, p := range s.loose {
		s.eachBlock(p, func(content *block) {
			for i, call := range s.stacked {
				merger.merge(s.combined[i], content.columns[1+call], s.groups)
			}
		})
	}
	return s.result
}
