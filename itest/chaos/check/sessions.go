package check

import (
	"cmp"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// SessionsEndOnce checks P1: each session has one ending, in the frame that frees
// its leases, and no client was told of another reason than the ledger's.
func SessionsEndOnce(e *Evidence) error {
	live := map[wire.SessionID]bool{}
	held := map[wire.Fence]wire.SessionID{}
	reasons, freed := map[wire.Reason]bool{}, false
	for _, frame := range e.Frames {
		for _, f := range frame.Facts {
			switch f.Type {
			case wire.FactSessionOpened:
				if _, known := live[f.Session.ID]; known {
					return fmt.Errorf("fact %d opens session %s again", f.N, f.Session.ID)
				}
				live[f.Session.ID] = true
			case wire.FactSessionEnded:
				if !live[f.Session.ID] {
					return fmt.Errorf("fact %d ends session %s, which is not live", f.N, f.Session.ID)
				}
				if fateOf(f.Session.Reason)&^fateEnded != 0 {
					return fmt.Errorf("fact %d has the unknown reason %q", f.N, f.Session.Reason)
				}
				live[f.Session.ID], reasons[f.Session.Reason] = false, true
			case wire.FactLeaseGranted:
				held[f.Lease.Fence] = f.Lease.Session
			case wire.FactLeaseReleased:
				delete(held, f.Lease.Fence)
				freed = freed || !live[f.Lease.Session]
			}
		}
		for fence, id := range held {
			if !live[id] {
				return fmt.Errorf("lease %d outlives its session %s after frame %d", fence, id, frame.Seq)
			}
		}
	}
	ended := e.index().ended
	for _, c := range e.Calls {
		if f := ended[c.Session]; f != nil && c.Reason != "" && c.Reason != f.Session.Reason {
			return fmt.Errorf("session %s ended as %s, but %s was told %s", c.Session, f.Session.Reason,
				c.Endpoint, c.Reason)
		}
	}
	return cmp.Or(need(len(reasons) == 4, "endings for all four reasons"), need(freed, "an ending that freed a lease"))
}

// BeatsNeverExtend checks P2: a session expires its lifetime after its start
// however it beats, does nothing after that, and never works again once refused.
func BeatsNeverExtend(e *Evidence) error {
	x := e.index()
	for _, f := range e.Facts() {
		opened := x.opened[f.Actor]
		if opened == nil {
			continue
		}
		expired := !f.At.Before(opened.Session.ExpiresAt)
		switch {
		case f.Session != nil && !f.Session.ExpiresAt.Equal(opened.Session.ExpiresAt):
			return fmt.Errorf("fact %d moves the expiry of session %s", f.N, f.Actor)
		case f.Session != nil && f.Session.Reason == wire.ReasonExpired && !expired:
			return fmt.Errorf("fact %d expires session %s early", f.N, f.Actor)
		case expired && (f.Type == wire.FactLeaseGranted || f.Type == wire.FactRecordPut):
			return fmt.Errorf("fact %d is an act of session %s after its expiry", f.N, f.Actor)
		}
	}
	outlived := false
	for _, c := range e.Calls {
		if s := c.Reply.Session; c.Endpoint == wire.SessionOpen && c.OK() && c.Lifetime != 0 &&
			s.ExpiresAt.Sub(s.StartedAt) != c.Lifetime {
			return fmt.Errorf("session %s asked for a lifetime of %v and got %v", s.ID, c.Lifetime,
				s.ExpiresAt.Sub(s.StartedAt))
		}
		if f := x.ended[c.Session]; f != nil && c.Endpoint == wire.Beat && c.OK() {
			if c.From > e.since(f.Session.ExpiresAt)+slack {
				return fmt.Errorf("a beat of session %s sent at %v, after its expiry, was answered live",
					c.Session, c.From)
			}
			outlived = outlived || f.Session.Reason == wire.ReasonExpired
		}
	}
	return cmp.Or(nothingRevives(e), need(outlived, "a session that beat and still expired"))
}

// nothingRevives holds a beat only to an earlier beat's refusal: presence may
// answer one before it has read of a close or a kill.
func nothingRevives(e *Evidence) error {
	type asker struct {
		agent   wire.Agent
		session wire.SessionID
		beats   bool
	}
	refused := map[asker]time.Duration{}
	for _, c := range e.Calls {
		for _, who := range []asker{{c.Agent, c.Session, false}, {c.Agent, c.Session, c.Endpoint == wire.Beat}} {
			if c.Code == wire.CodeNotLive && c.Session != "" {
				refused[who] = min(cmp.Or(refused[who], c.To), c.To)
			}
		}
	}
	tried := false
	for _, c := range e.Calls {
		at, was := refused[asker{c.Agent, c.Session, c.Endpoint == wire.Beat}]
		if !was || c.From <= at || !acts(c) && c.Endpoint != wire.Beat {
			continue
		}
		tried = true
		if c.OK() {
			return fmt.Errorf("session %s was revived: not live at %v, yet its %s succeeded at %v", c.Session, at,
				c.Endpoint, c.From)
		}
	}
	return need(tried, "an attempt to use a session that had been refused")
}

// acts reports whether the call is one that the writer allows only to a live session.
func acts(c Call) bool {
	return c.Endpoint == wire.SessionClose || c.Endpoint == wire.LeaseAcquire || c.Endpoint == wire.LeaseRelease ||
		c.Endpoint == wire.RecordPut || c.Endpoint == wire.RecordRemove
}

// GraceIsFixedAtOpen checks P3: grace is the interval times the missed beats in
// force at the opening, and a session that never beats gets all of it, and then ends.
func GraceIsFixedAtOpen(e *Evidence) error {
	beat := map[wire.SessionID]bool{}
	for _, c := range e.Calls {
		beat[c.Session] = beat[c.Session] || c.Endpoint == wire.Beat
	}
	graces := map[wire.SessionID]wire.Millis{}
	missed, spanned, mute := 0, false, false
	for _, f := range e.Facts() {
		if f.Settings != nil {
			missed = f.Settings.MissedBeats
		}
		s := f.Session
		if s == nil {
			continue
		}
		derived := s.Interval * wire.Millis(missed)
		if f.Type == wire.FactSessionOpened {
			graces[s.ID] = derived
		}
		if s.Grace != graces[s.ID] {
			return fmt.Errorf("fact %d gives session %s a grace of %d ms, not %d", f.N, s.ID, s.Grace, graces[s.ID])
		}
		spanned = spanned || s.Grace != derived
		if s.Reason == wire.ReasonAbandoned && !beat[s.ID] {
			mute = true
			if f.At.Sub(s.StartedAt)+slack < s.Grace.Duration() {
				return fmt.Errorf("session %s was abandoned %v after its start, within its grace", s.ID,
					f.At.Sub(s.StartedAt))
			}
		}
	}
	return cmp.Or(need(spanned, "a session that lived through a change of missed_beats"),
		need(mute, "an abandoned session that never beat"))
}
