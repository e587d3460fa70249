package check

import (
	"cmp"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// maxPeriod is the longest stall that presence may take for listening.
const maxPeriod = 500 * time.Millisecond

// OutagesEndNobody checks P4: between a session's last answered beat and its
// abandonment lies its whole grace, not counting outages; and no session that
// fell silent is still live at the end.
func OutagesEndNobody(e *Evidence) error {
	heard := map[wire.SessionID]time.Duration{}
	for _, c := range e.Calls {
		if c.Endpoint == wire.Beat && c.OK() {
			heard[c.Session] = max(heard[c.Session], c.From)
		}
	}
	x := e.index()
	survived, outlasted := false, false
	for id, opened := range x.opened {
		ended, grace, start := x.ended[id], opened.Session.Grace.Duration(), e.since(opened.At)
		if ended == nil {
			return fmt.Errorf("session %s fell silent and never ended", id)
		}
		silence := Span{From: max(start, heard[id]), To: e.since(ended.At)}
		abandoned, listened := ended.Session.Reason == wire.ReasonAbandoned, silence.length()
		for _, fault := range e.Faults {
			if fault.outage() {
				listened -= max(0, silence.overlap(fault.Span)-maxPeriod)
				survived = survived || start < fault.From && fault.To < heard[id] && fault.length() > grace
				outlasted = outlasted || abandoned && silence.overlap(fault.Span) == fault.length()
			}
		}
		if abandoned && listened+slack < grace {
			return fmt.Errorf(
				"session %s, with a grace of %v, was abandoned after %v of silence, "+
					"of which the mesh can have listened to %v",
				id, grace, silence.length(), listened)
		}
	}
	return cmp.Or(need(survived, "a session that survived an outage longer than its grace"),
		need(outlasted, "a session that was silent through an outage and then abandoned"))
}

// OnlyTheSweeperSweeps checks P5: abandoned and expired endings are the sweeper's,
// made while its role was held, and a sweep under a superseded fence ends nobody.
func OnlyTheSweeperSweeps(e *Evidence) error {
	superseded := map[wire.Fence]time.Duration{}
	current, swept := wire.Fence(0), false
	for _, f := range e.Facts() {
		if f.Role != nil && f.Role.Service == wire.ServiceSweeper {
			superseded[current], current = e.since(f.At), f.Role.Fence
			if f.Type == wire.FactRoleReleased {
				current = 0
			}
		}
		if f.Type == wire.FactSessionEnded && fateOf(f.Session.Reason)&fateSwept != 0 {
			swept = true
			if f.By != wire.ServiceSweeper || current == 0 {
				return fmt.Errorf("fact %d ends session %s as %s without a sweeper", f.N, f.Session.ID,
					f.Session.Reason)
			}
		}
	}
	ended, probed := e.index().ended, false
	for _, c := range e.Calls {
		at, old := superseded[c.Fence]
		if c.Endpoint != wire.Sweep || !old || c.From < at {
			continue
		}
		if c.Answered() && c.Code != wire.CodeStaleFence {
			return fmt.Errorf("a sweep under fence %d, superseded at %v, was not refused as stale at %v",
				c.Fence, at, c.From)
		}
		f := ended[c.Session]
		if f != nil && f.Session.Reason == wire.ReasonAbandoned &&
			f.At.Sub(f.Session.StartedAt) < f.Session.Grace.Duration() {
			return fmt.Errorf("a sweep under superseded fence %d was applied to session %s", c.Fence, c.Session)
		}
		probed = probed || c.Answered() && f != nil && e.since(f.At) > c.To
	}
	return cmp.Or(need(swept, "a sweep"), need(probed, "a sweep of a live session under an old fence"))
}
