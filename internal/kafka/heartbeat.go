package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"aggsvc/internal/wait"
)

// heartbeatInterval bounds how long a member takes to hear of a rebalance.
const heartbeatInterval = 300 * time.Millisecond

// Event is news of a Generation.
type Event uint8

// The events.
const (
	// Rebalance asks the member to commit, which it still can, and then to call Join.
	Rebalance Event = iota + 1
	// Lost says that the member's partitions may have other owners by now. It should call Join without committing.
	Lost
)

// heart sends the heartbeats of one generation.
type heart struct {
	events chan Event
	stop   context.CancelFunc
	done   chan error // gives the refusal that ended it, if any
}

func (m *Member) startHeart() *heart {
	request := kmsg.NewPtrHeartbeatRequest()
	request.Group, request.MemberID, request.InstanceID, request.Generation = m.cfg.Group, m.id, orNil(m.cfg.InstanceID), m.joined
	ctx, stop := context.WithCancel(context.Background())
	h := &heart{events: make(chan Event, 2), stop: stop, done: make(chan error, 1)}
	go func() { h.done <- h.beat(ctx, m.client.kgo, request, m.cfg.SessionTimeout) }()
	return h
}

func (m *Member) stopHeart() {
	if m.heart != nil {
		m.heart.stop()
		m.fenced = errors.Is(<-m.heart.done, kerr.FencedInstanceID) || m.fenced
		m.heart = nil
	}
}

func (h *heart) beat(ctx context.Context, via kmsg.Requestor, request *kmsg.HeartbeatRequest, session time.Duration) error {
	announced := false
	for expiry := time.Now().Add(session); wait.Sleep(ctx, min(heartbeatInterval, session/4)); {
		sent := time.Now()
		err := heartbeat(ctx, via, request, expiry)
		rebalancing := errors.Is(err, kerr.RebalanceInProgress)
		switch {
		case err == nil || rebalancing:
			expiry = sent.Add(session)
		case ctx.Err() != nil:
			return nil
		case !isTransient(err) || time.Now().After(expiry):
			h.events <- Lost
			return err
		}
		if rebalancing && !announced {
			h.events <- Rebalance
			announced = true
		}
	}
	return nil
}

// heartbeat gives the broker a moment even past expiry, so that a process that was frozen learns whether it is fenced.
func heartbeat(ctx context.Context, via kmsg.Requestor, request *kmsg.HeartbeatRequest, expiry time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, max(time.Until(expiry), heartbeatInterval))
	defer cancel()
	response, err := request.RequestWith(ctx, via)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.ErrorCode)
}
