package muster

import (
	"context"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Lease is the use of resources for as long as its context lasts, which is exclusive unless it has slots or is
// shared. Always call [Lease.Release], also after the context has ended: that is how the SDK learns that the holder
// has stopped.
type Lease struct {
	session   *Session
	kind      wire.Sharing
	resources []wire.Resource
	info      wire.Lease
	ctx       context.Context
	end       context.CancelCauseFunc
	leaving   bool // Guarded by the session's lock.
	freed     chan struct{}
}

// Fence is higher than that of every earlier holder. Pass it to whatever the
// lease protects, so that a holder that was paused can be refused there.
func (l *Lease) Fence() wire.Fence { return l.info.Fence }

// Slot returns which of its resource's slots it holds, from 0, or -1 if it is of another kind.
func (l *Lease) Slot() int {
	if l.info.Slot == nil {
		return -1
	}
	return *l.info.Slot
}

// Info returns the lease as it was granted.
func (l *Lease) Info() wire.Lease { return l.info }

// Context ends when the lease can no longer be trusted, and never comes back.
// Its [context.Cause] is [ErrReleased], [ErrRevoked], [ErrLapsed] or the session's.
func (l *Lease) Context() context.Context {
	l.session.mu.Lock()
	defer l.session.mu.Unlock()
	l.session.checkTrust() // Just after a pause, the timer may not have run yet.
	return l.ctx
}

// Put writes a record that the lease authorises: see [wire.Lease.MayWrite]. It fails with [ErrStaleFence] or
// [ErrNotLive] once the lease is gone, whatever this process believes.
func (l *Lease) Put(ctx context.Context, write Write) (wire.Record, error) {
	record, err := l.session.PutRecord(ctx, l.info.Fence, write)
	return record, l.session.notice(err)
}

// Release ends the lease's context and frees it. It is no error if the lease is
// already gone. If ctx ends first, the release goes on in the background.
func (l *Lease) Release(ctx context.Context) error {
	l.letGo(ctx)
	select {
	case <-l.freed:
		return nil
	case <-l.session.ctx.Done():
		return nil
	case <-ctx.Done():
		return unanswered{what: "the release is not yet confirmed", cause: ctx.Err()}
	}
}

// letGo tries once to release the lease while ctx lasts, and leaves any further tries to the background.
func (l *Lease) letGo(ctx context.Context) {
	s := l.session
	s.mu.Lock()
	first := !l.leaving
	l.leaving = true
	s.lose(l.info.Fence, ErrReleased)
	s.watchTrust()
	s.mu.Unlock()
	if !first {
		return
	}
	to, request := s.to(wire.LeaseRelease),
		&wire.ReleaseRequest{Mutation: newMutation(), Session: s.id, Fence: l.info.Fence}
	if body, err := encode(request); err == nil && ctx.Err() == nil && s.ctx.Err() == nil {
		if _, err = attempt[struct{}](ctx, s.client, to, body); err == nil || link.Final(s.notice(err)) {
			s.unreserve(l)
			return
		}
	}
	s.undo(l, func(ctx context.Context) error {
		_, err := call[struct{}](ctx, s.client, to, request)
		return err
	})
}
