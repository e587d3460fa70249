package muster

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// pollWait plus attemptTimeout bounds how long a watch can be cut off without saying so.
	pollWait   = 3 * time.Second
	stalePause = 100 * time.Millisecond
	// promptLoop is the longest that a watch's loop may take over a view, and have the next sent unasked.
	// It is less than a write takes, so a loop that makes one finds it in the next view.
	promptLoop = 100 * time.Microsecond
	// A poll that follows may be sent followCost replies after its watch has left it. So the watch owes
	// followCost for each that it leaves, pays off one with each prompt turn, and follows only below maxOwed.
	followCost, maxOwed = 32, 64
)

// View returns the whole roster as it was at one moment, however many pages that takes.
func (c *Client) View(ctx context.Context) (*View, error) {
	for {
		view, err := c.readView(ctx)
		if !errors.Is(err, ErrCursorExpired) {
			return view, err
		}
	}
}

func (c *Client) readView(ctx context.Context) (*View, error) {
	view, moved := newView(), false
	for page, err := range c.SnapshotPages(ctx, "") {
		if err != nil {
			return nil, err
		}
		if view.Cursor == "" {
			view.Cursor = page.Cursor
		}
		view.add(page)
		view.Stale = view.Stale || page.Stale
		moved = moved || page.Cursor != view.Cursor
	}
	for moved { // The facts since the first page make the pages agree.
		changes, err := c.Changes(ctx, wire.ChangesRequest{Cursor: view.Cursor})
		if err == nil {
			err = view.apply(changes)
		}
		if err != nil {
			return nil, err
		}
		moved = changes.More
	}
	view.Reset = true
	return view, nil
}

// Watch yields a view at once, and another whenever the fleet changes or the
// view becomes stale or current. It misses no fact across reconnects, or says so
// with [View.Reset]. A slow loop gets more facts in each view.
//
// It ends when ctx does. Only an error that retrying cannot mend is yielded,
// and it is the last thing yielded.
func (c *Client) Watch(ctx context.Context) iter.Seq2[*View, error] {
	return func(yield func(*View, error) bool) {
		w := &watch{client: c}
		defer w.leavePoll()
		var view *View
		for {
			next, err := w.advance(ctx, view)
			switch {
			case ctx.Err() != nil:
				return
			case err != nil:
				yield(nil, err)
				return
			case next != nil:
				view = next
				published, yielded := view.publish(), time.Now()
				if !yield(published, nil) {
					return
				}
				w.turned(time.Since(yielded))
			}
		}
	}
}

// watch is where one [Client.Watch] stands with the mesh.
type watch struct {
	client *Client
	prompt bool
	owed   int
	// refused is when a poll last could not follow, because the mesh was too old or the connection draining.
	refused time.Time
	// poll is set while it has another reply to come, which is awaited.
	poll    *poll
	awaited *pollReply
}

// turned takes how long the loop has just spent on a view.
func (w *watch) turned(took time.Duration) {
	w.prompt = took < promptLoop
	if w.prompt {
		w.owed = max(0, w.owed-1)
	} else if w.poll != nil {
		w.owed += followCost
		w.leavePoll() // Asking afresh gets all that has happened meanwhile, in one view.
	}
}

func (w *watch) mayFollow() bool {
	return w.prompt && w.owed < maxOwed && time.Since(w.refused) > time.Minute
}

// advance returns the view after this one, or nil if there is no news yet.
func (w *watch) advance(ctx context.Context, view *View) (*View, error) {
	if view == nil {
		view, err := w.client.View(ctx)
		if errors.Is(err, ErrUnavailable) {
			return nil, nil //nolint:nilnil // No news.
		}
		return view, err
	}
	wait := pollWait
	if view.Stale {
		wait = 0 // Learn at once that the view is current again.
		link.Sleep(ctx, stalePause)
	}
	changes, err := w.changes(ctx, view.Cursor, wait)
	switch {
	case errors.Is(err, ErrCursorExpired):
		return w.advance(ctx, nil)
	case link.Final(err):
		return nil, err
	case err != nil:
		changes = wire.Changes{Cursor: view.Cursor, Stale: true}
	}
	if len(changes.Facts) == 0 && changes.Stale == view.Stale {
		return nil, nil //nolint:nilnil // No news.
	}
	view.Facts, view.Reset = changes.Facts, false
	return view, view.apply(changes)
}

// changes returns those after a cursor, from the open poll or else from a new one.
func (w *watch) changes(ctx context.Context, cursor wire.Cursor, wait time.Duration) (wire.Changes, error) {
	c := w.client
	if w.poll == nil {
		request := wire.ChangesRequest{Cursor: cursor, Wait: wire.ToMillis(wait), Follow: wait > 0 && w.mayFollow()}
		w.poll = c.polls.join(ctx, request, c.sendPoll)
		w.awaited = w.poll.first
	}
	following := w.poll.request.Follow
	changes, err := w.nextReply(ctx)
	refused := following && (errors.Is(err, ErrInvalid) || errors.Is(err, nats.ErrConnectionDraining))
	if refused {
		w.refused = time.Now()
	}
	if lost := following && err == nil && changes.After != cursor; lost || refused {
		w.leavePoll()
		return w.changes(ctx, cursor, wait)
	}
	if err != nil || !changes.Continues {
		w.leavePoll()
	}
	return changes, err
}

func (w *watch) nextReply(ctx context.Context) (changes wire.Changes, err error) {
	reply := w.awaited
	select {
	case <-ctx.Done():
		return changes, ctx.Err()
	case <-reply.ready:
	}
	if reply.err != nil {
		return changes, reply.err
	}
	w.awaited = reply.next
	err = wire.Unmarshal(reply.body, &changes)
	return changes, err
}

func (w *watch) leavePoll() {
	if w.poll != nil {
		w.client.polls.leave(w.poll)
		w.poll, w.awaited = nil, nil
	}
}
