package rig

import (
	"errors"
	"fmt"
	"testing"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// Session opens a session at the fleet's settings.
func (f *Fleet) Session(agent wire.Agent) *muster.Session {
	f.T.Helper()
	return Open(f.T, f.Client, muster.SessionConfig{Agent: agent})
}

// Open opens a session through any client.
func Open(t testing.TB, client *muster.Client, config muster.SessionConfig) *muster.Session {
	t.Helper()
	return Must(client.Open(Context(t), config))(t)
}

// KillSession ends a session by an operator's order.
func (f *Fleet) KillSession(id wire.SessionID) {
	f.T.Helper()
	Must(f.Kill(Context(f.T), wire.KillRequest{Session: id}))(f.T)
}

// SessionsOf returns an agent's sessions, newest first, and none for an agent that is not known.
func (f *Fleet) SessionsOf(agent wire.Agent) []wire.Session {
	f.T.Helper()
	history, err := f.History(Context(f.T), wire.HistoryRequest{Agent: agent})
	if !errors.Is(err, muster.ErrNotFound) {
		Check(f.T, err)
	}
	return history.Sessions
}

// AwaitSession returns an agent's newest session, once it is as wanted.
func (f *Fleet) AwaitSession(agent wire.Agent, what string, wanted func(wire.Session) bool) wire.Session {
	f.T.Helper()
	var sessions []wire.Session
	Eventually(f.T, fmt.Sprintf("%s is %s", agent, what), func() error {
		sessions = f.SessionsOf(agent)
		if len(sessions) == 0 || !wanted(sessions[0]) {
			return fmt.Errorf("its sessions are %+v", sessions)
		}
		return nil
	})
	return sessions[0]
}

// AwaitStatus returns an agent's newest session, once it is live with that status.
func (f *Fleet) AwaitStatus(agent wire.Agent, status wire.Status) wire.Session {
	f.T.Helper()
	return f.AwaitSession(agent, string(status), func(s wire.Session) bool { return s.Live() && s.Status == status })
}

// AwaitEnding returns an agent's newest session, once it has ended for that reason.
func (f *Fleet) AwaitEnding(agent wire.Agent, reason wire.Reason) wire.Session {
	f.T.Helper()
	return f.AwaitSession(agent, string(reason), func(s wire.Session) bool { return s.Reason == reason })
}
