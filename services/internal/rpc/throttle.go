package rpc

import (
	"time"

	"github.com/muster/muster/pkg/wire"
)

const (
	throttleWindow = 100 * time.Millisecond
	// floodWindows is for how many windows in a row one must take most of the time.
	// Fewer may be a burst that the queue can hold, or a pause of ours.
	floodWindows = 5
	// maxTold is how many of those shed in a window are told so. Telling costs nearly as much as serving.
	maxTold = 200
)

var errFlood = wire.Errorf(wire.CodeOverloaded,
	"you are sending faster than can be served; this request was not applied, so slow down")

// Throttle keeps one subscription's handler ahead of a flood, so that NATS drops nobody
// else's messages. Whoever keeps taking half of the handler's time is shed, unread, for
// the rest of each window. Its zero value is ready, and it is not safe for concurrent use.
type Throttle struct {
	since time.Time
	used  map[Who]*usage
}

type usage struct {
	time time.Duration
	// streak counts the windows just before this one in which it took half.
	streak, shed int
}

func (u *usage) greedy() bool { return u.time > throttleWindow/2 }

// Serve calls serve, or sheds the request and reports false.
func (t *Throttle) Serve(a Asker, serve func()) bool {
	start := time.Now()
	if start.Sub(t.since) > throttleWindow {
		last := t.used
		t.since, t.used = start, map[Who]*usage{}
		for who, u := range last {
			if u.greedy() {
				t.used[who] = &usage{streak: u.streak + 1}
			}
		}
	}
	u := t.used[a.Who()]
	if u == nil {
		u = &usage{}
		t.used[a.Who()] = u
	}
	if u.greedy() && u.streak >= floodWindows {
		u.shed++
		if u.shed <= maxTold {
			a.Refuse(errFlood)
		}
		return false
	}
	serve()
	u.time += time.Since(start)
	return true
}
