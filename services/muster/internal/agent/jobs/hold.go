package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

// leaseLost is why a server stops when its own lease has lapsed or been revoked.
type leaseLost struct{ error }

func (l leaseLost) Unwrap() error { return l.error }

func (l leaseLost) ending() session.Ending {
	return session.Ending{Err: session.Stopped(stoppedServing, l), Restartable: !errors.Is(l, muster.ErrRevoked)}
}

// hold waits for the server's own lease, if it has one, and has its loss end the loop.
func (s *Server) hold() error {
	if len(s.config.Resources) == 0 {
		return nil
	}
	return s.WaitOut(s.ctx, muster.ErrClaimed, func(ctx context.Context) error {
		lease, err := s.Acquire(ctx, time.Now().Add(session.Forever), s.config.Sharing, s.config.Resources)
		if err == nil {
			s.leaseVariables = command.LeaseVariables(lease.Info())
			context.AfterFunc(lease.Context(), func() { s.end(leaseLost{context.Cause(lease.Context())}) })
		}
		return err
	})
}
