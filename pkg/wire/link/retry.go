package link

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// The longest pauses between two tries. A refusal costs the mesh a write, and silence costs it nothing.
const (
	maxUnansweredPause = 500 * time.Millisecond
	maxRefusedPause    = 3 * time.Second
)

// Retry calls try until the mesh answers it, with anything but one of the passing refusals, or until ctx ends.
// It returns the last result. The first call is made even if ctx has ended.
func Retry(ctx context.Context, try func(context.Context) error, passing ...error) error {
	unanswered, refused := Backoff(maxUnansweredPause), Backoff(maxRefusedPause)
	for {
		err := try(ctx)
		delays := unanswered
		if slices.ContainsFunc(passing, func(refusal error) bool { return errors.Is(err, refusal) }) {
			delays = refused
		} else if !errors.Is(err, wire.CodeUnavailable) {
			return err
		}
		if !Sleep(ctx, delays.NextBackOff()) {
			return err
		}
	}
}

// RetryFor is [Retry] for a request that has a reply.
func RetryFor[Reply any](ctx context.Context, ask func(context.Context) (Reply, error)) (reply Reply, err error) {
	err = Retry(ctx, func(ctx context.Context) error {
		reply, err = ask(ctx)
		return err
	})
	return reply, err
}

// Linger returns a context that ends d after ctx does, for recording what has already happened.
func Linger(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(d, cancel) })
	return lingering, func() { stop(); cancel() }
}
