package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

const (
	firstPause = time.Millisecond
	lastPause  = 500 * time.Millisecond
	// An outage is logged once it has lasted quietOutage, and then at every outageReminder.
	quietOutage    = 2 * time.Second
	outageReminder = 30 * time.Second
)

// outage paces the retries of one piece of work, and logs when they go on for long.
type outage struct {
	log             *slog.Logger
	what            string
	wake            <-chan struct{} // ends a pause early; may be nil
	pause           time.Duration
	began, reported time.Time
}

// wait notes a failure and pauses. It returns false when ctx has ended.
func (o *outage) wait(ctx context.Context, cause error) bool {
	if o.pause == 0 {
		o.began = time.Now()
	}
	if ctx.Err() == nil && time.Since(o.began) > quietOutage && time.Since(o.reported) > outageReminder {
		o.reported = time.Now()
		o.log.Warn("waiting for Kafka", "to", o.what, "for", time.Since(o.began).Round(time.Second), "cause", cause)
	}
	o.pause = longer(o.pause)
	select {
	case <-time.After(o.pause):
	case <-o.wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func longer(pause time.Duration) time.Duration { return min(pause+pause/2+firstPause, lastPause) }

// lapse fires when an outage has had no new failure for a while. It is nil when there is none.
func (o *outage) lapse() <-chan time.Time {
	if o.pause == 0 {
		return nil
	}
	return time.After(quietOutage)
}

func (o *outage) end() {
	if !o.reported.IsZero() {
		o.log.Info("no longer waiting for Kafka", "to", o.what, "after", time.Since(o.began).Round(time.Second))
	}
	o.pause, o.reported = 0, time.Time{}
}

// isTransient reports whether the same request may yet succeed. A refused login may: the
// secret is read anew for each connection, and a broker that is starting may not know the user yet.
func isTransient(err error) bool {
	if IsFatal(err) {
		return false
	}
	code, ok := errors.AsType[*kerr.Error](err)
	return !ok || code.Retriable || isAny(err, kerr.ConcurrentTransactions, kerr.UnknownServerError,
		kerr.SaslAuthenticationFailed, kerr.BrokerNotAvailable)
}

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

// persist calls try until it succeeds, fails for good, or ctx ends.
func (c *Client) persist(ctx context.Context, what string, try func() error) error {
	trouble := outage{log: c.log, what: what}
	var cause error
	for {
		err := try()
		if err == nil {
			trouble.end()
			return nil
		}
		if !isTransient(err) {
			return fmt.Errorf("%s: %w", what, err)
		}
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		if !trouble.wait(ctx, err) {
			return fmt.Errorf("%s: %w (last: %s)", what, ctx.Err(), cause.Error())
		}
	}
}

// retry is persist for callers that have no answer to a broker's refusal: it is fatal.
func (c *Client) retry(ctx context.Context, what string, try func() error) error {
	return c.persist(ctx, what, func() error { return fatalIfRefused(try()) })
}

func fatalIfRefused(err error) error {
	if err == nil || isTransient(err) || IsFatal(err) {
		return err
	}
	return &FatalError{Err: err}
}

// withMessage returns the error for a code, with what the broker said of it.
func withMessage(code int16, message *string) error {
	err := kerr.ErrorForCode(code)
	if err == nil || message == nil || *message == "" {
		return err
	}
	return fmt.Errorf("%w (%s)", err, *message)
}
