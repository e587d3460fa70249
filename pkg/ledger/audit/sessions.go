package audit

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// judge checks a fact against what was known before it.
func (c *Checker) judge(e *ledger.Entry) {
	if e.Role != "" && e.Key.Kind() != wire.KindRole && c.absent(wire.KindRole.Key(string(e.Role))) {
		c.fail(OnlySweeper, "%s was committed by role %q, which nobody held", e.Type, e.Role)
	}
	if kind := ledger.KindOf(e.Key); kind != nil && kind.Owner != wire.ServiceLeases && e.Role != kind.Owner {
		c.fail(OnlySweeper, "%s was not committed by role %q, which owns %q", e.Type, kind.Owner, e.Key)
	}
	switch e.Key.Kind() {
	case wire.KindSession:
		c.session(e, ledger.As[wire.Session](e))
	case wire.KindAlarm:
		c.alarm(e, ledger.As[wire.Alarm](e))
	case wire.KindLease:
		c.lease(e, ledger.As[wire.Lease](e))
	case wire.KindClaim:
		c.claim(e, ledger.As[wire.Claim](e))
	case wire.KindRecord:
		c.record(e, ledger.As[wire.Record](e))
	case ledger.KindFloor:
		c.floor(e, ledger.As[ledger.Floor](e))
	case wire.KindItem:
		c.item(e, ledger.As[wire.Item](e))
	case wire.KindEffect:
		c.effect(e, ledger.As[wire.Effect](e))
	case wire.KindHandoff:
		if handoff := ledger.As[wire.Handoff](e); !e.Removed {
			c.attempts(e, handoff.Item)
		}
	case wire.KindRole:
		if role := ledger.As[wire.Role](e); !e.Removed && role.Fence != e.N {
			c.fail(OneHolder, "role %q was granted fence %d, which is not the number of its fact",
				role.Service, role.Fence)
		}
	case wire.KindEdge: // The mesh adds spawn edges by itself, and removes all kinds.
		if edge := ledger.As[wire.Edge](e); !e.Removed && edge.Kind == wire.EdgeKindPrompt {
			c.acts(e, edge.From)
		}
	default:
	}
}

func (c *Checker) session(e *ledger.Entry, s *wire.Session) {
	before := ledger.As[wire.Session](c.live[e.Key])
	switch {
	case e.Type == wire.FactSessionOpened:
		c.opening(e, s)
	case c.absent(e.Key) && e.Removed:
		c.fail(OneEnding, "session %s ends, but was not live", s.ID)
	case c.absent(e.Key):
		c.fail(FixedExpiry, "session %s is revived by %s", s.ID, e.Type)
	case before != nil:
		if s.Grace != before.Grace || s.Interval != before.Interval {
			c.fail(FixedGrace, "the grace or interval of session %s changed", s.ID)
		}
		if !s.StartedAt.Equal(before.StartedAt) || !s.ExpiresAt.Equal(before.ExpiresAt) {
			c.fail(FixedExpiry, "the start or expiry of session %s changed", s.ID)
		}
		if s.Agent != before.Agent || s.AgentID != before.AgentID {
			c.fail(LiveActor, "session %s passed from agent %q to %q", s.ID, before.Agent, s.Agent)
		}
	}
	if e.Removed == s.Live() || e.Removed != (e.Type == wire.FactSessionEnded) {
		c.fail(OneEnding, "session %s has reason %q in a fact of type %s with removed=%v", s.ID, s.Reason,
			e.Type, e.Removed)
	} else if e.Removed {
		c.ending(e, s)
	}
}

