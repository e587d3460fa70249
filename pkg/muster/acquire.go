package muster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Acquire takes a lease on all of the resources or on none. If another session
// or another goroutine of this one holds any, it fails at once with [ErrHeld].
// If only a waiter that may have gone is ahead, it takes about a second to find out.
func (s *Session) Acquire(ctx context.Context, resources ...wire.Resource) (*Lease, error) {
	return s.acquire(ctx, 0, wire.Sharing{}, resources)
}

// Await is [Session.Acquire], but waits in line until ctx or the session ends.
func (s *Session) Await(ctx context.Context, resources ...wire.Resource) (*Lease, error) {
	return s.acquire(ctx, math.MaxInt64, wire.Sharing{}, resources)
}

// AcquireAs is [Session.Acquire] for a slot of one resource, or for a shared lease. It fails with [ErrConflict] if the
// holders have another number of slots, or if this session holds any of the resources as another kind.
//
// A session is one holder, so its goroutines take turns at a slot, and at sharing the very same resources.
func (s *Session) AcquireAs(ctx context.Context, kind wire.Sharing, resources ...wire.Resource) (*Lease, error) {
	return s.acquire(ctx, 0, kind, resources)
}

// AwaitAs is [Session.AcquireAs], but waits in line until ctx or the session ends.
func (s *Session) AwaitAs(ctx context.Context, kind wire.Sharing, resources ...wire.Resource) (*Lease, error) {
	return s.acquire(ctx, math.MaxInt64, kind, resources)
}

func (s *Session) acquire(
	ctx context.Context, wait time.Duration, kind wire.Sharing, resources []wire.Resource,
) (*Lease, error) {
	request := wire.AcquireRequest{ResourcesRequest: s.over(resources), Sharing: kind}
	if err := request.Check(); err != nil {
		return nil, err
	}
	ctx, cancel := s.within(ctx)
	defer cancel()

	// Other goroutines read the reservation, and each send puts the request in order afresh.
	lease := &Lease{session: s, kind: kind, resources: slices.Clone(request.Resources), freed: make(chan struct{})}
	if err := s.reserve(ctx, lease, wait > 0); err != nil {
		return nil, s.orEnded(err)
	}
	// The first request waits only enough to take a place in line, so that even a short wait can name the holder.
	var astray bool
	granted, err := s.ask(ctx, request, min(wait, time.Millisecond), &astray)
	for held := err; wait > 0 && (errors.Is(err, ErrHeld) || errors.Is(err, ErrUnavailable)); {
		if ctx.Err() != nil {
			if errors.Is(err, ErrHeld) { // The answer may have come just as ctx ended.
				err = gaveUpWaiting{held: err, unanswered: ctx.Err()}
			} else if errors.Is(held, ErrHeld) {
				err = gaveUpWaiting{held: held, unanswered: err}
			}
			break
		}
		granted, err = s.ask(ctx, request, wait, &astray)
	}
	if err != nil && astray { // Even after a refusal, a copy that went unanswered may yet be granted.
		s.undo(lease, func(ctx context.Context) error { return s.withdraw(ctx, request) })
		return nil, s.orEnded(s.notice(err))
	}
	if err != nil {
		s.unreserve(lease)
		return nil, s.notice(err)
	}
	if err := s.adopt(ctx, lease, granted); err != nil {
		lease.letGo(ctx)
		return nil, s.orEnded(err)
	}
	return lease, nil
}

// orEnded prefers the session's ending to the failure that it caused.
func (s *Session) orEnded(err error) error {
	if s.ctx.Err() == nil {
		return err
	}
	cause := context.Cause(s.ctx)
	if errors.Is(cause, ErrNotLive) || errors.Is(cause, ErrDenied) {
		return cause
	}
	return wire.Errorf(ErrNotLive, "session %s was closed", s.id)
}

// rivalOf returns a reservation that keeps the lease from being asked for, or nil. The session must be locked.
func (s *Session) rivalOf(lease *Lease) *Lease {
	for other := range s.reserved.Overlapping(lease.resources...) {
		// The mesh would give two readers of the same resources one lease, which either could release.
		if !lease.kind.Shared || !other.kind.Shared || slices.Equal(lease.resources, other.resources) {
			return other
		}
	}
	return nil
}

// reserve makes lease the only one of this session that overlaps its resources, but for other readers.
func (s *Session) reserve(ctx context.Context, lease *Lease, patient bool) error {
	for {
		s.mu.Lock()
		rival := s.rivalOf(lease)
		if rival == nil {
			s.reserved.Add(lease, lease.resources...)
			s.mu.Unlock()
			return nil
		}
		if rival.kind != lease.kind && rival.info.Fence != 0 && !rival.leaving {
			s.mu.Unlock()
			return wire.Errorf(ErrConflict, "this session holds %q as another kind of lease; release that first",
				rival.resources[0])
		}
		held := wire.Errorf(ErrHeld, "%q is held or awaited by another goroutine of this session", rival.resources[0])
		if rival.info.Fence != 0 {
			held.Holder = &wire.Holder{Lease: new(rival.info)}
		}
		leaving, changed := rival.leaving, s.changes()
		s.mu.Unlock()
		if !patient && !leaving {
			return held
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", held, ctx.Err())
		}
	}
}

func (s *Session) unreserve(lease *Lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reserved.Remove(lease, lease.resources...)
	s.announce()
	close(lease.freed)
}

// adopt starts trusting a granted lease.
func (s *Session) adopt(ctx context.Context, lease *Lease, granted wire.Lease) error {
	s.mu.Lock()
	lease.info = granted
	s.mu.Unlock()
	return s.whenTrusted(ctx, func() {
		lease.ctx, lease.end = context.WithCancelCause(s.ctx)
		if s.leases == nil {
			s.leases = map[wire.Fence]*Lease{}
		}
		s.leases[granted.Fence] = lease
	})
}

// withdraw undoes an acquire whose outcome is unknown. Cancelling under the
// acquire's own id means that a copy of it still in flight can never be granted.
// If that is a conflict, the acquire came first, and repeating it tells the fence.
func (s *Session) withdraw(ctx context.Context, acquire wire.AcquireRequest) error {
	_, err := call[wire.EmptyReply](ctx, s.client, s.to(wire.LeaseCancel),
		&wire.CancelRequest{ResourcesRequest: acquire.ResourcesRequest, WaitOnly: true})
	if !errors.Is(err, ErrConflict) {
		return err
	}
	granted, err := s.ask(ctx, acquire, 0, nil)
	if err == nil {
		_, err = s.ReleaseFence(ctx, granted.Fence)
	}
	return err
}

// undo sends a request in the background until the mesh answers it or the session
// ends, and only then lets this session ask for the lease's resources again.
func (s *Session) undo(lease *Lease, request func(context.Context) error) {
	s.mu.Lock()
	lease.leaving = true
	s.mu.Unlock()
	s.client.spawn(func() {
		_ = s.notice(link.Retry(s.ctx, request))
		s.unreserve(lease)
	})
}
