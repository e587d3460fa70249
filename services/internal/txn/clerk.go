package txn

import (
	"context"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

// longestSleep bounds how late a timer is after a step of the wall clock.
const longestSleep = 500 * time.Millisecond

// Book is a service's index of the ledger. Only the clerk's loop calls it.
type Book interface {
	// Apply takes a key's new state: a fact of another role, a change of our own,
	// or the undoing of one. It must depend on the key, state and Removed alone.
	Apply(ledger.Change)
	// Tend commits whatever the state of a key that was touched, or is due, calls for.
	Tend(*Tx, wire.Key) error
}

// Clerk is one term of such a service. Its methods are for its book, inside the loop.
type Clerk struct {
	term   *role.Term
	server *rpc.Server
	feed   *ledger.Feed
	book   Book
	now    time.Time

	// urgent is the operators', and goes first.
	urgent, normal *rpc.Queue[*job]
	// again is decided before anything that is queued.
	again []*job
	// recalled has the facts of frames that repeats were lately answered from.
	recalled map[uint64][]*ledger.Entry

	touched   []wire.Key
	isTouched map[wire.Key]bool
	timers    deadline.Queue[wire.Key]
	timerAt   map[wire.Key]int64
	parking
}

// Serve runs a term. Open must load the book from the state, and call [Handle] for each endpoint.
func Serve(ctx context.Context, term *role.Term, open func(*Clerk, *ledger.State) Book) error {
	ctx, server, err := rpc.Start(ctx, term.Env)
	defer server.Close()
	if err != nil {
		return err
	}
	state, feed := term.Mirror.Subscribe()
	defer feed.Close()
	c := &Clerk{
		term: term, server: server, feed: feed, urgent: newQueue(), normal: newQueue(),
		isTouched: map[wire.Key]bool{}, timers: deadline.New[wire.Key](), timerAt: map[wire.Key]int64{}, parking: newParking(),
		recalled: map[uint64][]*ledger.Entry{},
	}
	c.book = open(c, state)
	server.Listen()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-feed.Ready():
		case <-timer.C:
		case <-c.urgent.Ready():
			c.dequeue(c.urgent)
		case <-c.normal.Ready():
			c.dequeue(c.normal)
		}
		if err := c.round(ctx); err != nil {
			return err
		}
		timer.Reset(c.sleep())
	}
}

// sleep returns how long there is nothing to do, unless a request or a frame comes.
func (c *Clerk) sleep() time.Duration {
	if len(c.again)+len(c.touched)+len(c.wakes) > 0 {
		return 0
	}
	sleep := c.untilExpiry()
	if at, _, ok := c.timers.First(); ok {
		sleep = min(sleep, longestSleep, time.UnixMicro(at).Sub(c.term.Now()))
	}
	return sleep
}

// catchUp shows the book the other roles' facts, unless they are private. It has seen ours already.
func (c *Clerk) catchUp() error {
	err := c.feed.Drain(func(frame *ledger.Frame) {
		for _, e := range frame.Entries {
			if e.Role == c.term.Service || e.HasPrivate() {
				continue
			}
			if c.book.Apply(e.Gist()); e.Type == wire.FactSessionEnded {
				c.Wake(SessionTopic(e.Session), nil)
			}
		}
	})
	if c.term.Mirror.Role(c.term.Service).Fence != c.term.Fence {
		return role.ErrDeposed
	}
	return err
}

// Read shows the ledger's state, which lacks this round's changes and may be ahead of the book in other roles'.
func (c *Clerk) Read(look func(*ledger.State)) { c.term.Mirror.Read(look) }

// Settings returns the fleet's, as the ledger has them.
func (c *Clerk) Settings() (settings *wire.Settings) {
	c.Read(func(state *ledger.State) { settings = ledger.As[wire.Settings](state.Get(ledger.KeySettings)) })
	return settings
}

// PageBytes returns how large the list in one reply may be.
func (c *Clerk) PageBytes() int { return c.term.Mirror.Store.PageBytes() }

// Now returns the time of the round.
func (c *Clerk) Now() time.Time { return c.now }

// Touch has the book tend a key before the next request is decided.
func (c *Clerk) Touch(key wire.Key) {
	if !c.isTouched[key] {
		c.isTouched[key], c.touched = true, append(c.touched, key)
	}
}

// TendAt has the book tend a key at a time, in place of any that it asked for before. The zero time is never.
func (c *Clerk) TendAt(key wire.Key, at time.Time) {
	if old, ok := c.timerAt[key]; ok {
		c.timers.Remove(old, key)
		delete(c.timerAt, key)
	}
	if !at.IsZero() {
		c.timerAt[key] = at.UnixMicro()
		c.timers.Add(at.UnixMicro(), key)
	}
}

// nextToTend takes a key that was touched, or else one that is due.
func (c *Clerk) nextToTend() (wire.Key, bool) {
	if len(c.touched) > 0 {
		key := c.touched[0]
		c.touched = c.touched[1:]
		delete(c.isTouched, key)
		return key, true
	}
	at, key, ok := c.timers.First()
	if !ok || at > c.now.UnixMicro() {
		return "", false
	}
	c.TendAt(key, time.Time{})
	return key, true
}
