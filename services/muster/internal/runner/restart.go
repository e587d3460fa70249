package runner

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

const (
	firstDelay = 250 * time.Millisecond
	maxDelay   = 30 * time.Second
	// healthyRun is how long a command must last for its crash not to be part of a loop.
	healthyRun = time.Minute
	// maxRefusalPause bounds the time between two tries at what is refused for now.
	maxRefusalPause = 3 * time.Second
)

// crashes counts those since the last healthy run.
type crashes int

// after takes account of a command that lasted so long, and returns the delay before the next.
func (c *crashes) after(lasted time.Duration, crashed bool) time.Duration {
	if lasted >= healthyRun {
		*c = 0
	}
	if !crashed {
		return firstDelay
	}
	*c++
	return min(firstDelay<<min(*c-1, 16), maxDelay)
}

// reenter does all that must come between two commands. It waits out the delay
// in the next session, so that the run is on the roster for operators to reach.
func (r *run) reenter(ctx context.Context, last *ending, delay time.Duration) error {
	due := time.Now().Add(delay)
	why := fmt.Sprintf("the command exited with %d", exit.For(last.err))
	if last.err.Error() != "" {
		why = last.err.Error()
	}
	note := fmt.Sprintf("%s; restarting in %v", why, delay)
	if errors.Is(last.err, muster.ErrNotLive) {
		r.say("%s", why) // Whether it may restart is not known yet.
	} else {
		r.say("%s", note)
	}
	for {
		if err := r.succeed(ctx, last); err != nil {
			return err
		}
		err := r.prepare(ctx, due, note)
		if !errors.Is(err, muster.ErrNotLive) && !errors.Is(err, muster.ErrLapsed) {
			return err
		}
	}
}

// succeed signs out, and then opens the next session, however long either takes.
func (r *run) succeed(ctx context.Context, last *ending) error {
	for delays := link.Backoff(maxRefusalPause); r.signOut(ctx, *last) != nil; {
		if !link.Sleep(ctx, delays.NextBackOff()) {
			return ctx.Err()
		}
	}
	*last, r.lease = ending{}, nil
	for delays := link.Backoff(maxRefusalPause); ; {
		// Only the mesh can tell a kill from a freeze, and we must not guess.
		old, err := find(ctx, r.client, r.session)
		if old.Reason == wire.ReasonKilled && !old.Frozen {
			return stoppedBefore("restart", wire.NotLive(old.ID, old.Reason))
		}
		if err == nil && !old.Live() || errors.Is(err, muster.ErrNotFound) {
			break
		}
		if !link.Sleep(ctx, delays.NextBackOff()) {
			return ctx.Err()
		}
	}
	return r.persist(ctx, muster.ErrFrozen, r.open)
}

// prepare waits in a new session until the command is due, and takes the lease.
func (r *run) prepare(ctx context.Context, due time.Time, note string) error {
	ctx, cancel := r.untilRetired(ctx)
	defer cancel()
	noting, stop := context.WithDeadline(ctx, due)
	_ = r.session.SetStatus(noting, wire.StatusStarting, cut(note, wire.MaxNoteBytes)) // The wait goes on without it.
	<-noting.Done()
	stop()
	var err error
	if ctx.Err() == nil && len(r.config.Resources) > 0 {
		err = r.persist(ctx, muster.ErrClaimed, func(ctx context.Context) error { return r.acquire(ctx, time.Now().Add(Forever)) })
	}
	if cause := r.retired(); cause != nil {
		return stoppedBefore("restart", cause)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// persist repeats step while it is unanswered or gets that refusal, which it tells of once.
// An opening whose answer was lost keeps the seat for a grace, so it also waits out a conflict.
func (r *run) persist(ctx context.Context, refusal error, step func(context.Context) error) error {
	for delays, told := link.Backoff(maxRefusalPause), false; ; {
		switch err := step(ctx); {
		case errors.Is(err, muster.ErrRetired):
			return stoppedBefore("restart", err)
		case errors.Is(err, refusal) && !told:
			r.say("waiting to restart: %v", err)
			told = true
		case !errors.Is(err, refusal) && !errors.Is(err, muster.ErrUnavailable) && !errors.Is(err, muster.ErrConflict):
			return err
		}
		if !link.Sleep(ctx, delays.NextBackOff()) {
			return ctx.Err()
		}
	}
}
