package topology

import (
	"slices"

	"aggsvc/column"
	"aggsvc/windows"
)

// pollMillis is how often a task looks again at its peers or, for processing time, the clock.
const pollMillis = 250

// sourceClock moves a source task's watermarks when no record does: by the wall
// clock, by its peers when it is idle, and to the end when it is drained.
type sourceClock struct {
	task *sourceTask
	// zone gives the clock that event times are on.
	zone *windows.Zone
	// inUse says that some query runs on processing time.
	inUse bool
	// unannounced says that downstream tasks do not wait for this partition yet, so it must not be read.
	unannounced bool
	justEnded   bool
	needsPeers  bool
	wakeAt      int64
}

func (c *sourceClock) start(t *sourceTask, fresh bool) {
	c.task, c.zone = t, windows.NewZone(nil)
	if w := t.source.Watermark; w != nil && w.Time.Type().Kind == column.Timestamp {
		c.zone = windows.NewZone(w.Zone)
	}
	sends := false
	for _, q := range t.queries {
		for _, x := range q.exchanges {
			sends = true
			c.inUse = c.inUse || x.spec.Clock == ProcessingTime
		}
	}
	neverRead := fresh || t.progress.LastValid == 0
	c.unannounced = sends && neverRead && t.partition >= max(1, t.deployment.FirstPartitions[t.source.Name])
}

// processingTime returns the time of the records read now, which is never late.
func (c *sourceClock) processingTime(now int64) int64 {
	if c.task.progress.Clock == windows.Forever {
		return now
	}
	return max(now, c.task.progress.Clock+1)
}

// latestAllowed returns the greatest event time that max_future lets through.
func (c *sourceClock) latestAllowed(now int64) int64 {
	if limit := c.task.source.Watermark.MaxFuture; limit > 0 {
		return min(c.zone.Local(now)+limit.Milliseconds(), windows.MaxTime)
	}
	return windows.MaxTime
}

func (c *sourceClock) advance(m Moment) {
	t := c.task
	c.wakeAt, c.needsPeers = windows.Forever, false
	if c.unannounced && !c.joinAnnounced(m) {
		c.pollPeers(m.Now)
		return
	}
	if t.progress.LastValid == 0 {
		t.progress.LastValid = m.Now
	}
	set(t, &t.progress.Lagging, !m.CaughtUp)
	if t.partition == 0 && m.Partitions > t.progress.Announced {
		c.announce(m.Partitions)
	}
	if t.source.Watermark != nil {
		c.followPeers(m)
	}
	if c.inUse {
		c.followWallClock(m.Now)
	}
	if m.Run.ID > t.progress.Ended {
		c.end(m.Run)
	}
}

// set changes part of a task's progress, and notes that there is something to commit.
func set[T comparable](t *sourceTask, field *T, value T) {
	if *field != value {
		*field, t.changed = value, true
	}
}

func (c *sourceClock) pollPeers(now int64) {
	c.needsPeers, c.wakeAt = true, min(c.wakeAt, now+pollMillis)
}

// announce makes downstream tasks wait for new partitions, from the watermark that they last had of this one.
func (c *sourceClock) announce(partitions int) {
	set(c.task, &c.task.progress.Announced, partitions)
	for _, q := range c.task.queries {
		q.AtAnnouncement = q.flushed
	}
}

// joinAnnounced starts a new partition, if partition 0 has committed its announcement.
func (c *sourceClock) joinAnnounced(m Moment) bool {
	t := c.task
	peers := m.Peers(t.source)
	if len(peers) == 0 || peers[0] == nil || peers[0].Announced <= t.partition {
		return false
	}
	for _, q := range t.queries {
		if first := peers[0].Query(q.ID); first != nil {
			q.Watermark = max(q.Watermark, first.AtAnnouncement)
		}
	}
	t.progress.Clock = max(t.progress.Clock, min(peers[0].Clock, m.Now+pollMillis))
	c.unannounced = false
	return true
}

func (c *sourceClock) followWallClock(now int64) {
	t := c.task
	t.progress.Clock = max(t.progress.Clock, now-1)
	if t.progress.Clock != windows.Forever {
		c.wakeAt = min(c.wakeAt, (now/pollMillis+1)*pollMillis)
	}
}

func (c *sourceClock) end(run Run) {
	t := c.task
	set(t, &t.progress.Ended, run.ID)
	c.justEnded = true
	if run.Drain {
		t.progress.Clock = windows.Forever
		for _, q := range t.queries {
			q.Watermark = windows.Forever
		}
	}
}

// followPeers raises the watermarks of a partition that has been quiet for long enough.
func (c *sourceClock) followPeers(m Moment) {
	t, w := c.task, c.task.source.Watermark
	quietFor := func(limit int64) bool {
		if limit == 0 || !m.CaughtUp {
			return false
		}
		due := t.progress.LastValid + limit
		if due > m.Now {
			c.wakeAt = min(c.wakeAt, due)
		}
		return due <= m.Now
	}
	set(t, &t.progress.Idle, quietFor(w.IdleTimeout.Milliseconds()))
	if quiet := quietFor(w.QuietAfter.Milliseconds()); !quiet && !t.progress.Idle {
		return
	}
	for _, q := range t.queries {
		if q.Watermark == windows.Forever || !slices.ContainsFunc(q.exchanges, func(x *exchange) bool { return x.spec.Clock == EventTime }) {
			continue
		}
		c.pollPeers(m.Now)
		set(t, &q.Watermark, max(q.Watermark, t.delayed(c.reachedByPeers(q.query, m))))
	}
}

// reachedByPeers returns the event time that a quiet partition may take as its own.
func (c *sourceClock) reachedByPeers(query *Query, m Moment) int64 {
	t := c.task
	slowestActive, furthest := windows.Forever, windows.Never
	lastValid, lagging := int64(0), false
	for _, source := range query.EventTimeSources() {
		peers := m.Peers(source)
		if len(peers) == 0 {
			return windows.Never
		}
		for partition, peer := range peers {
			if source == t.source && partition == t.partition {
				peer = &t.progress
			}
			if peer == nil {
				return windows.Never
			}
			if !peer.Idle {
				slowestActive = min(slowestActive, peer.EventTime)
			}
			furthest, lastValid, lagging = max(furthest, peer.EventTime), max(lastValid, peer.LastValid), lagging || peer.Lagging
		}
	}
	quietAfter := t.source.Watermark.QuietAfter.Milliseconds()
	switch silence := m.Now - lastValid; {
	case quietAfter > 0 && silence >= quietAfter && !lagging:
		return windows.Add(furthest, silence)
	case !t.progress.Idle:
		return windows.Never
	case slowestActive == windows.Forever:
		return furthest
	}
	return slowestActive
}
