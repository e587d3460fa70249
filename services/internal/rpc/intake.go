package rpc

import (
	"context"
	"time"
)

const (
	// maxUnread and maxUnreadBytes bound the requests that wait to be decoded, at each endpoint.
	maxUnread, maxUnreadBytes = 1 << 18, 64 << 20
	// floodBacklog is how many unread requests an asker may have. No service's own queue takes as many.
	floodBacklog = 1 << 16
	// floodRation is how many of a flood are read in a window.
	floodRation = 200
)

// intake stands between an endpoint's subscription and its handler. NATS delivers in the order
// of arrival, so requests are first sorted by asker, unread, and only then decoded in turns.
//
// A burst loses only what does not fit. One who overflows for floodWindows in a row is a flood: it loses its
// backlog, and is rationed until it slows. Serving more of it would take the time needed to empty the
// server's buffer for our connection, where everyone waits in one line.
type intake struct {
	unread *Queue[unread]

	// The rest belongs to add, and is about the present window.
	since time.Time
	told  int
	// floods counts the requests of those who are rationed.
	floods map[Who]int
	// overflowing has those who have overflowed in this window, and overflowed those who did in the
	// last, each with the number of windows in a row.
	overflowing, overflowed map[Who]int
}

type unread struct {
	asker Asker
	body  []byte
}

func newIntake() *intake {
	return &intake{
		unread: NewQueue[unread](maxUnread, maxUnreadBytes), floods: map[Who]int{},
		overflowing: map[Who]int{}, overflowed: map[Who]int{},
	}
}

// add queues a request, or sheds it. Calls must not overlap.
func (in *intake) add(now time.Time, a Asker, body []byte) {
	if now.Sub(in.since) > throttleWindow {
		in.beginWindow(now)
	}
	if in.admits(a.Who()) && in.unread.Push(a, unread{a, body}) {
		return
	}
	in.told++
	if in.told <= maxTold {
		a.Refuse(errFlood)
	}
}

func (in *intake) admits(who Who) bool {
	if sent, rationed := in.floods[who]; rationed {
		in.floods[who]++
		return sent < floodRation
	}
	if in.unread.Waiting(who) < floodBacklog {
		return true
	}
	in.overflowing[who] = in.overflowed[who] + 1
	if in.overflowing[who] == floodWindows {
		in.unread.Drop(who)
		in.floods[who] = floodRation + 1
	}
	return false
}

func (in *intake) beginWindow(now time.Time) {
	if now.Sub(in.since) > floodWindows*throttleWindow {
		clear(in.floods) // Nobody has sent anything for a while.
		clear(in.overflowing)
	}
	in.overflowed, in.overflowing = in.overflowing, in.overflowed
	clear(in.overflowing)
	in.since, in.told = now, 0
	for who, sent := range in.floods {
		in.floods[who] = 0
		if sent <= floodRation {
			delete(in.floods, who)
		}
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
