package serving

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/exit"
)

const (
	// lookupTimeout bounds a query that the server can do without.
	lookupTimeout = 2 * time.Second
	// linger is how long an opening may go on after it is no longer wanted. One
	// that was cut off in flight would leave a session to be abandoned, with an alarm.
	linger = 500 * time.Millisecond
	// idleAfter keeps a server that goes from one job to the next from committing a status for each.
	idleAfter = 250 * time.Millisecond
)

// Connect waits for a NATS server for as long as ctx lasts.
func Connect(ctx context.Context, mesh muster.Config) (*muster.Client, error) {
	delays := link.Backoff(time.Second)
	for first := true; ; first = false {
		client, err := muster.Connect(context.WithoutCancel(ctx), mesh)
		if !errors.Is(err, muster.ErrUnavailable) {
			return client, err
		}
		if first {
			Say("waiting for the mesh: %v", err)
		}
		if !link.Sleep(ctx, delays.NextBackOff()) {
			return nil, err
		}
	}
}

// parent returns the surrounding session, if there is one. When the seat cannot
// be followed, the inherited id still places the server in the tree.
func parent(ctx context.Context, client *muster.Client) wire.SessionID {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	surrounding, err := client.Surrounding(ctx)
	if err == nil {
		return surrounding.ID()
	}
	inherited, invalid := wire.ParseSessionID(os.Getenv("MUSTER_SESSION"))
	if errors.Is(err, muster.ErrNoSession) || invalid != nil {
		return ""
	}
	return inherited
}

// open opens a session, trying for as long as ctx lasts.
func open(ctx context.Context, client *muster.Client, opening muster.SessionConfig) (*muster.Session, error) {
	lingering, cancel := Outlast(ctx, linger)
	defer cancel()
	defer time.AfterFunc(lookupTimeout, func() { Say("waiting for the mesh of fleet %q to open a session", client.Fleet()) }).Stop()
	for delays := link.Backoff(500 * time.Millisecond); ; {
		session, err := client.Open(lingering, opening)
		// The seat stays taken until the mesh has seen the last session expire.
		again := errors.Is(err, muster.ErrUnavailable) || errors.Is(err, muster.ErrConflict)
		if !again || !link.Sleep(ctx, delays.NextBackOff()) {
			return session, err
		}
	}
}

// Persist asks until the mesh answers or ctx ends. The SDK by itself gives up after a minute.
func Persist[Reply any](ctx context.Context, ask func(context.Context) (Reply, error)) (Reply, error) {
	for {
		if reply, err := ask(ctx); !errors.Is(err, muster.ErrUnavailable) || ctx.Err() != nil {
			return reply, err
		}
	}
}

// Outlast returns a context that ends d after ctx does, for recording what has already happened.
func Outlast(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	last, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(d, cancel) })
	return last, func() { stop(); cancel() }
}

// dismissal returns why the server must exit, if its session ended by somebody's
// decision rather than by the passing of time.
func (s *Server) dismissal(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	// The SDK ends a session at its lifetime by its own clock, and so can miss a kill since the last beat.
	ended, _ := s.Client.FindSession(ctx, wire.SessionRequest{Session: s.Session.ID(), Agent: s.config.Agent})
	if refusal, ok := errors.AsType[*wire.Error](context.Cause(s.Session.Context())); ok && ended.Reason == "" {
		ended.Reason = refusal.Reason
	}
	if ended.Reason != wire.ReasonKilled && ended.Reason != wire.ReasonSignedOut {
		return nil
	}
	if verdict, _ := s.Client.ShouldRun(ctx, wire.ShouldRunRequest{Agent: s.config.Agent}); verdict.Reason == wire.GroundsFrozen {
		return wire.Errorf(muster.ErrFrozen, "agent %q is frozen; lift it with: muster unfreeze %[1]s", s.config.Agent)
	}
	return exit.Error{Code: exit.Stopped, Err: fmt.Errorf("stopped serving: session %s was ended as %s", s.Session.ID().Short(), ended.Reason)}
}

// setBusy replaces any news that report has not read yet.
func (s *Server) setBusy(busy bool) {
	select {
	case <-s.busy:
	default:
	}
	s.busy <- busy
}

// report keeps the session's status until ctx ends. It says "working" for every
// job, since the last may have set a status of its own; a repeat commits nothing.
func (s *Server) report(ctx context.Context) {
	status, due := wire.StatusIdle, time.NewTimer(0)
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case busy := <-s.busy:
			if status = wire.StatusWorking; !busy {
				status = wire.StatusIdle
				due.Reset(idleAfter)
				continue
			}
			due.Stop()
		case <-due.C:
		}
		// Shorter than the SDK waits for an answer, so it never resends one that got through.
		once, cancel := context.WithTimeout(ctx, time.Second)
		if err := s.Session.SetStatus(once, status, ""); errors.Is(err, muster.ErrUnavailable) {
			due.Reset(idleAfter)
		}
		cancel()
	}
}
