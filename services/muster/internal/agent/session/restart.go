package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/exit"
)

const (
	firstDelay = 250 * time.Millisecond
	maxDelay   = 30 * time.Second
	// healthyRun is how long a command must last for its crash not to be part of a loop.
	healthyRun = time.Minute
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

// Restart does all that must come after work that lasted so long, and before it starts again. It waits
// out the delay in the next session, so that the process is on the roster for operators to reach.
// It clears the ending once it has reported that, however long it takes.
func (k *Keeper) Restart(ctx context.Context, last *Ending, lasted time.Duration) error {
	delay := k.crashes.after(lasted, last.Recorded)
	due := time.Now().Add(delay)
	why := cmp.Or(last.Err.Error(), fmt.Sprintf("the command exited with %d", exit.For(last.Err)))
	note := fmt.Sprintf("%s; restarting in %s", why, units.Duration(delay))
	if errors.Is(last.Err, muster.ErrNotLive) {
		k.Say("%s", why) // Whether it may restart is not known yet.
	} else {
		k.Say("%s", note)
	}
	if err := link.Retry(ctx, func(ctx context.Context) error { return k.signOut(ctx, *last) }); err != nil {
		return err
	}
	*last = Ending{}
	k.Report(Status{Value: wire.StatusStarting, Note: note})
	for {
		if err := k.Reopen(ctx); err != nil {
			return err
		}
		wanted, cancel := k.UntilRetired(ctx)
		link.Sleep(wanted, time.Until(due))
		cancel(nil)
		if order := k.Retired(); order != nil {
			return NotRestarted(order)
		}
		if ctx.Err() != nil || k.Session.Context().Err() == nil {
			return ctx.Err()
		}
	}
}

// Reopen is [Keeper.Open] for a restart, so it waits out a freeze.
func (k *Keeper) Reopen(ctx context.Context) error {
	err := k.WaitOut(ctx, muster.ErrFrozen, k.Open)
	if errors.Is(err, muster.ErrNotLive) {
		return NotRestarted(err)
	}
	return err
}

// WaitOut repeats a step of a restart while it is unanswered or gets that refusal, which it tells of once.
func (k *Keeper) WaitOut(ctx context.Context, refusal error, step func(context.Context) error) error {
	var waiting sync.Once
	return link.Retry(ctx, func(ctx context.Context) error {
		err := step(ctx)
		if errors.Is(err, refusal) {
			waiting.Do(func() { k.Say("waiting to restart: %v", err) })
		}
		return err
	}, refusal)
}

// NotRestarted is the error of a restart that an order ended.
func NotRestarted(why error) error { return Stopped("did not restart the command", why) }
