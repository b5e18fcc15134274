package topology

import (
	"aggsvc/internal/room"
)

// sequence returns 0 to n-1, reusing s.
func sequence(s []int32, n int) []int32 {
	s = resized(s, n)
	for i := range s {
		s[i] = int32(i)
	}
	return s
}

// resized returns s with length n and unspecified contents.
func resized[T any](s []T, n int) []T { return room.For(s[:0], n)[:n] }

// zeroed returns s with n zero elements.
func zeroed[T any](s []T, n int) []T {
	s = resized(s, n)
	clear(s)
	return s
}

func lastOf[T any](s []T) T { return s[len(s)-1] }
