package topology

import (
	"aggsvc/column"
	"aggsvc/internal/keytable"
	"aggsvc/internal/room"
)

// segmentBytes is how much of a pile a join reads at once. It is a constant
// because a resumed sweep must meet its rows in the same order.
const segmentBytes = 1 << 20

// joinRow is one side's row. A pair is due when the later of its rows becomes
// active, if neither has expired by then; a row alone is due when it expires.
type joinRow struct {
	time, active int64
	key, row     uint32 // where their cells are in the segment's data
	next         int32  // the row before it with the same key, or -1
	matchless    bool
}

// segment is a run of a pile's blocks. Its rows can be dropped and read again.
type segment struct {
	pile           *pile
	from, to       int
	active, expiry interval
	*segmentRows   // nil when not loaded
}

type segmentRows struct {
	rows []joinRow
	data []byte
	// The index covers the first indexed rows.
	keys    keytable.Table
	latest  []int32
	indexed int
}

func (s *segmentRows) size() int {
	if s == nil {
		return 0
	}
	return 32*cap(s.rows) + cap(s.data) + s.keys.Size() + 4*cap(s.latest)
}

func (s *segmentRows) cellAt(offset uint32) []byte {
	r := column.NewReader(s.data[offset:])
	return r.Cell()
}

// index brings the lists of rows by key up to date.
func (s *segmentRows) index() {
	for ; s.indexed < len(s.rows); s.indexed++ {
		row := &s.rows[s.indexed]
		if row.matchless {
			continue
		}
		id := s.keys.Intern(0, s.cellAt(row.key))
		if int(id) == len(s.latest) {
			s.latest = append(s.latest, -1)
		}
		row.next, s.latest[id] = s.latest[id], int32(s.indexed)
	}
}

// latestWith returns the last row that has a key, or -1.
func (s *segmentRows) latestWith(key []byte) int32 {
	if id := s.keys.Find(0, key); id >= 0 {
		return s.latest[id]
	}
	return -1
}

// joinCache holds the segments of the piles of a bucket that a sweep has needed.
type joinCache struct {
	join     *globalJoin
	segments map[*pile][]*segment
	bytes    int
}

func (c *joinCache) size() int { return c.bytes }

// segmentsOf returns a pile's segments. It reads the blocks that have come since the last call.
func (c *joinCache) segmentsOf(p *pile) []*segment {
	segments, read := c.segments[p], 0
	if len(segments) > 0 {
		read = lastOf(segments).to
	}
	for content, end := range c.join.task.shelf.blocks(p, read, joinColumns) {
		if len(segments) == 0 || read-lastOf(segments).from >= segmentBytes {
			if len(segments) > 0 {
				c.release(lastOf(segments))
			}
			segments = append(segments, &segment{pile: p, from: read, to: read, active: emptyInterval, expiry: emptyInterval})
		}
		s := lastOf(segments)
		c.load(s)
		c.add(s, content)
		s.to, read = end, end
	}
	c.segments[p] = segments
	return segments
}

func (c *joinCache) load(s *segment) {
	if s.segmentRows != nil {
		return
	}
	s.segmentRows = c.join.takeRows()
	c.bytes += s.size()
	if s.from == s.to {
		return
	}
	for content, end := range c.join.task.shelf.blocks(s.pile, s.from, joinColumns) {
		if c.add(s, content); end >= s.to {
			break
		}
	}
}

func (c *joinCache) add(s *segment, content *block) {
	c.bytes -= s.size()
	keys, times, cells := column.NewReader(content.columns[0]), column.NewReader(content.columns[joinTimesColumn]), column.NewReader(content.columns[joinRowColumn])
	keysEnd := len(s.data) + keys.Len()
	s.rows, s.data = room.For(s.rows, content.rows), room.For(s.data, keys.Len()+cells.Len())
	s.data = append(append(s.data, content.columns[0]...), content.columns[joinRowColumn]...)
	for range content.rows {
		row := joinRow{key: uint32(keysEnd - keys.Len()), row: uint32(len(s.data) - cells.Len())}
		keys.Cell()
		cells.Cell()
		r := column.NewReader(times.Cell())
		row.active = s.pile.slice + r.Varint()
		row.time = row.active - r.Varint()
		row.matchless = r.Len() > 0
		s.rows = append(s.rows, row)
		s.active.include(row.active)
		s.expiry.include(c.join.expiry(s.side(), &row))
	}
	if keys.Err() != nil || times.Err() != nil || cells.Err() != nil {
		c.join.task.merger.cells.Fail()
	}
	c.bytes += s.size()
	c.join.task.work += content.rows
}

func (s *segment) side() int { return int(s.pile.kind - leftPile) }

// loadIndexed loads a segment for looking rows up by key.
func (c *joinCache) loadIndexed(s *segment) {
	c.load(s)
	c.bytes -= s.size()
	s.index()
	c.bytes += s.size()
}

// release drops a segment's rows if the bucket holds more than the task may.
func (c *joinCache) release(s *segment) {
	if c.bytes > c.join.task.moment.Memory {
		c.unload(s)
	}
}

func (c *joinCache) unload(s *segment) {
	if s.segmentRows != nil {
		c.bytes -= s.size()
		c.join.giveRows(s.segmentRows)
		s.segmentRows = nil
	}
}

func (c *joinCache) forget(p *pile) {
	for _, s := range c.segments[p] {
		c.unload(s)
	}
	delete(c.segments, p)
}

// maxSpareSegments is how many segments' memory a join keeps for the next that it loads.
const maxSpareSegments = 2

func (j *globalJoin) takeRows() *segmentRows {
	if len(j.spare) == 0 {
		return &segmentRows{}
	}
	s := lastOf(j.spare)
	j.spare = j.spare[:len(j.spare)-1]
	return s
}

func (j *globalJoin) giveRows(s *segmentRows) {
	if len(j.spare) < maxSpareSegments {
		s.keys.Reset()
		s.rows, s.data, s.latest, s.indexed = s.rows[:0], s.data[:0], s.latest[:0], 0
		j.spare = append(j.spare, s)
	}
}
