package render

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// History shows an agent's sessions and how each ended.
func (s *Screen) History(history wire.History, agent wire.Agent) {
	s.warnIfStale(history.Stale)
	if s.isEmpty(len(history.Sessions)) {
		s.Line("The ledger keeps no session of agent %s. See who is live with: muster ls", agent)
		return
	}
	rows := []row{{"SESSION", "STARTED", "LASTED", "OUTCOME", "DETAIL"}}
	for _, session := range history.Sessions {
		lasted := cmp.Or(session.EndedAt, s.now).Sub(session.StartedAt)
		rows = append(rows, row{
			session.ID.Short(), s.stamp(session.StartedAt), roughly(lasted), cmp.Or(string(session.Reason), "live"),
			titled(s.ending(session), session.Title),
		})
	}
	s.table(rows)
	if history.NextPage != "" {
		s.Line("Raise --limit to see older sessions.")
	}
}

// ending returns what is known of how a session ended, beyond its reason.
func (s *Screen) ending(session wire.Session) string {
	var how string
	switch {
	case session.Live():
		note := clip(s.Localize(session.Note), textWidth) // A bridge and a resting worker put a time there.
		return join(": ", string(session.Status)+when(session.Stalled, ",stalled"), note)
	case session.ExitCode != nil:
		how = fmt.Sprintf("exit %d", *session.ExitCode)
	case session.Reason == wire.ReasonAbandoned && !session.LastBeatAt.IsZero():
		how = "last beat " + s.stamp(session.LastBeatAt)
	}
	return join(": ", join(" ", how, prefixed("by ", session.EndedBy)), clip(session.EndNote, textWidth))
}

// Killed lists the sessions that an order ended.
func (s *Screen) Killed(reply wire.SessionsReply) {
	if len(reply.Sessions)+reply.Omitted == 0 {
		s.Line("No session was live.")
	}
	for _, session := range reply.Sessions {
		s.Line("Killed session %s of %s.", session.ID.Short(), session.Agent)
	}
	if reply.Omitted > 0 {
		s.Line("Killed %s.", count(reply.Omitted, "other session"))
	}
}
