package room

import (
	"math/bits"
	"sync"
)

// buffers holds spare buffers by the logarithm of their capacity.
var buffers [48]sync.Pool

// Borrow returns an empty buffer with room for size bytes.
func Borrow(size int) []byte {
	class := bits.Len(uint(max(size, 512) - 1))
	if spare, ok := buffers[class].Get().(*[]byte); ok {
		return *spare
	}
	return make([]byte, 0, 1<<class)
}

// Return recycles a buffer to which nothing refers any more.
func Return(b []byte) {
	if cap(b) > 0 {
		spare := b[:0]
		buffers[bits.Len(uint(cap(b)))-1].Put(&spare)
	}
}

// Enlarge is as For, but borrows the larger buffer.
func Enlarge(b []byte, n int) []byte {
	if n <= cap(b)-len(b) {
		return b
	}
	return append(Borrow(len(b)+n), b...)
}

// Trade is as Enlarge, for a buffer to which nothing else refers: one that is outgrown is recycled.
func Trade(b []byte, n int) []byte {
	grown := Enlarge(b, n)
	if cap(grown) != cap(b) {
		Return(b)
	}
	return grown
}
