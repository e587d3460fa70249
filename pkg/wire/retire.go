package wire

import "time"

// SessionRetire asks sessions to stop and sign out. It names either one session, or an agent for all of its own.
//
//schema:field sessions each.as=live_session
const SessionRetire Endpoint = "admin.session.retire"

// RetireRequest is sent to [SessionRetire], and answered with a [SessionsReply]
// of the sessions that were asked, which are still live. It names a session or an agent.
//
//schema:rule {"oneOf": [{"required": ["session"]}, {"required": ["agent"]}]}
type RetireRequest struct {
	Order
	// Session, if it has ended, stands for the live one at its seat.
	Session SessionID `json:"session,omitzero"`
	// Agent asks all of its sessions, and also bars a successor to any that have ended.
	Agent Agent `json:"agent,omitzero"`
}

// Check implements [Request].
func (r *RetireRequest) Check() error {
	switch err := r.Order.Check(); {
	case err != nil:
		return err
	case (r.Session == "") == (r.Agent == ""):
		return Errorf(CodeInvalid, "give either session or agent")
	case r.Agent != "":
		return r.Agent.Check()
	}
	return checkSessionID("session", &r.Session)
}

// Retirement is an operator's request to stop, sign out and not come back.
type Retirement struct {
	// Serial is the number of the first fact that recorded it. It concerns only sessions with a lower one.
	Serial Fence     `json:"serial"`
	At     time.Time `json:"at"`
	By     string    `json:"by,omitzero" schema:"max=MaxByBytes"`
	Note   string    `json:"note,omitzero" schema:"max=MaxNoteBytes"`
}

// RetiringSubject returns the subject on which a session is sent its [Retirement],
// at best effort. It is among its agent's own, so an agent confined to those can listen.
func (f Fleet) RetiringSubject(agent Agent, session SessionID) string {
	return Endpoint("agent.session.retiring."+session).Subject(f, agent)
}
