package silence

import (
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/pkg/role/agenda"
	"github.com/muster/muster/pkg/wire"
)

// Reprieve is what a gap adds to a silence, once, so that agents can reconnect.
const Reprieve = 5 * time.Second

// Clock is the listening clock, in milliseconds. It is not safe for concurrent use.
type Clock struct {
	now     int64
	gaps    uint32
	tracks  map[wire.Fence]*Track
	waiting map[wire.Fence]*Track // Opened, but covered by no digest yet.
	lapsed  map[wire.Fence]*Track
	// due has each track no later than its deadline. A beat does not move it.
	due agenda.Agenda[wire.Fence]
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

// NewClock returns a clock with no sessions.
func NewClock() *Clock {
	c := &Clock{tracks: map[wire.Fence]*Track{}}
	c.Forget()
	return c
}

// Forget drops all evidence, and keeps the sessions.
func (c *Clock) Forget() {
	c.waiting, c.lapsed, c.due = maps.Clone(c.tracks), map[wire.Fence]*Track{}, agenda.New[wire.Fence]()
	for _, t := range c.tracks {
		*t = Track{Session: t.Session}
	}
}

// Set adds a live session, or updates it.
func (c *Clock) Set(session *wire.Session) *Track {
	t := c.tracks[session.Serial]
	if t == nil {
		t = &Track{}
		c.tracks[session.Serial], c.waiting[session.Serial] = t, t
	}
	t.Session = session
	return t
}

// Remove drops a session that has ended.
func (c *Clock) Remove(serial wire.Fence) {
	if t := c.tracks[serial]; t != nil {
		c.due.Remove(t.due, serial)
		delete(c.tracks, serial)
		delete(c.waiting, serial)
		delete(c.lapsed, serial)
	}
}

// Track returns a live session's track, or nil.
func (c *Clock) Track(serial wire.Fence) *Track { return c.tracks[serial] }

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
	if waiting := c.waiting; len(waiting) > 0 {
		c.waiting = map[wire.Fence]*Track{} // A map that was once large stays slow to walk.
		for serial, t := range waiting {
			if serial > d.Through {
				c.waiting[serial] = t
				continue
			}
			t.started, t.heard, t.gaps = true, stamp, c.gaps
			c.schedule(t)
		}
	}
	at := d.At.UnixMilli()
	for _, serial := range d.Heard {
		if t := c.tracks[serial]; t != nil && t.started && !t.lapsed {
			t.heard, t.gaps, t.lastBeat = max(t.heard, stamp), c.gaps, at
			if c.deadline(t) < t.due { // It has used up a reprieve.
				c.schedule(t)
			}
		}
	}
	if c.now += int64(d.Listened); d.Gap {
		c.gaps++
	}
	for _, serial := range c.due.Due(c.now, math.MaxInt) {
		t := c.tracks[serial]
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
	t := c.tracks[serial]
	if t == nil {
		return
	}
	delete(c.waiting, serial)
	delete(c.lapsed, serial)
	t.started, t.heard, t.lastBeat = true, c.now-row[1], row[3]
	if t.gaps, t.lapsed = c.gaps, row[2]&flagLapsed != 0; row[2]&flagReprieved != 0 {
		t.gaps--
	}
	c.schedule(t)
}

// Serials returns the sessions that a summary started now must cover.
func (c *Clock) Serials() []wire.Fence { return slices.Collect(maps.Keys(c.tracks)) }

// Rows returns the present silence of those sessions that are on the clock.
func (c *Clock) Rows(serials []wire.Fence) []Row {
	rows := make([]Row, 0, len(serials))
	for _, serial := range serials {
		t := c.tracks[serial]
		if t == nil || !t.started {
			continue
		}
		row := Row{int64(serial), c.now - t.heard, 0, t.lastBeat}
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
