package wire

import "cmp"

// The orders that an agent may give in a session. Those about an item need it to be one that the agent added, or
// beneath the one that the session is working on. None steps round what somebody else has set. A refusal for want of
// authority is a [CodeConflict] that is marked as denied.
const (
	// AgentWorkCancel is [WorkCancel] as an agent.
	AgentWorkCancel Endpoint = "agent.work.cancel"
	// AgentWorkRetry is [WorkRetry] as an agent.
	AgentWorkRetry Endpoint = "agent.work.retry"
	// AgentWorkEdit is [WorkEdit] as an agent.
	AgentWorkEdit Endpoint = "agent.work.edit"
	// AgentWorkSkip is [WorkSkip] as an agent.
	AgentWorkSkip Endpoint = "agent.work.skip"
	// AgentWorkPause is [WorkPause] as an agent, which may pause no queue.
	AgentWorkPause Endpoint = "agent.work.pause"
	// AgentWorkResume is [WorkResume] as an agent, which may resume no queue.
	AgentWorkResume Endpoint = "agent.work.resume"
	// AgentSessionKill is [SessionKill] as an agent, for a descendant of its session.
	AgentSessionKill Endpoint = "agent.session.kill"
	// AgentSessionRetire is [SessionRetire] as an agent, for a descendant of its session.
	//
	//schema:field sessions each.as=live_session
	AgentSessionRetire Endpoint = "agent.session.retire"
)

// InSession is the part that makes an order an agent's.
type InSession struct {
	// Session is the one that gives the order.
	Session SessionID `json:"session"`
}

// Actor returns the session that gives the order.
func (s *InSession) Actor() SessionID { return s.Session }

func (s *InSession) check() error { return checkSessionID("session", &s.Session) }

// AgentItemOrder is sent to [AgentWorkCancel], [AgentWorkRetry] and [AgentWorkSkip], and answered with an [ItemReply].
type AgentItemOrder struct {
	InSession
	ItemOrder
}

// Check implements [Request].
func (r *AgentItemOrder) Check() error { return cmp.Or(r.check(), r.ItemOrder.Check()) }

// AgentEditRequest is sent to [AgentWorkEdit], and answered with an [ItemReply].
type AgentEditRequest struct {
	InSession
	EditRequest
}

// Check implements [Request].
func (r *AgentEditRequest) Check() error { return cmp.Or(r.check(), r.EditRequest.Check()) }

// AgentPauseRequest is sent to [AgentWorkPause] and [AgentWorkResume], and answered with a [PauseReply].
type AgentPauseRequest struct {
	InSession
	PauseRequest
}

// Check implements [Request].
func (r *AgentPauseRequest) Check() error { return cmp.Or(r.check(), r.PauseRequest.Check()) }

// DescendantOrder is sent to [AgentSessionRetire], and answered with a [SessionsReply].
type DescendantOrder struct {
	InSession
	Order
	// Target descends from the session, or from an earlier one at its seat.
	Target SessionID `json:"target"`
}

// Check implements [Request].
func (r *DescendantOrder) Check() error {
	return cmp.Or(r.check(), r.Order.Check(), checkSessionID("target", &r.Target))
}

// AgentKillRequest is sent to [AgentSessionKill], and answered with a [SessionsReply].
type AgentKillRequest struct {
	DescendantOrder
	// Tree also kills every descendant of the target and refuses new ones.
	Tree bool `json:"tree,omitzero"`
}
