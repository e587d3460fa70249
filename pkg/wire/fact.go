package wire

import (
	"encoding/json"
	"strings"
	"time"
)

// Fact is one change to a fleet: a key and that key's whole new state.
//
//schema:rule {"properties": {
//schema:rule  "request": {"type": "object", "description": "Bookkeeping: lets the mesh recognise a repeated request."},
//schema:rule  "prev": {"type": "integer", "minimum": 0, "description": "Bookkeeping: links an agent's endings."}}}
type Fact struct {
	N     Fence           `json:"n"`
	Type  FactType        `json:"type"`
	At    time.Time       `json:"at"`
	Key   Key             `json:"key" schema:"pattern=^[a-z_]+/"`
	State json.RawMessage `json:"state"`
	// Removed is set when the key leaves live state; State is then its last.
	Removed bool      `json:"removed,omitzero"`
	Agent   Agent     `json:"agent,omitzero"`
	AgentID AgentID   `json:"agent_id,omitzero"`
	Session SessionID `json:"session,omitzero"`
	// Role is the service that caused the fact, if one did.
	Role Service `json:"role,omitzero"`
	// Actor is the agent that gave the order that caused it, if no operator did.
	Actor Agent `json:"actor,omitzero"`
	// By and Note are what was given with that order. Nothing vouches for them.
	By   string `json:"by,omitzero" schema:"max=MaxByBytes"`
	Note string `json:"note,omitzero" schema:"max=MaxNoteBytes"`
}

// Key names a piece of live state, as <kind>/<id>.
type Key string

// Kind returns the part of the key before its first slash.
func (k Key) Kind() Kind {
	kind, _, _ := strings.Cut(string(k), "/")
	return Kind(kind)
}

// Kind is the first part of a key. It decides the shape of the key's state.
type Kind string

// The kinds that agents and operators change. Others are the mesh's own.
const (
	KindAgent    Kind = "agent"    // agent/<name>
	KindSession  Kind = "session"  // session/<id>
	KindLease    Kind = "lease"    // lease/<fence>
	KindClaim    Kind = "claim"    // claim/<resource>
	KindRecord   Kind = "record"   // record/<resource>
	KindEdge     Kind = "edge"     // edge/<id>
	KindAlarm    Kind = "alarm"    // alarm/<agent>/<kind>
	KindRole     Kind = "role"     // role/<service>
	KindSettings Kind = "settings" // settings/fleet
)

// Key returns the key of that kind with the given id.
func (k Kind) Key(id string) Key { return Key(string(k) + "/" + id) }

// FactType says what happened. Clients must accept types that they do not know.
//
//schema:is pattern=^[a-z_]+(\.[a-z_]+)+$
type FactType string

// The types of fact about agents and what they hold.
const (
	FactAgentCreated    FactType = "agent.created"
	FactAgentFrozen     FactType = "agent.frozen"
	FactAgentUnfrozen   FactType = "agent.unfrozen"
	FactAgentRetired    FactType = "agent.retired"
	FactAgentForgotten  FactType = "agent.forgotten"  //schema:fact removes
	FactSessionOpened   FactType = "session.opened"   //schema:fact as=live_session keeps
	FactSessionStatus   FactType = "session.status"   //schema:fact as=live_session keeps
	FactSessionExpiring FactType = "session.expiring" //schema:fact as=live_session keeps
	FactSessionRetiring FactType = "session.retiring"
	FactSessionEnded    FactType = "session.ended" //schema:fact as=ended_session removes
	FactLeaseGranted    FactType = "lease.granted"
	FactLeaseReleased   FactType = "lease.released" //schema:fact removes
	FactClaimTaken      FactType = "claim.taken"
	FactClaimDropped    FactType = "claim.dropped" //schema:fact removes
	FactRecordPut       FactType = "record.put"
	FactEdgeAdded       FactType = "edge.added"
	FactEdgeRemoved     FactType = "edge.removed" //schema:fact removes
	FactAlarmRaised     FactType = "alarm.raised"
	FactAlarmSuppressed FactType = "alarm.suppressed"
	FactAlarmSummarized FactType = "alarm.summarized"
	FactAlarmCleared    FactType = "alarm.cleared"   //schema:fact removes
	FactAlarmForgotten  FactType = "alarm.forgotten" //schema:fact removes
	FactRoleGranted     FactType = "role.granted"
	FactRoleReleased    FactType = "role.released" //schema:fact removes
	FactSettingsChanged FactType = "settings.changed"
)
