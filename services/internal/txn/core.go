package txn

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// longestSleep bounds how late a timer is after a step of the wall clock.
const longestSleep = 500 * time.Millisecond

// Rules are a service's index of the ledger, and its upkeep. Only the core calls them. So
// that a run can be replayed, what they commit must not depend on the order of a map.
type Rules interface {
	// Apply takes a key's new state: a fact of another role, a change of our own,
	// or the undoing of one. It must depend on the key, state and Removed alone.
	Apply(ledger.Change)
	// Tend commits whatever the state of a key that was touched, or is due, calls for.
	Tend(*Tx, wire.Key) error
}

// Open loads a service's rules with [Core.Follow], and calls [Handle] for each of its endpoints.
type Open func(*Core, *ledger.State) Rules

// Config is all that a core knows of the world.
type Config struct {
	Service wire.Service
	// Read shows the ledger's state, which may lack the changes of the open and the sealed
	// batch, and be ahead of the rules in other roles'.
	Read func(look func(*ledger.State))
	// PageBytes returns how large the list in one reply may be.
	PageBytes func() int
	// FrameBytes is how large one commit's facts may be.
	FrameBytes int
	// NewID returns an id that sorts after the last.
	NewID func() uuid.UUID
}

// Time is a moment on both clocks.
type Time struct {
	Wall time.Time
	// Elapsed is the time since the term began, on a clock that never steps.
	Elapsed time.Duration
	// Listening is how much of that the term has been in touch with leases.
	Listening role.Listening
}

// Core is one term of a service. One goroutine at a time uses it.
type Core struct {
	Config
	// Digests gives, for an endpoint, the bytes by which a repeat is told from another request under the same id, if
	// those are not its JSON. Open may add to it. Receipts outlast an upgrade, so those bytes must never change.
	Digests map[wire.Endpoint]func(wire.Request) []byte

	// Waiting lists the queries that may wait, which Open may add to. Like any other wait, theirs needs no barrier.
	Waiting []wire.Endpoint
	// Refused, if Open sets it, is told why leases refused a commit, once that has been undone.
	Refused func(ledger.RefusedCommit)

	rules Rules
	// followed is also read by whoever feeds the driver.
	followed atomic.Pointer[[]wire.Kind]
	handlers map[wire.Endpoint]handler
	slow     map[wire.Endpoint]bool
	outside  map[wire.Endpoint]func(wire.Request) errand
	now      Time
	// pending is decided before anything that the driver has queued.
	pending []*Request
	// open is being decided. Sealed is being stored, if it is not nil.
	open, sealed *Batch
	// lastFence is at most the number that the last change decided will get, and at least that of the last fact read.
	lastFence wire.Fence

	touched, touchedLast touches
	byWall, byElapsed    timers
	parking
}

// New returns the core of a term that begins at state. It must [Core.Learn] every frame after that.
func New(config Config, state *ledger.State, open Open) *Core {
	c := &Core{
		Config: config, Digests: map[wire.Endpoint]func(wire.Request) []byte{},
		handlers: map[wire.Endpoint]handler{}, slow: map[wire.Endpoint]bool{}, parking: newParking(),
		outside: map[wire.Endpoint]func(wire.Request) errand{},
		byWall:  newTimers(), byElapsed: newTimers(),
	}
	c.open = newBatch(c)
	c.rules = open(c, state)
	return c
}

// Follow shows the rules the live keys of these kinds, in turn. Of other roles' later facts, they
// see only those of these kinds.
func (c *Core) Follow(state *ledger.State, rules Rules, kinds ...wire.Kind) {
	c.followed.Store(&kinds)
	for e := range state.All(kinds...) {
		rules.Apply(e.Gist())
	}
}

