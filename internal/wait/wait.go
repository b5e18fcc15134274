// Package wait holds the ways in which goroutines wait for time and for each other.
package wait

import (
	"context"
	"time"
)

// Sleep returns early, and false, if ctx ends.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Signal wakes the reader of a channel with room for one, unless it has been woken already.
func Signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// Outlive returns a context that ends some time after its parent.
func Outlive(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	unhook := context.AfterFunc(parent, func() {
		if Sleep(ctx, grace) {
			cancel()
		}
	})
	return ctx, func() { unhook(); cancel() }
}
