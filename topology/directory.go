package topology

import (
	"math/bits"
	"slices"
)

// directory divides a task's keys among buckets.
type directory struct {
	shelf   *shelf
	buckets []*bucket // by prefix
	// positions gives the bucket for the first depth bits of a prefix.
	positions []int32
	depth     int
	dealer    dealer
}

func (d *directory) reindex() {
	d.depth = 0
	for _, b := range d.buckets {
		d.depth = max(d.depth, b.depth)
	}
	d.positions = d.positions[:0]
	for position, b := range d.buckets {
		for range 1 << (d.depth - b.depth) {
			d.positions = append(d.positions, int32(position))
		}
	}
}

func (d *directory) positionOf(prefix int) int32 {
	return d.positions[prefix>>(maxBucketDepth-d.depth)]
}

// deal splits a block among the buckets, and gives each its part.
func (d *directory) deal(content *block, give func(*bucket, *block)) {
	if len(d.buckets) == 1 {
		give(d.buckets[0], content)
		return
	}
	classOf := func(h keyHash) int32 { return d.positionOf(h.prefix()) }
	if err := d.dealer.deal(content, len(d.buckets), classOf, func(position int, part *block) { give(d.buckets[position], part) }); err != nil {
		d.shelf.fail(err)
	}
}

// splitIfLarge replaces an outgrown bucket, all of whose log has been applied, and returns how many take its place.
func (d *directory) splitIfLarge(position, limit int) int {
	old := d.buckets[position]
	if old.size <= max(limit, old.splitAbove) || old.size > maxSplitBytes || old.depth == maxBucketDepth {
		return 1
	}
	depth := min(old.depth+bits.Len(uint(old.size/limit)), maxBucketDepth)
	children := make([]*bucket, 1<<(depth-old.depth))
	for i := range children {
		children[i] = newBucket(old.prefix+i<<(maxBucketDepth-depth), depth)
	}
	d.buckets = slices.Replace(d.buckets, position, position+1, children...)
	d.reindex()
	for _, p := range old.piles {
		for content := range d.shelf.blocks(p, 0, 0) {
			d.deal(content, func(b *bucket, part *block) { d.shelf.add(b, p.pileID, part) })
		}
	}
	for _, child := range children {
		for _, p := range child.piles {
			parent := old.find(p.pileID)
			p.settled = int(int64(p.size) * int64(parent.settled) / int64(parent.size))
			if p.kind == logPile {
				child.applied = p.size
			}
		}
		if child.due, child.grew = old.due, false; child.size > limit {
			child.splitAbove = 2 * child.size
		}
	}
	d.shelf.dropIf(old, func(*pile) bool { return true })
	return len(children)
}
