package check

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// SessionsAreLinearizable checks each agent's opens, closes, kills and freezes, and
// all that was said about whether its sessions were live, against one order of events.
func SessionsAreLinearizable(e *Evidence) error {
	// Any other call in doubt neither changes a session nor says anything certain of it.
	decisive := []wire.Endpoint{wire.SessionClose, wire.SessionKill, wire.AgentFreeze, wire.AgentUnfreeze}
	parts, opens := map[wire.Agent][]Call{}, false
	for _, c := range slices.Concat(e.Calls, e.unheardOpens()) {
		switch {
		case c.Endpoint == wire.SessionOpen && c.InDoubt: // If it was applied, it is among the unheard.
		case c.InDoubt && !slices.Contains(decisive, c.Endpoint):
		case c.Endpoint == wire.Beat && c.OK(): // Presence may not have read of an ending yet.
		case c.Endpoint == wire.BudgetSet, c.Endpoint == wire.AdminChannelJoin: // They name an agent, and no session.
		case outwaited(c): // Such an answer waits for no barrier.
		case c.Endpoint == wire.QuerySession && (!c.OK() || c.Reply.Stale):
		case c.Agent != "" && (c.Answered() || c.InDoubt):
			parts[c.Agent], opens = append(parts[c.Agent], c), opens || c.Endpoint == wire.SessionOpen
		}
	}
	for agent, calls := range parts {
		parts[agent] = append(calls, forgettings(calls)...)
	}
	return cmp.Or(linearizable[agentState](e, parts), need(opens, "a session"))
}

// forgetting stands in a history after the last call that names a session.
const forgetting wire.Endpoint = "forgetting"

// forgettings drops each session from the state once nothing more is said of
// it. Otherwise every close in doubt would double the states for good.
func forgettings(calls []Call) (forgotten []Call) {
	last := map[wire.SessionID]time.Duration{}
	for _, c := range calls {
		last[c.Session] = max(last[c.Session], c.To)
		for _, s := range c.Reply.Sessions {
			last[s.ID] = max(last[s.ID], c.To)
		}
		if s := c.Reply.Session; s != nil {
			last[s.ID] = max(last[s.ID], c.To)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(last)) {
		forgotten = append(forgotten, Call{Span: Span{last[id] + 1, last[id] + 2}, Endpoint: forgetting, Session: id})
	}
	return forgotten
}

// outwaited reports whether the call waited for an item, a message or a post, and got none.
func outwaited(c Call) bool {
	idle := c.Endpoint == wire.WorkTake && c.Reply.Attempt == nil
	unwritten := c.Endpoint == wire.InboxReceive && c.Reply.Message == nil
	allRead := c.Endpoint == wire.ChannelUnread && len(c.Reply.Posts)+len(c.Reply.Lost) == 0
	return c.OK() && c.Wait > 0 && (idle || unwritten || allRead)
}

// unheardOpens returns the opens that were left in doubt but applied, as if they
// had been answered. An operator may learn of such a session from a view, and kill it.
func (e *Evidence) unheardOpens() (opens []Call) {
	heard, unanswered := map[wire.SessionID]bool{}, map[wire.Agent]int{}
	for _, c := range e.Calls {
		if c.Endpoint == wire.SessionOpen && c.OK() {
			heard[c.Reply.Session.ID] = true
		} else if c.Endpoint == wire.SessionOpen && c.InDoubt {
			unanswered[c.Agent]++
		}
	}
	for _, f := range e.Facts() {
		if f.Type == wire.FactSessionOpened && !heard[f.Session.ID] {
			at := e.since(f.At)
			open := Call{
				Span: Span{at - slack, at + slack}, Endpoint: wire.SessionOpen, Agent: f.Agent,
				Reply: Reply{Session: f.Session},
			}
			unanswered[f.Agent]--
			if unanswered[f.Agent] < 0 {
				open.Code = wire.CodeConflict // No call can have made it, and no state allows this.
			}
			opens = append(opens, open)
		}
	}
	return opens
}

// fate is the set of things that may have become of a session. A sweep is no
// client's call, so a session that was live may have been swept at any time since.
type fate uint8

const (
	fateLive fate = 1 << iota
	fateSignedOut
	fateKilled
	fateAbandoned
	fateExpired

	fateSwept = fateAbandoned | fateExpired
	fateEnded = fateSignedOut | fateKilled | fateSwept
)

func fateOf(reason wire.Reason) fate {
	switch reason {
	case wire.ReasonSignedOut:
		return fateSignedOut
	case wire.ReasonKilled:
		return fateKilled
	case wire.ReasonAbandoned:
		return fateAbandoned
	case wire.ReasonExpired:
		return fateExpired
	}
	return fateLive
}

type agentState struct {
	frozen   bool
	sessions map[wire.SessionID]fate
}

func (s agentState) equal(other agentState) bool {
	return s.frozen == other.frozen && maps.Equal(s.sessions, other.sessions)
}

func (s agentState) with(id wire.SessionID, f fate) agentState {
	if s.sessions[id] == f {
		return s
	}
	sessions := map[wire.SessionID]fate{}
	maps.Copy(sessions, s.sessions)
	sessions[id] = f
	return agentState{s.frozen, sessions}
}

func (s agentState) after(c Call) (agentState, bool) {
	was, own := s.sessions[c.Session]
	switch {
	case c.Endpoint == forgetting:
		sessions := maps.Clone(s.sessions)
		delete(sessions, c.Session)
		return agentState{s.frozen, sessions}, true
	case c.Endpoint == wire.SessionOpen && c.OK():
		return s.with(c.Reply.Session.ID, fateLive|fateSwept), !s.frozen
	case c.Endpoint == wire.SessionOpen:
		return s, s.frozen && c.Code == wire.CodeFrozen
	case c.Endpoint == wire.AgentFreeze:
		return s.freeze(c)
	case c.Endpoint == wire.AgentUnfreeze:
		return agentState{false, s.sessions}, c.OK()
	case !own:
		return s, c.Code == wire.CodeNotLive
	case c.Code == wire.CodeNotLive && c.Reason == "":
		return s.with(c.Session, was&fateEnded), true
	case c.Code == wire.CodeNotLive:
		return s.with(c.Session, fateOf(c.Reason)), was&fateOf(c.Reason) != 0
	case c.Endpoint == wire.QuerySession && !c.Reply.Session.Live():
		return s.with(c.Session, fateOf(c.Reply.Session.Reason)), was&fateOf(c.Reply.Session.Reason) != 0
	case c.Endpoint == wire.QuerySession: // It may be past its expiry, and not yet swept.
		return s, was&(fateLive|fateExpired) != 0
	case c.Endpoint == wire.SessionClose && c.OK():
		return s.with(c.Session, fateSignedOut), was&fateLive != 0
	case c.Endpoint == wire.SessionKill && c.OK():
		return s.with(c.Session, fateKilled), was&fateLive != 0
	}
	return s, was&fateLive != 0 // Any other answer is given only to a live session.
}

// freeze kills the sessions that the reply lists. The rest must have been swept already.
func (s agentState) freeze(c Call) (agentState, bool) {
	next := agentState{true, s.sessions}
	for id, was := range s.sessions {
		listed := slices.ContainsFunc(c.Reply.Sessions, func(ended wire.Session) bool { return ended.ID == id })
		switch {
		case was&fateLive == 0 && listed:
			return s, false
		case was&fateLive == 0:
		case listed:
			next = next.with(id, fateKilled)
		case c.InDoubt:
			next = next.with(id, fateKilled|fateSwept)
		default:
			next = next.with(id, fateSwept)
		}
	}
	return next, c.OK()
}
