package silence

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/silence/deadline"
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
	lapsed  map[wire.Fence]*Track
	// due has each track no later than its deadline. A beat does not move it.
	due deadline.Queue[wire.Fence]
}

// Track is one live session on the clock.
type Track struct {
	Session  *wire.Session
	heard    int64
	due      int64
	lastBeat int64
	gaps     uint32 // The clock's count when it was last heard.
	started  bool
	lapsed   bool
}

// Lapsed reports whether its grace has run out. No later beat counts.
func (t *Track) Lapsed() bool { return t.lapsed }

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
	c.Forget()
	for _, session := range live {
		c.Set(session)
	}
	return c
}

// Forget drops all evidence, and keeps the sessions.
func (c *Clock) Forget() {
	c.covered, c.lapsed, c.due = 0, map[wire.Fence]*Track{}, deadline.New[wire.Fence]()
	for _, t := range c.tracks.all() {
		*t = Track{Session: t.Session}
	}
}

// Set adds a live session, or updates it.
func (c *Clock) Set(session *wire.Session) *Track {
	t := c.tracks.get(session.Serial)
	if t == nil {
		t = &Track{}
		c.tracks.add(session.Serial, t)
		c.covered = min(c.covered, session.Serial-1)
	}
	t.Session = session
	return t
}

// Remove drops a session that has ended.
func (c *Clock) Remove(serial wire.Fence) {
	if t := c.tracks.get(serial); t != nil {
		c.due.Remove(t.due, serial)
		c.tracks.remove(serial)
		delete(c.lapsed, serial)
	}
}

// Track returns a live session's track, or nil.
func (c *Clock) Track(serial wire.Fence) *Track { return c.tracks.get(serial) }

// Lapsed yields the live sessions whose grace has run out.
func (c *Clock) Lapsed() iter.Seq[*Track] { return maps.Values(c.lapsed) }

// Apply counts a digest. Every session up to its Through must have been Set.
func (c *Clock) Apply(d *Digest) {
	if d.Summary != nil {
		for _, row := range d.Summary.Rows {
			c.restore(row)
		}
	}
	stamp := c.now + int64(d.Stamp)
	if d.Through > c.covered {
		from, _ := c.tracks.seek(0, c.covered+1)
		to, _ := c.tracks.seek(from, d.Through+1)
		for _, t := range c.tracks.slots[from:to] {
			if t != nil && !t.started {
				t.started, t.heard, t.gaps = true, stamp, c.gaps
				c.schedule(t)
			}
		}
		c.covered = d.Through
	}
	at := d.At.UnixMilli()
	for t := range c.tracks.each(d.Heard) {
		if t.started && !t.lapsed {
			reprieved := t.gaps != c.gaps
			t.heard, t.gaps, t.lastBeat = max(t.heard, stamp), c.gaps, at
			if reprieved && c.deadline(t) < t.due {
				c.schedule(t)
			}
		}
	}
	c.now += int64(d.Listened)
	if d.Gap {
		c.gaps++
	}
	for _, serial := range c.due.Due(c.now, math.MaxInt) {
		t := c.tracks.get(serial)
		t.lapsed = c.deadline(t) <= c.now
		c.schedule(t)
	}
}

func (c *Clock) deadline(t *Track) int64 {
	deadline := t.heard + int64(t.Session.Grace)
	if t.gaps != c.gaps {
		deadline += Reprieve.Milliseconds()
	}
	return deadline
}

func (c *Clock) schedule(t *Track) {
	serial := t.Session.Serial
	c.due.Remove(t.due, serial)
	if t.lapsed {
		c.lapsed[serial] = t
		return
	}
	t.due = c.deadline(t)
	c.due.Add(t.due, serial)
}

func (c *Clock) restore(row Row) {
	serial := wire.Fence(row[0])
	t := c.tracks.get(serial)
	if t == nil {
		return
	}
	delete(c.lapsed, serial)
	t.started, t.heard, t.lastBeat = true, c.now-row[1], row[3]
	t.gaps, t.lapsed = c.gaps, row[2]&flagLapsed != 0
	if row[2]&flagReprieved != 0 {
		t.gaps--
	}
	c.schedule(t)
}

// Serials returns the sessions that a summary started now must cover.
func (c *Clock) Serials() []wire.Fence { return slices.Clone(c.tracks.serials) }

// Rows returns the present silence of those sessions that are on the clock.
func (c *Clock) Rows(serials []wire.Fence) []Row {
	rows := make([]Row, 0, len(serials))
	for t := range c.tracks.each(serials) {
		if !t.started {
			continue
		}
		row := Row{int64(t.Session.Serial), c.now - t.heard, 0, t.lastBeat}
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
