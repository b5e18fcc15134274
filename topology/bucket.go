package topology

import (
	"slices"
	"sort"

	"aggsvc/windows"
)

// bucket holds the piles of the keys whose hashes share a prefix. It is the unit
// that is merged, fired and evicted, so its size bounds the memory that they need.
type bucket struct {
	prefix, depth int
	piles         []*pile // by id
	size          int
	// applied is how much of its logPile the operator has acted on.
	applied int

	// None of the rest is stored.

	// grew says that blocks have come since the operator last saw the bucket.
	grew bool
	// due is the least watermark at which the operator has work here.
	due int64
	// splitAbove is raised over the usual limit when one key fills the bucket.
	splitAbove int
	cache      cache
	cached     int // the cache's size when last counted
}

// cache is what an operator derives from a bucket's piles. It may be dropped at any pause.
type cache interface {
	size() int
}

func newBucket(prefix, depth int) *bucket {
	return &bucket{prefix: prefix, depth: depth, due: windows.Never, grew: true}
}

func (b *bucket) search(id pileID) (int, bool) {
	return slices.BinarySearchFunc(b.piles, id, func(p *pile, id pileID) int { return p.compare(id) })
}

// find returns a pile, or nil.
func (b *bucket) find(id pileID) *pile {
	if at, found := b.search(id); found {
		return b.piles[at]
	}
	return nil
}

// open returns a pile, which it makes if need be.
func (b *bucket) open(id pileID) *pile {
	at, found := b.search(id)
	if !found {
		b.piles = slices.Insert(b.piles, at, &pile{pileID: id, bucket: b, last: windows.Never})
	}
	return b.piles[at]
}

// ofKind returns the piles of one kind, by slice. It is valid until a pile is made or dropped.
func (b *bucket) ofKind(kind pileKind) []*pile {
	from := sort.Search(len(b.piles), func(i int) bool { return b.piles[i].kind >= kind })
	to := sort.Search(len(b.piles), func(i int) bool { return b.piles[i].kind > kind })
	return b.piles[from:to]
}

const (
	// A pile is consolidated when it has grown fourfold, so each byte is rewritten a bounded number of times.
	consolidationFactor = 4
	// It waits for this much more growth while consolidating saves little, as when few keys repeat.
	reluctance = 4
	// maxSmallRecords is how many records a pile may have beyond what its size calls for.
	maxSmallRecords   = 64
	worthyRecordBytes = 4 << 10
	// Buckets grow with the state, up to this many times their usual size, as a commit may write a record for each.
	maxBucketGrowth, usualBuckets = 4, 128
	// maxSplitBytes bounds one split's transaction. Only a single key fills a bucket so far.
	maxSplitBytes = 32 << 20
)

// isOvergrown reports whether merging the pile's blocks is worth its cost.
func (t *stageTask) isOvergrown(p *pile) bool {
	limit := max(consolidationFactor*p.settled, t.deployment.BucketBytes/32)
	if t.shelf.savedLittle {
		limit *= reluctance
	}
	return p.size > limit || p.isFragmented()
}

// bucketLimit returns the size above which a bucket is split.
func (t *stageTask) bucketLimit() int {
	usual := t.deployment.BucketBytes
	return min(max(usual, t.shelf.stored/usualBuckets), maxBucketGrowth*usual)
}
