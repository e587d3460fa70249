package runner

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/serving"
)

// linger is how long an opening may go on after it is no longer wanted. One
// that was cut off in flight would leave a session to be abandoned, with an alarm.
const linger = 500 * time.Millisecond

// open opens a session, trying for as long as ctx lasts.
func (r *run) open(ctx context.Context) error {
	lingering, cancel := serving.Outlast(ctx, linger)
	defer cancel()
	if deadline, ok := ctx.Deadline(); ok {
		var stop context.CancelFunc
		lingering, stop = context.WithDeadline(lingering, deadline)
		defer stop()
	}
	for {
		session, err := r.client.Open(lingering, r.opening)
		if err == nil {
			r.session, r.opening.Follows = session, session
			r.desk.Attach(r.client, session)
			if r.config.Supervisor != nil {
				r.config.Supervisor.Opened(session.Info())
			}
		}
		if !errors.Is(err, muster.ErrUnavailable) || ctx.Err() != nil || lingering.Err() != nil {
			return err
		}
	}
}

// renew replaces a session that has ended, and returns what is known of the old
// one. It refuses with [muster.ErrNotLive] if someone meant it to end.
func (r *run) renew(ctx context.Context) (wire.Session, error) {
	cause := context.Cause(r.session.Context())
	if deliberate(reasonOf(cause)) {
		return wire.Session{}, cause
	}
	for delays := link.Backoff(500 * time.Millisecond); ; {
		// The SDK ends a session at its lifetime by its own clock, and so can
		// miss a kill since the last beat.
		old, _ := find(ctx, r.client, r.session)
		if deliberate(old.Reason) {
			return old, wire.Errorf(muster.ErrNotLive, "session %s was ended as %s", old.ID, old.Reason)
		}
		// The seat stays taken until the mesh has seen the old session expire.
		err := r.open(ctx)
		if !errors.Is(err, muster.ErrConflict) || !link.Sleep(ctx, delays.NextBackOff()) {
			return old, err
		}
	}
}

// untilRetired returns a context that also ends when the present session does, or is retired.
func (r *run) untilRetired(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	wanted := r.session.UntilRetired()
	stop := context.AfterFunc(wanted, func() { cancel(context.Cause(wanted)) })
	return ctx, func() { stop(); cancel(nil) }
}

// retired returns the order, if the present session has been retired.
func (r *run) retired() error {
	if cause := context.Cause(r.session.UntilRetired()); errors.Is(cause, muster.ErrRetired) {
		return cause
	}
	return nil
}

// deliberate reports whether an ending was somebody's decision, not the passing of time.
func deliberate(reason wire.Reason) bool {
	return reason == wire.ReasonKilled || reason == wire.ReasonSignedOut
}

func reasonOf(err error) wire.Reason {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal.Reason
	}
	return ""
}

func find(ctx context.Context, client *muster.Client, session *muster.Session) (wire.Session, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return client.FindSession(ctx, wire.SessionRequest{Session: session.ID(), Agent: session.Agent()})
}

// announce moves a session on from "starting". It tries again only while that is
// still the status, so that it never undoes one that the command has set.
func announce(client *muster.Client, session *muster.Session, status wire.Status, note string) {
	for unset := true; session.Context().Err() == nil; {
		if unset {
			// Shorter than the SDK waits for an answer, so it never resends one that got through.
			ctx, cancel := context.WithTimeout(session.Context(), time.Second)
			err := session.SetStatus(ctx, status, note)
			cancel()
			if !errors.Is(err, muster.ErrUnavailable) {
				return
			}
		}
		link.Sleep(session.Context(), 500*time.Millisecond)
		current, err := find(session.Context(), client, session)
		if unset = err == nil; unset && current.Status != wire.StatusStarting {
			return
		}
	}
}
