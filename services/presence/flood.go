package presence

import (
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/services/internal/rpc"
)

const (
	// floodLasts keeps a flood shed once its backlog is gone, or every beat would wait behind the next.
	floodLasts = 5 * time.Second
	// floodShare is how many answers one agent may be owed meanwhile, and maxTold how many plain beats are refused
	// in a period rather than ignored. NATS holds up all our answers while one reader is slow, so a flood gets few.
	floodShare, maxTold = 2000, 100
	// repeatShare is how many answers an agent may be owed before each of its sessions gets only one in a period.
	repeatShare = 10_000
	// lookEvery spares most beats the look at the backlog and the clock.
	lookEvery = 64
)

// flood knows whether beats are coming faster than they can be served. But for on and shed, it
// belongs to their handler.
type flood struct {
	throttle rpc.Throttle
	last     time.Time
	beats    int
	// shed is set when an answer is refused for want of room.
	on, shed atomic.Bool
}

// under counts a beat, and reports whether there is a flood.
func (f *flood) under(beats *nats.Subscription) bool {
	f.beats++
	if f.beats%lookEvery == 0 {
		if waiting, bytes, _ := beats.Pending(); f.shed.Swap(false) || waiting >= maxWaiting ||
			bytes >= maxWaitingBytes {
			f.last = time.Now()
		}
		f.on.Store(time.Since(f.last) < floodLasts)
	}
	return f.on.Load()
}
