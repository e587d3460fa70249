package serving

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// Keep keeps a process that runs no command in a session, renewing it until ctx ends or
// somebody ends it, and returns why. It signs out of a session that is still live. The
// opening follows its last session, so that a later call cannot undo a retirement.
func Keep(ctx context.Context, client *muster.Client, opening *muster.SessionConfig, timeout time.Duration, opened func(*muster.Session)) error {
	if opening.Parent == "" {
		opening.Parent = parent(ctx, client)
	}
	for {
		session, err := open(ctx, client, *opening)
		if err != nil {
			return err
		}
		opening.Follows = session
		opened(session)
		wanted := session.UntilRetired()
		select {
		case <-ctx.Done():
		case <-wanted.Done():
		}
		s := &Server{Client: client, Session: session, config: Config{Agent: opening.Agent, Timeout: timeout}}
		if session.Context().Err() == nil {
			err = errors.Join(context.Cause(wanted), context.Cause(ctx))
			s.leave(ctx, nil)
			return err
		}
		if err := s.dismissal(ctx); err != nil {
			if ended, _ := client.FindSession(ctx, wire.SessionRequest{Session: session.ID(), Agent: session.Agent()}); !ended.Frozen || errors.Is(err, muster.ErrFrozen) {
				return err
			} // Otherwise it was a freeze, which has been lifted.
		}
	}
}