// FollowAlso is [Core.Follow] for more kinds, in the course of a term. The rules may then see some of
// their facts that came before the keys that it shows.
func (c *Core) FollowAlso(kinds ...wire.Kind) {
	c.followed.Store(new(slices.Concat(*c.followed.Load(), kinds)))
	var live []*ledger.Entry
	c.Read(func(state *ledger.State) { live = slices.Collect(state.All(kinds...)) })
	for _, e := range live {
		c.rules.Apply(e.Gist())
	}
}

// follows reports whether the rules are to learn of a fact. They have seen ours already.
func (c *Core) follows(e *ledger.Entry) bool {
	return e.Role != c.Service && !e.HasPrivate() && slices.Contains(*c.followed.Load(), e.Key.Kind())
}

// Learn shows the rules the facts that they follow.
func (c *Core) Learn(frame *ledger.Frame) {
	for _, e := range frame.Entries {
		if !c.follows(e) {
			continue
		}
		c.rules.Apply(e.Gist())
		if e.Type == wire.FactSessionEnded {
			c.Wake(SessionTopic(e.Session), nil)
		}
	}
}

// Submit has a request decided, after those that are pending.
func (c *Core) Submit(r *Request) { c.pending = append(c.pending, r) }

// Idle returns how long there is nothing to decide, unless a request or a frame comes.
func (c *Core) Idle(now Time) time.Duration {
	if len(c.pending)+len(c.touched.keys)+len(c.touchedLast.keys)+len(c.wakes) > 0 {
		return 0
	}
	idle := c.untilExpiry(now.Elapsed)
	if at, _, ok := c.byWall.First(); ok {
		idle = min(idle, longestSleep, time.UnixMicro(at).Sub(now.Wall))
	}
	if at, _, ok := c.byElapsed.First(); ok {
		idle = min(idle, time.Duration(at)-now.Elapsed)
	}
	return idle
}

// Settings returns the fleet's, as the ledger has them.
func (c *Core) Settings() (settings *wire.Settings) {
	c.Read(func(state *ledger.State) { settings = ledger.As[wire.Settings](state.Get(ledger.KeySettings)) })
	return settings
}

// Now returns the time of the batch.
func (c *Core) Now() time.Time { return c.now.Wall }

// Elapsed returns that of the batch.
func (c *Core) Elapsed() time.Duration { return c.now.Elapsed }

// Listening returns that of the batch.
func (c *Core) Listening() role.Listening { return c.now.Listening }

// Pass gives every later decision a later time than that, even in one batch, or while the clock stands still.
func (c *Core) Pass(at time.Time) {
	if !c.now.Wall.After(at) {
		c.now.Wall = at.Add(time.Microsecond)
	}
}

// Touch has the rules tend a key before the next request is decided.
func (c *Core) Touch(key wire.Key) { c.touched.add(key) }

// TouchLast is [Core.Touch] for a key that is to be tended only when no other that was touched is left.
func (c *Core) TouchLast(key wire.Key) { c.touchedLast.add(key) }

// TendAt has the rules tend a key at a time, in place of any that they asked for before. The zero time is never.
func (c *Core) TendAt(key wire.Key, at time.Time) {
	if at.IsZero() {
		c.byWall.stop(key)
	} else {
		c.byWall.set(key, at.UnixMicro())
	}
}

// TendAfter is [Core.TendAt] for a wait that no step of the wall clock changes. A wait of 0 is never. A key may have
// one of each.
func (c *Core) TendAfter(key wire.Key, wait time.Duration) {
	if wait == 0 {
		c.byElapsed.stop(key)
	} else {
		c.byElapsed.set(key, int64(c.now.Elapsed+wait))
	}
}

// nextToTend takes a key that was touched, or else one that is due.
func (c *Core) nextToTend() (wire.Key, bool) {
	if key, ok := c.touched.take(); ok {
		return key, true
	}
	if key, ok := c.touchedLast.take(); ok {
		return key, true
	}
	if key, ok := c.byWall.take(c.now.Wall.UnixMicro()); ok {
		return key, true
	}
	return c.byElapsed.take(int64(c.now.Elapsed))
}
