package silence

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// Reprieve is what a gap adds to a silence, once, so that agents can reconnect.
const Reprieve = 5 * time.Second

// Clock is the listening clock, in milliseconds. It is not safe for concurrent use.
type Clock struct {
	now    int64
	gaps   uint32
	tracks tracks
	// covered is the last serial that a digest has covered. Silence has started for all up to it.
	covered wire.Fence
	// lapsed counts the live sessions whose grace has run out.
	lapsed int
}

// Track is one live session on the clock. A pointer to one is good only until the clock next changes.
type Track struct {
	Session  *wire.Session
	heard    int64
	lastBeat int64
	gaps     uint32 // The clock's count when it was last heard.
	started  bool
	lapsed   bool
}

// LastBeat returns when it last beat, on presence's wall clock, or zero.
func (t *Track) LastBeat() time.Time {
	if t == nil || t.lastBeat == 0 {
		return time.Time{}
	}
	return time.UnixMilli(t.lastBeat).UTC()
}

// NewClock returns a clock with the sessions whose facts these are, and no evidence.
func NewClock(sessions iter.Seq[*ledger.Entry]) *Clock {
	var live []*wire.Session
	for e := range sessions {
		live = append(live, ledger.As[wire.Session](e))
	}
	slices.SortFunc(live, func(a, b *wire.Session) int { return cmp.Compare(a.Serial, b.Serial) })
	c := &Clock{}
	for _, session := range live {
		c.Set(session)
	}
	return c
}

// Forget drops all evidence, and keeps the sessions.
func (c *Clock) Forget() {
	c.covered, c.lapsed = 0, 0
	for i, t := range c.tracks.slots {
		c.tracks.slots[i] = Track{Session: t.Session}
	}
	clear(c.tracks.blocks)
}

// Set adds a live session, or updates it.
func (c *Clock) Set(session *wire.Session) {
	if t := c.Track(session.Serial); t != nil {
		t.Session = session
		return
	}
	c.tracks.add(Track{Session: session})
	c.covered = min(c.covered, session.Serial-1)
}

// Remove drops a session that has ended.
func (c *Clock) Remove(serial wire.Fence) {
	if at, live := c.tracks.find(serial); live {
		c.setLapsed(&c.tracks.slots[at], false)
		c.tracks.remove(at)
	}
}

// Track returns a live session's track, or nil.
func (c *Clock) Track(serial wire.Fence) *Track {
	if at, live := c.tracks.find(serial); live {
		return &c.tracks.slots[at]
	}
	return nil
}

// HasLapsed reports whether a live session's grace has run out. No later beat counts.
func (c *Clock) HasLapsed(serial wire.Fence) bool {
	if c.lapsed == 0 {
		return false
	}
	t := c.Track(serial)
	return t != nil && t.lapsed
}

// CountLapsed returns how many live sessions' grace has run out.
func (c *Clock) CountLapsed() int { return c.lapsed }

// Lapsed yields the live sessions whose grace has run out, oldest first.
func (c *Clock) Lapsed() iter.Seq[*Track] {
	return func(yield func(*Track) bool) {
		for number, b := range c.tracks.blocks {
			if b.noneLapsed {
				continue
			}
			slots := c.tracks.inBlock(number)
			for i := range slots {
				if slots[i].lapsed && !yield(&slots[i]) {
					return
				}
			}
		}
	}
}

// Apply counts a digest. Every session up to its Through must have been Set.
func (c *Clock) Apply(d *Digest) {
	if d.Summary != nil {
		for _, row := range d.Summary.Rows {
			c.restore(row)
		}
	}
	stamp := c.now + int64(d.Stamp)
	if d.Through > c.covered {
		c.start(d.Through, stamp)
	}
	wall := d.At.UnixMilli()
	for at, t := range c.tracks.each(d.Heard) {
		if t.started && !t.lapsed {
			reprieved := t.gaps != c.gaps
			t.heard, t.gaps, t.lastBeat = max(t.heard, stamp), c.gaps, wall
			if reprieved { // Using that up can bring its deadline nearer.
				c.schedule(at)
			}
		}
	}
	c.now += int64(d.Listened)
	if d.Gap {
		c.gaps++
	}
	for number, b := range c.tracks.blocks {
		if b.due <= c.now {
			c.lapseDue(number)
		}
	}
}

// start begins the silence of the sessions that no digest had covered.
func (c *Clock) start(through wire.Fence, stamp int64) {
	from, _ := c.tracks.seek(0, c.covered+1)
	to, _ := c.tracks.seek(from, through+1)
	for at := from; at < to; at++ {
		if t := &c.tracks.slots[at]; t.Session != nil && !t.started {
			t.started, t.heard, t.gaps = true, stamp, c.gaps
			c.schedule(at)
		}
	}
	c.covered = through
}

func (c *Clock) deadline(t *Track) int64 {
	deadline := t.heard + int64(t.Session.Grace)
	if t.gaps != c.gaps {
		deadline += Reprieve.Milliseconds()
	}
	return deadline
}

// schedule has a slot looked at no later than its deadline.
func (c *Clock) schedule(at int) {
	b := &c.tracks.blocks[at/blockSize]
	b.due = min(b.due, c.deadline(&c.tracks.slots[at]))
}

// lapseDue lapses those of a block's tracks that are due, and sums it up afresh.
func (c *Clock) lapseDue(number int) {
	b := block{due: math.MaxInt64, noneLapsed: true}
	slots := c.tracks.inBlock(number)
	for i := range slots {
		t := &slots[i]
		switch {
		case !t.started:
		case t.lapsed || c.deadline(t) <= c.now:
			c.setLapsed(t, true)
			b.noneLapsed = false
		default:
			b.due = min(b.due, c.deadline(t))
		}
	}
	c.tracks.blocks[number] = b
}

func (c *Clock) setLapsed(t *Track, lapsed bool) {
	if t.lapsed {
		c.lapsed--
	}
	t.lapsed = lapsed
	if t.lapsed {
		c.lapsed++
	}
}

func (c *Clock) restore(row Row) {
	at, live := c.tracks.find(wire.Fence(row[0]))
	if !live {
		return
	}
	t := &c.tracks.slots[at]
	t.started, t.heard, t.gaps, t.lastBeat = true, c.now-row[1], c.gaps, row[3]
	if row[2]&flagReprieved != 0 {
		t.gaps--
	}
	c.setLapsed(t, row[2]&flagLapsed != 0)
	c.tracks.blocks[at/blockSize] = block{}
}

// Serials returns the sessions that a summary started now must cover.
func (c *Clock) Serials() []wire.Fence { return slices.Clone(c.tracks.serials) }

// Rows returns the present silence of those sessions that are on the clock.
func (c *Clock) Rows(serials []wire.Fence) []Row {
	rows := make([]Row, 0, len(serials))
	for at, t := range c.tracks.each(serials) {
		if !t.started {
			continue
		}
		row := Row{int64(c.tracks.serials[at]), c.now - t.heard, 0, t.lastBeat}
		if t.gaps != c.gaps {
			row[2] |= flagReprieved
		}
		if t.lapsed {
			row[2] |= flagLapsed
		}
		rows = append(rows, row)
	}
	return rows
}