func (c *Checker) opening(e *ledger.Entry, s *wire.Session) {
	if c.live[e.Key] != nil || c.removed(e.Key) {
		c.fail(FixedExpiry, "session %s is opened a second time", s.ID)
	}
	if settings := c.settings(); settings != nil && s.Grace != s.Interval*wire.Millis(settings.MissedBeats) {
		c.fail(FixedGrace, "session %s has a grace of %s, which is not %d times %s",
			s.ID, units.Duration(s.Grace.Duration()),
			settings.MissedBeats, units.Duration(s.Interval.Duration()))
	}
	key := wire.KindAgent.Key(string(s.Agent))
	if identity := ledger.As[wire.Identity](c.live[key]); c.absent(key) ||
		identity != nil && (identity.ID != s.AgentID || identity.Frozen != nil) {
		c.fail(LiveActor, "session %s is opened for agent %q, which is frozen or has no such identity", s.ID, s.Agent)
	}
}

func (c *Checker) ending(e *ledger.Entry, s *wire.Session) {
	c.report.Endings++
	c.ended[s.ID] = e
	switch s.Reason {
	case wire.ReasonAbandoned, wire.ReasonExpired:
		if e.Role != wire.ServiceSweeper {
			c.fail(OnlySweeper, "session %s ends as %s, but not by the sweeper", s.ID, s.Reason)
		}
		if s.Reason == wire.ReasonExpired && e.At.Before(s.ExpiresAt) {
			c.fail(FixedExpiry, "session %s expires %s early", s.ID, units.Duration(s.ExpiresAt.Sub(e.At)))
		}
	case wire.ReasonSignedOut, wire.ReasonKilled:
	default:
		c.fail(OneEnding, "session %s ends for the unknown reason %q", s.ID, s.Reason)
	}
}

// closeEndings checks what must share a frame with an ending.
func (c *Checker) closeEndings() {
	for id, e := range c.ended {
		if held := c.leasesOf[id]; held > 0 {
			c.report.Add(OneEnding, e.N, "session %s ends, but its frame leaves %d of its leases held", id, held)
		}
		if ledger.As[wire.Session](e).Reason == wire.ReasonAbandoned && !c.alarmed[id] {
			c.report.Add(OneAlarm, e.N,
				"session %s is abandoned, but its frame neither raises nor suppresses an alarm", id)
		}
	}
	clear(c.ended)
	clear(c.alarmed)
}

func (c *Checker) alarm(e *ledger.Entry, alarm *wire.Alarm) {
	if e.Removed {
		return
	}
	if e.Type != wire.FactAlarmSummarized {
		c.report.Alarms++
		c.alarmed[e.Session] = true
	}
	last, settings := ledger.As[wire.Alarm](c.live[e.Key]), c.settings()
	if settings == nil || last == nil && !c.absent(e.Key) {
		return
	}
	within := last != nil && e.At.Sub(last.At) < settings.AlarmDedupe.Duration()
	switch {
	case e.Type == wire.FactAlarmRaised && within:
		c.fail(OneAlarm, "alarm %s of agent %q is raised again after only %s", alarm.Kind, alarm.Agent,
			units.Duration(e.At.Sub(last.At)))
	case e.Type == wire.FactAlarmSummarized && (within || last == nil || last.Since == 0):
		c.fail(OneAlarm, "alarm %s of agent %q is summarized, but no window that held one back has ended",
			alarm.Kind, alarm.Agent)
	case e.Type == wire.FactAlarmSuppressed && !within:
		c.fail(OneAlarm, "alarm %s of agent %q is suppressed outside any window", alarm.Kind, alarm.Agent)
	}
}

// acts checks a fact that only a live session may cause.
func (c *Checker) acts(e *ledger.Entry, id wire.SessionID) {
	s := ledger.As[wire.Session](c.live[sessionKey(id)])
	switch {
	case e.Agent == "" || e.AgentID == "" || id == "" || e.Session != id:
		c.fail(LiveActor, "%s of %q does not name its agent and session", e.Type, e.Key)
	case c.absent(sessionKey(id)) || s != nil && !e.At.Before(s.ExpiresAt):
		c.fail(LiveActor, "%s of %q is by session %s, which was not live", e.Type, e.Key, id)
	case s != nil && (s.Agent != e.Agent || s.AgentID != e.AgentID):
		c.fail(LiveActor, "%s of %q is by agent %q in a session of %q", e.Type, e.Key, e.Agent, s.Agent)
	}
}
