package wire

import "time"

// Status is what a session says that it is doing.
//
//schema:is enum
type Status string

// The statuses.
const (
	StatusStarting Status = "starting"
	StatusIdle     Status = "idle"
	StatusWorking  Status = "working"
	StatusBlocked  Status = "blocked"
	StatusDone     Status = "done"
)

// Check refuses a status that is not one of the five.
func (s Status) Check() error {
	switch s {
	case StatusStarting, StatusIdle, StatusWorking, StatusBlocked, StatusDone:
		return nil
	}
	return Errorf(CodeInvalid, "status must be starting, idle, working, blocked or done, not %s", quote(string(s)))
}

// Reason is why a session ended.
//
//schema:is enum
type Reason string

// The reasons.
const (
	ReasonSignedOut Reason = "signed_out" // It closed itself.
	ReasonAbandoned Reason = "abandoned"  // It was silent for its grace.
	ReasonExpired   Reason = "expired"    // It reached its lifetime.
	ReasonKilled    Reason = "killed"     // An operator or an ancestor ended it.
)

// Session is one run of an agent, from its opening to its one ending.
//
// Its grace is its interval times the fleet's `missed_beats`, and one that never beats is silent from its start. Beats
// do not move `expires_at`. Past that time it can do nothing, whether or not a sweeper is running.
//
// A session has at most 64 live ancestors, and forgets ended ones beyond that. An ended session can be found by its id
// for a day, while it is among the last 10,000. After that, [QuerySession] searches 1,000 commits of its agent's
// history.
//
//schema:rule {"dependentRequired": {"reason": ["ended_at"], "ended_at": ["reason"], "exit_code": ["reason"],
//schema:rule  "ended_by": ["reason"], "end_note": ["reason"], "frozen": ["reason"]}}
//schema:variant live_session {"description": "A session that has not ended.", "not": {"required": ["reason"]}}
//schema:variant ended_session {"description": "A session that has ended.", "required": ["ended_at", "reason"]}
type Session struct {
	ID      SessionID `json:"id"`
	Agent   Agent     `json:"agent"`
	AgentID AgentID   `json:"agent_id"`
	// Serial is the number of the fact that opened it, which orders sessions by age.
	Serial    Fence             `json:"serial"`
	Status    Status            `json:"status"`
	Interval  Millis            `json:"interval_ms" schema:"min=MinInterval max=MaxInterval"`
	Grace     Millis            `json:"grace_ms" schema:"min=minMissedBeats*MinInterval"`
	StartedAt time.Time         `json:"started_at"`
	ExpiresAt time.Time         `json:"expires_at"`
	Seat      Seat              `json:"seat,omitzero"`
	Parent    SessionID         `json:"parent,omitzero"`
	Title     string            `json:"title,omitzero" schema:"max=MaxTitleBytes"`
	Note      string            `json:"note,omitzero" schema:"max=MaxNoteBytes"`
	Labels    map[string]string `json:"labels,omitempty" schema:"max=MaxLabels key.max=MaxLabelKeyBytes each.max=MaxLabelValueBytes"` //nolint:lll // A tag cannot be broken.
	// Ancestors lists those it descends from, its parent last, whether or not they
	// are live. Views of the roster leave it out.
	Ancestors []Ancestor `json:"ancestors,omitempty"`
	// Expiring is set once nine tenths of its lifetime have passed.
	Expiring   bool      `json:"expiring,omitzero"`
	LastBeatAt time.Time `json:"last_beat_at,omitzero"`
	// Stall is its own limit on the time without progress. During an attempt that has one, that applies instead.
	Stall Millis `json:"stall_ms,omitzero"`
	// Stalled is set from StalledAt, when it had shown no progress for that long, until it does.
	Stalled   bool      `json:"stalled,omitzero"`
	StalledAt time.Time `json:"stalled_at,omitzero"`
	// StalledAttempt is the fence of the attempt whose limit that was, if it was not the session's.
	StalledAttempt Fence `json:"stalled_attempt,omitzero"`
	// Retiring is set once an operator has asked it to stop and sign out.
	Retiring *Retirement `json:"retiring,omitzero"`
	// Item is the one that it has an attempt at. Only views of the roster have it.
	Item ItemID `json:"item,omitzero"`

	EndedAt  time.Time `json:"ended_at,omitzero"`
	Reason   Reason    `json:"reason,omitzero"`
	ExitCode *int      `json:"exit_code,omitzero" schema:"signed"`
	EndedBy  string    `json:"ended_by,omitzero" schema:"max=MaxByBytes"`
	EndNote  string    `json:"end_note,omitzero" schema:"max=MaxNoteBytes"`
	// Frozen is set if what killed it was a freeze, which may be lifted.
	Frozen bool `json:"frozen,omitzero"`
}

// Live reports whether the session had not ended when it was read.
func (s Session) Live() bool { return s.Reason == "" }

// Ancestor is a session that another descends from. Its agent and seat are empty
// if the fleet did not know that session.
type Ancestor struct {
	Session SessionID `json:"session"`
	Agent   Agent     `json:"agent,omitzero"`
	Seat    Seat      `json:"seat,omitzero"`
}

// Identity is an agent: the name that sessions and claims belong to.
type Identity struct {
	Name      Agent     `json:"name"`
	ID        AgentID   `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	Frozen    *Freeze   `json:"frozen,omitzero"`
	// Retired is the last retirement of the whole agent. It does not hinder a fresh start.
	Retired *Retirement `json:"retired,omitzero"`
}

// Freeze is an operator's order that an agent shall have no sessions.
type Freeze struct {
	Agent Agent     `json:"agent"`
	At    time.Time `json:"at"`
	Tree  bool      `json:"tree,omitzero"`
	By    string    `json:"by,omitzero" schema:"max=MaxByBytes"`
	Note  string    `json:"note,omitzero" schema:"max=MaxNoteBytes"`
	ETag  ETag      `json:"etag,omitzero"`
}
