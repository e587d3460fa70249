package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/exit"
)

// Dismissal is the error of a session that somebody ended. It matches [muster.ErrNotLive].
type Dismissal struct {
	Session wire.SessionID
	Reason  wire.Reason
	// Frozen is set if the mesh has said that a freeze did it.
	Frozen bool
}

func (d Dismissal) Error() string { return d.Unwrap().Error() }
func (d Dismissal) Unwrap() error { return wire.NotLive(d.Session, d.Reason) }

// Deliberate reports whether err says that a session ended by somebody's decision, not by the passing of time.
func Deliberate(err error) bool { return deliberate(reasonOf(err)) }

func deliberate(reason wire.Reason) bool {
	return reason == wire.ReasonKilled || reason == wire.ReasonSignedOut
}

func reasonOf(err error) wire.Reason {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal.Reason
	}
	return ""
}

// Dismissed returns a [Dismissal] if the present session has been told of one.
func (k *Keeper) Dismissed() error {
	if reason := reasonOf(context.Cause(k.Session.Context())); deliberate(reason) {
		return Dismissal{Session: k.Session.ID(), Reason: reason}
	}
	return nil
}

// checkEnding waits for the mesh to say how the last session ended, and returns nil if another may follow it.
// The SDK ends a session at its lifetime by its own clock, and so can miss a kill since the last beat.
func (k *Keeper) checkEnding(ctx context.Context) error {
	if k.ended.ID != k.Session.ID() {
		ended, err := link.RetryFor(ctx, func(ctx context.Context) (wire.Session, error) {
			session, err := find(ctx, k.Client, k.Session)
			if err == nil && session.Live() {
				err = wire.Errorf(muster.ErrUnavailable, "the mesh has yet to end session %s", session.ID.Short())
			}
			return session, err
		})
		if errors.Is(err, muster.ErrNotFound) { // It has aged out, or was of another life.
			ended, err = wire.Session{ID: k.Session.ID(), Reason: reasonOf(k.Dismissed())}, nil
		}
		if err != nil {
			return cmp.Or(k.Dismissed(), err)
		}
		k.ended = ended
	}
	ours := k.ended.Reason == wire.ReasonSignedOut && k.left == k.Session
	waitsOutFreeze := k.Config.Restart && k.Replica == nil // A replica leaves that to its host.
	if !deliberate(k.ended.Reason) || ours || k.ended.Frozen && waitsOutFreeze {
		return nil
	}
	return Dismissal{Session: k.ended.ID, Reason: k.ended.Reason, Frozen: k.ended.Frozen}
}

func find(ctx context.Context, client *muster.Client, session *muster.Session) (wire.Session, error) {
	ctx, cancel := context.WithTimeout(ctx, LookupTimeout)
	defer cancel()
	return client.FindSession(ctx, wire.SessionRequest{Session: session.ID(), Agent: session.Agent()})
}

// Ending is how a process's work ended. The zero value is a plain sign-out.
type Ending struct {
	// Err gives the exit code.
	Err error
	// Recorded closes the session with that code and the note. Any code but zero
	// raises an alarm, so it is only for what nobody asked for.
	Recorded bool
	Note     string
	// Restartable is set if starting again would go against nobody's wish, as far as is known.
	Restartable bool
}

// Leave signs out for good, and disconnects.
func (k *Keeper) Leave(ctx context.Context, end Ending) {
	k.reportEnding(ctx, end)
	k.SignOut(ctx, end)
	k.Disconnect()
}

// SignOut frees the session's leases, so any command must have ended. It has the timeout, even if ctx has ended.
func (k *Keeper) SignOut(ctx context.Context, end Ending) {
	if k.Client == nil || k.Session == nil {
		return
	}
	timeout := k.Timeout
	if errors.Is(end.Err, muster.ErrLapsed) {
		timeout = min(timeout, time.Second) // The mesh has not answered for a whole grace.
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	k.storeLastNote(ctx)
	if err := k.signOut(ctx, end); err != nil {
		k.Say("could not sign out, so session %s will end as abandoned: %v", k.Session.ID().Short(), err)
	}
}

// signOut may be called again.
func (k *Keeper) signOut(ctx context.Context, end Ending) (err error) {
	if k.left == k.Session {
		return nil
	}
	if errors.Is(context.Cause(k.Session.Context()), muster.ErrNotLive) {
		if !end.Recorded || end.Err == nil || !k.openToReport(ctx) {
			return nil
		}
	}
	switch code, note := int(exit.For(end.Err)), cutNote(end.Note); {
	case !end.Recorded:
		err = k.Session.Close(ctx)
	case k.crashes > 1:
		err = k.Session.ExitAgain(ctx, code, note)
	default:
		err = k.Session.Exit(ctx, code, note)
	}
	if err == nil {
		k.left = k.Session
	}
	return err
}

// openToReport opens the session that a failure needs if it falls between two.
func (k *Keeper) openToReport(ctx context.Context) bool {
	err := k.Open(ctx)
	if errors.Is(err, muster.ErrUnavailable) {
		k.Say("could not report the failure: %v", err)
	}
	return err == nil
}

// Stopped is the error of a process that Muster stopped. What begins its message.
func Stopped(what string, why error) error {
	return exit.Error{Code: exit.Stopped, Err: fmt.Errorf("%s: %w", what, why)}
}
