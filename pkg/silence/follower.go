package silence

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// maxLive and maxLiveBytes bound the digests that wait. What does not fit is fetched instead.
const maxLive, maxLiveBytes = 1024, 8 << 20

// Follower keeps a clock in step with the ledger and with presence. Hold its
// lock to use the clock or any method but Run.
type Follower struct {
	sync.RWMutex
	Clock *Clock
	env   role.Env
	feed  *ledger.Feed
	frame func(*ledger.Frame)

	fence wire.Fence
	index uint64
	// summarised is set from a summary's first part, and whole from its last.
	summarised, whole bool
	listened          time.Time
}

// NewFollower starts from a subscription to the mirror. It passes each later frame to frame, under the lock.
func NewFollower(env role.Env, state *ledger.State, feed *ledger.Feed, frame func(*ledger.Frame)) *Follower {
	return &Follower{Clock: NewClock(state.All(wire.KindSession)), env: env, feed: feed, frame: frame}
}

// Presence returns the fence of the presence whose clock this one equals, or 0 if it equals none yet.
func (f *Follower) Presence() wire.Fence {
	if !f.whole {
		return 0
	}
	return f.fence
}

// Listening reports whether presence has attested a period lately.
func (f *Follower) Listening() bool { return time.Since(f.listened) < time.Second }

// CatchUp applies the frames that the mirror already has.
func (f *Follower) CatchUp() error {
	return f.feed.Drain(func(frame *ledger.Frame) {
		for _, e := range frame.Entries {
			if session := ledger.As[wire.Session](e); session != nil && e.Removed {
				f.Clock.Remove(session.Serial)
			} else if session != nil {
				f.Clock.Set(session)
			}
		}
		f.frame(frame)
	})
}

// Run follows until ctx ends, and calls digested, without the lock, after each new digest.
func (f *Follower) Run(ctx context.Context, digested func()) error {
	stream := Stream(f.env)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	live, err := link.Listen(ctx, stream.Conn, stream.Live(), maxLive, maxLiveBytes)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-f.feed.Ready():
			f.Lock()
			err = f.CatchUp()
			f.Unlock()
		case msg := <-live:
			err = f.receive(ctx, stream, chain.Stored(msg))
			digested()
		}
	}
	return err
}

func (f *Follower) receive(ctx context.Context, stream chain.Stream, msg chain.Message) error {
	d := Parse(msg)
	if f.old(d) {
		return nil
	}
	if !f.next(d) { // Read what was missed. If that fails, the next digest tries again.
		for seq := uint64(1); seq < msg.Seq; {
			stored, _ := stream.Read(ctx, seq, 1024)
			if len(stored) == 0 {
				return nil
			}
			for _, m := range stored {
				if err := f.apply(ctx, Parse(m), false); err != nil {
					return err
				}
				seq = m.Seq + 1
			}
		}
	}
	return f.apply(ctx, d, true)
}

func (f *Follower) old(d *Digest) bool {
	return d == nil || d.Index == 0 || d.Fence < f.fence || d.Fence == f.fence && d.Index <= f.index
}

func (f *Follower) next(d *Digest) bool {
	return d.Fence == f.fence && d.Index == f.index+1 || d.Fence > f.fence && d.Index == 1
}

func (f *Follower) apply(ctx context.Context, d *Digest, fresh bool) error {
	if f.old(d) {
		return nil
	}
	if err := f.env.Mirror.Reach(ctx, d.Seq); err != nil {
		return err
	}
	f.Lock()
	defer f.Unlock()
	if err := f.CatchUp(); err != nil {
		return err
	}
	if d.Fence != f.fence || !f.next(d) {
		f.Clock.Forget()
		f.summarised, f.whole = false, false
	}
	if f.whole {
		d.Summary = nil // It says what we know.
	} else if d.Summary != nil {
		f.summarised = f.summarised || d.Summary.First
		f.whole = f.summarised && d.Summary.Last
	}
	f.Clock.Apply(d)
	f.fence, f.index = d.Fence, d.Index
	if fresh && !d.Gap {
		f.listened = time.Now()
	}
	return nil
}
