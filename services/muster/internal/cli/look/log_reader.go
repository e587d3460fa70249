package look

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

const (
	// followWait, with --timeout, bounds how long a follower can be cut off without saying so.
	followWait = 2 * time.Second
	// followPause keeps a follower from spinning on a mesh that answers at once with nothing.
	followPause = 50 * time.Millisecond
)

type factReader struct {
	factFilter
	in *base.Invocation
	// from is a time before which no fact can match, or zero.
	from   time.Time
	last   int // Negative for all.
	follow bool

	cursor  wire.Cursor // Of the last reply.
	stale   bool
	printed int
}

func (r *factReader) run(ctx context.Context, item wire.ItemRef) error {
	err := r.findStart(ctx, item)
	if err != nil {
		return err
	}
	if r.last < 0 {
		err = r.scan(ctx, r.start(), r.print)
	} else {
		err = r.printLast(ctx)
	}
	switch {
	case err != nil:
		return err
	case r.follow:
		return r.tail(ctx)
	case r.printed == 0 && r.last != 0 && !r.in.JSON:
		r.in.Notice("no fact that the ledger keeps matches" + r.hint())
	}
	return nil
}

// scan visits the facts from where a request starts, a page at a time, up to the newest.
func (r *factReader) scan(ctx context.Context, request wire.ChangesRequest, visit func([]wire.Fact) error) error {
	for ; ; request = (wire.ChangesRequest{Cursor: r.cursor}) {
		changes, err := r.read(ctx, request)
		if err == nil {
			err = visit(changes.Facts)
		}
		if err != nil || !changes.More {
			return err
		}
	}
}

// printLast looks ever further back until enough facts match, so that a recent
// match does not cost a read of the whole ledger.
func (r *factReader) printLast(ctx context.Context) error {
	for window := uint64(r.last); ; window *= 16 {
		var kept []wire.Fact
		var seen uint64
		var pastStart bool
		err := r.scan(ctx, wire.ChangesRequest{Last: &window}, func(facts []wire.Fact) error {
			pastStart = pastStart || len(facts) > 0 && facts[0].At.Before(r.from)
			seen += uint64(len(facts))
			kept = append(kept, slices.DeleteFunc(facts, r.unwanted)...)
			kept = kept[max(0, len(kept)-r.last):]
			return nil
		})
		if err != nil {
			return err
		}
		if len(kept) == r.last || seen < window || pastStart {
			return r.print(kept)
		}
	}
}

// tail outlasts an outage, and says so if facts were lost to it.
func (r *factReader) tail(ctx context.Context) error {
	for ctx.Err() == nil {
		changes, err := r.read(ctx, wire.ChangesRequest{Cursor: r.cursor, Wait: wire.ToMillis(followWait)})
		if errors.Is(err, muster.ErrCursorExpired) {
			r.in.Notice(
				"facts were trimmed unread, or the fleet began another life; going on from the oldest that is kept")
			err = r.scan(ctx, r.start(), r.print)
		} else if err == nil {
			err = r.print(changes.Facts)
		}
		if ctx.Err() == nil && errors.Is(err, muster.ErrUnavailable) {
			r.setStale(true)
		} else if err != nil {
			return err
		}
		if len(changes.Facts) == 0 {
			link.Sleep(ctx, followPause)
		}
	}
	return nil
}

func (r *factReader) read(ctx context.Context, request wire.ChangesRequest) (wire.Changes, error) {
	changes, err := readChanges(ctx, r.in, request)
	if err == nil {
		r.cursor = changes.Cursor
		r.setStale(changes.Stale)
	}
	return changes, err
}

func (r *factReader) setStale(stale bool) {
	if stale && !r.stale {
		r.in.Notice("the log is stale: the mesh cannot confirm that it is current; see: muster status")
	} else if !stale && r.stale {
		r.in.Notice("the log is current again")
	}
	r.stale = stale
}

func (r *factReader) print(facts []wire.Fact) error {
	for _, fact := range slices.DeleteFunc(facts, r.unwanted) {
		if err := base.PrintReply(r.in, fact, (*render.Screen).Fact); err != nil {
			return err
		}
		r.printed++
	}
	return nil
}

// readChanges bounds each request by itself, since a whole log may take long.
func readChanges(ctx context.Context, in *base.Invocation, request wire.ChangesRequest) (wire.Changes, error) {
	ctx, cancel := in.Bound(ctx, request.Wait.Duration())
	defer cancel()
	changes, err := in.Changes(ctx, request)
	if errors.Is(err, muster.ErrInvalid) && !request.Since.IsZero() {
		// An older mesh cannot start at a time, so the filter must drop what came before.
		return in.Changes(ctx, wire.ChangesRequest{Last: new(everyFact)})
	}
	return changes, err
}
