package muster

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// pollWait plus attemptTimeout bounds how long a watch can be cut off without saying so.
	pollWait   = 3 * time.Second
	stalePause = 100 * time.Millisecond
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
		var view *View
		for {
			next, err := c.advance(ctx, view)
			switch {
			case ctx.Err() != nil:
				return
			case err != nil:
				yield(nil, err)
				return
			case next != nil:
				view = next
				if !yield(view.publish(), nil) {
					return
				}
			}
		}
	}
}

// advance returns the view after this one, or nil if there is no news yet.
func (c *Client) advance(ctx context.Context, view *View) (*View, error) {
	if view == nil {
		view, err := c.View(ctx)
		if errors.Is(err, ErrUnavailable) {
			return nil, nil //nolint:nilnil // No news.
		}
		return view, err
	}
	to := route{endpoint: wire.QueryChanges, wait: pollWait}
	if view.Stale {
		to.wait = 0 // Learn at once that the view is current again.
		link.Sleep(ctx, stalePause)
	}
	changes, err := c.poll(ctx, to, view.Cursor)
	switch {
	case errors.Is(err, ErrCursorExpired):
		return c.advance(ctx, nil)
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

// poll asks once for the changes after a cursor.
func (c *Client) poll(ctx context.Context, to route, cursor wire.Cursor) (changes wire.Changes, err error) {
	reply, err := c.polls.share(ctx, pollKey{cursor, to.wait}, func(ctx context.Context) (json.RawMessage, error) {
		body, err := encode(&wire.ChangesRequest{Cursor: cursor, Wait: wire.ToMillis(to.wait)})
		if err != nil {
			return nil, err
		}
		return attempt[json.RawMessage](ctx, c, to, body)
	})
	if err == nil {
		err = wire.Unmarshal(reply, &changes)
	}
	return changes, err
}
