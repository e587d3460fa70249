package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

const (
	// lateGrants is how long after a job's end a lease may still be granted to it. A request that it left
	// in line stays there for one round of the SDK's wait.
	lateGrants = 3 * time.Second
	// briefLookup is how long to wait for a list of leases, while the last such wait has run out.
	briefLookup = 20 * time.Millisecond
)

// releaseLeases frees all that a job has taken for the session. It waits a moment, so that
// whoever gets the job next finds them free, and then goes on until the next job. The wait leaves time to report
// the job before its limit, if it has one.
func (s *Server) releaseLeases(limit time.Time) {
	ctx, cancel := context.WithCancel(s.ctx)
	client, actor, kept := s.Client, &s.Session.Actor, s.Kept(s.config.Resources)
	released, done := make(chan struct{}), make(chan struct{})
	s.cancelRelease = func() {
		cancel()
		<-done
	}
	patience := session.LookupTimeout
	if s.lookupIsSlow.Swap(true) {
		patience = briefLookup
	}
	if left := time.Until(limit); left > 0 {
		patience = min(patience, left/4)
	}
	go func() {
		defer close(done)
		if releaseAll(ctx, client, actor, kept) == nil {
			s.lookupIsSlow.Store(false)
		}
		close(released)
		if link.Sleep(ctx, lateGrants) {
			_ = releaseAll(ctx, client, actor, kept) // Failing that, they end with the next job or the session.
		}
	}()
	select {
	case <-released:
	case <-time.After(patience):
	}
}

// releaseAll spares the leases on what the server itself keeps.
func releaseAll(ctx context.Context, client *muster.Client, actor *muster.Actor, kept []wire.Resource) error {
	return link.Retry(ctx, func(ctx context.Context) error {
		held, err := session.Leases(ctx, client, actor)
		for _, lease := range held {
			// The mesh frees an item's with its attempt.
			if lease.Item != "" || slices.ContainsFunc(kept, lease.Covers) {
				continue
			}
			if _, err := actor.ReleaseFence(ctx, lease.Fence); errors.Is(err, muster.ErrUnavailable) {
				return err
			}
		}
		return err
	})
}
