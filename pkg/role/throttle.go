package role

import (
	"time"

	"github.com/muster/muster/pkg/wire"
)

const (
	throttleWindow = 100 * time.Millisecond
	// Nobody is shed for less than this in a window, so a pause of ours is not held against whoever was being served.
	floodCount, floodBytes = 2000, 8 << 20
	// maxTold is how many of those shed in a window are told so. Telling costs nearly as much as serving.
	maxTold = 100
)

var errFlood = wire.Errorf(wire.CodeOverloaded, "you are sending faster than can be served; this request was not applied, so slow down")

// Throttle keeps one subscription's handler ahead of a flood, so that NATS drops
// nobody else's messages: whoever has had half of the handler's time is shed, unread,
// for the rest of the window. Its zero value is ready, and it is not safe for concurrent use.
type Throttle struct {
	since time.Time
	used  map[Who]*usage
}

type usage struct {
	portion
	time time.Duration
	shed int
}

// Serve calls serve, or sheds the request.
func (t *Throttle) Serve(a Asker, serve func()) {
	start := time.Now()
	if start.Sub(t.since) > throttleWindow {
		t.since, t.used = start, map[Who]*usage{}
	}
	u := t.used[a.Who()]
	if u == nil {
		u = &usage{}
		t.used[a.Who()] = u
	}
	if u.time > throttleWindow/2 && (u.count >= floodCount || u.bytes >= floodBytes) {
		if u.shed++; u.shed <= maxTold {
			a.Refuse(errFlood)
		}
		return
	}
	serve()
	u.count, u.bytes, u.time = u.count+1, u.bytes+a.Bytes, u.time+time.Since(start)
}
