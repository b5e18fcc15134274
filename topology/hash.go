package topology

import (
	"github.com/cespare/xxhash/v2"
)

// keyHash places a key. Its parts are independent, and all are stored formats.
type keyHash uint64

const maxBucketDepth = 16

func hashOf(key []byte) keyHash { return keyHash(xxhash.Sum64(key)) }

// partition returns the key's partition of a stage.
func (h keyHash) partition(partitions int) int {
	return int(uint64(uint32(h)) * uint64(partitions) >> 32)
}

// prefix returns the bits by which a task splits its keys into buckets.
func (h keyHash) prefix() int { return int(h >> (64 - maxBucketDepth)) }

// part returns the turn in which the key is fired, when a window goes in several.
func (h keyHash) part(parts int) int { return int(uint16(h>>32)) * parts >> 16 }
