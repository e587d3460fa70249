package runner

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// lookupTimeout bounds a query that the run can do without.
	lookupTimeout = 2 * time.Second
	// leastWait keeps a very short Wait from being mistaken for a missing mesh.
	leastWait = time.Second
)

// enter does all that must come before the command: connect, open, acquire.
func (r *run) enter(ctx context.Context) error {
	waitUntil, limit := time.Now().Add(r.config.Wait), r.config.Timeout
	if r.config.Wait > 0 {
		limit = max(r.config.Wait, leastWait)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := r.connect(ctx); err != nil {
		return err
	}
	r.opening.Parent = r.parent(ctx)
	if err := r.open(ctx); err != nil || len(r.config.Resources) == 0 {
		return err
	}
	for {
		wanted, cancel := r.untilRetired(ctx)
		err := r.acquire(wanted, waitUntil)
		cancel()
		if cause := r.retired(); cause != nil {
			return neverStarted(cause)
		}
		if ended := context.Cause(r.session.Context()); ended != nil && err != nil {
			err = ended
		}
		if !errors.Is(err, muster.ErrNotLive) && !errors.Is(err, muster.ErrLapsed) {
			return err
		}
		// Nothing has run yet, so a wait may outlast its session.
		select {
		case <-r.session.Context().Done():
		case <-ctx.Done():
			return neverStarted(err)
		}
		if _, err := r.renew(ctx); errors.Is(err, muster.ErrNotLive) {
			return neverStarted(err)
		} else if err != nil {
			return err
		}
	}
}

func (r *run) connect(ctx context.Context) error {
	delays := link.Backoff(time.Second)
	for first := true; ; first = false {
		patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.config.Timeout)
		client, err := muster.Connect(patient, r.config.Mesh)
		cancel()
		if !errors.Is(err, muster.ErrUnavailable) || r.config.Wait == 0 {
			r.client = client
			return err
		}
		if first {
			r.say("waiting for the mesh: %v", err)
		}
		if !link.Sleep(ctx, delays.NextBackOff()) {
			return err
		}
	}
}

// parent returns the surrounding session, if there is one. When the seat cannot
// be followed, the inherited id still places this run in the tree, so that
// killing the tree reaches it.
func (r *run) parent(ctx context.Context) wire.SessionID {
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, min(lookupTimeout, time.Until(deadline)/2))
	defer cancel()
	surrounding, err := r.client.Surrounding(ctx)
	if err == nil {
		return surrounding.ID()
	}
	inherited, invalid := wire.ParseSessionID(os.Getenv("MUSTER_SESSION"))
	if errors.Is(err, muster.ErrNoSession) || invalid != nil {
		return ""
	}
	return inherited
}

// acquire takes the lease, waiting in line until the given time.
func (r *run) acquire(ctx context.Context, until time.Time) (err error) {
	r.lease, err = r.session.Acquire(ctx, r.config.Resources...)
	if !time.Now().Before(until) || !errors.Is(err, muster.ErrHeld) && !errors.Is(err, muster.ErrUnavailable) {
		return err
	}
	first := err
	ctx, cancel := context.WithDeadline(ctx, until)
	noted := make(chan struct{})
	go func() {
		defer close(noted)
		note := "waiting for the lease: " + first.Error()
		if ctx.Err() == nil {
			r.say("%s", note)
			_ = r.session.SetStatus(ctx, wire.StatusStarting, cut(note, wire.MaxNoteBytes)) // The wait goes on without it.
		}
	}()
	r.lease, err = r.session.Await(ctx, r.config.Resources...)
	cancel()
	<-noted // A retry of this note must not land after "working".
	if errors.Is(err, muster.ErrUnavailable) && !errors.Is(err, muster.ErrHeld) {
		return first // The wait ended before a second answer.
	}
	return err
}
