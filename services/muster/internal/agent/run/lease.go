package run

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

// hold takes the lease, if there is one. Nothing runs meanwhile, so the wait may outlast its session.
func (r *run) hold(ctx context.Context, acquire, reopen func(context.Context) error) error {
	for len(r.config.Resources) > 0 {
		wanted, cancel := r.keeper.UntilRetired(ctx)
		err := acquire(wanted)
		cancel(nil)
		if order := r.keeper.Retired(); order != nil {
			return r.notStarted(order)
		}
		current := r.keeper.Session.Context()
		if err != nil && current.Err() != nil {
			err = context.Cause(current)
		}
		frozen := r.started && errors.Is(err, muster.ErrFrozen)
		if !errors.Is(err, muster.ErrNotLive) && !errors.Is(err, muster.ErrLapsed) && !frozen {
			return err
		}
		select {
		case <-current.Done():
		case <-ctx.Done():
			return r.notStarted(err)
		}
		if err = reopen(ctx); errors.Is(err, muster.ErrNotLive) && !r.started {
			return r.notStarted(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// acquire takes the lease, waiting in line until the given time.
func (r *run) acquire(ctx context.Context, until time.Time) (err error) {
	r.lease, err = r.keeper.Acquire(ctx, until, r.config.Sharing, r.config.Resources)
	return err
}

// notStarted is a stop by Muster that came before the command.
func (r *run) notStarted(why error) error {
	if r.started {
		return session.NotRestarted(why)
	}
	return session.Stopped("did not start the command", why)
}
