package muster

import (
	"context"
	"errors"
	"iter"
	"slices"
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
		if err != nil {
			return nil, err
		}
		next, err := readNews(changes)
		if err != nil {
			return nil, err
		}
		view.apply(next)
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
	key := pollKey{cursor: view.Cursor, wait: pollWait}
	if view.Stale {
		key.wait = 0 // Learn at once that the view is current again.
		link.Sleep(ctx, stalePause)
	}
	next, err := c.polls.share(ctx, key, func() (*news, error) { return c.poll(ctx, key) })
	switch {
	case errors.Is(err, ErrCursorExpired):
		return c.advance(ctx, nil)
	case err != nil:
		return nil, err
	case len(next.Facts) == 0 && next.Stale == view.Stale:
		return nil, nil //nolint:nilnil // No news.
	}
	view.Facts, view.Reset = slices.Clone(next.Facts), false
	view.apply(next)
	return view, nil
}

// poll asks once for changes. If no answer comes, the news is that the view is stale.
func (c *Client) poll(ctx context.Context, key pollKey) (*news, error) {
	body, err := encode(&wire.ChangesRequest{Cursor: key.cursor, Wait: wire.ToMillis(key.wait)})
	if err != nil {
		return nil, err
	}
	changes, err := attempt[wire.Changes](ctx, c, route{endpoint: wire.QueryChanges, wait: key.wait}, body)
	switch {
	case err == nil:
		return readNews(changes)
	case link.Final(err), ctx.Err() != nil:
		return nil, err
	}
	return &news{Changes: wire.Changes{Cursor: key.cursor, Stale: true}}, nil
}
