package rpc

import (
	"context"
	"time"
)

// maxUnread and maxUnreadBytes bound the requests that wait to be decoded, at each endpoint.
const maxUnread, maxUnreadBytes = 1 << 18, 64 << 20

// intake stands between an endpoint's subscription and its handler. NATS delivers in the order
// of arrival, so requests are first sorted by asker, unread, and only then decoded in turns.
type intake struct {
	unread *Queue[unread]
	// since and told belong to add: how many have been refused in the present window.
	since time.Time
	told  int
}

type unread struct {
	asker Asker
	body  []byte
}

func newIntake() *intake { return &intake{unread: NewQueue[unread](maxUnread, maxUnreadBytes)} }

// add queues a request, or sheds it if its asker has had its share. Calls must not overlap.
func (in *intake) add(a Asker, body []byte) {
	if in.unread.Push(a, unread{a, body}) {
		return
	}
	if time.Since(in.since) > throttleWindow {
		in.since, in.told = time.Now(), 0
	}
	in.told++
	if in.told <= maxTold {
		a.Refuse(errFlood)
	}
}

// run passes requests to read until ctx ends.
func (in *intake) run(ctx context.Context, read func(Asker, []byte)) {
	var throttle Throttle
	for {
		select {
		case <-ctx.Done():
			return
		case <-in.unread.Ready():
		}
		for next, ok := in.unread.Pop(); ok && ctx.Err() == nil; next, ok = in.unread.Pop() {
			throttle.Serve(next.asker, func() { read(next.asker, next.body) })
		}
	}
}
