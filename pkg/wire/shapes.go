package wire

import (
	"encoding/json"
	"slices"
	"time"
)

// EdgeKind is how one session relates to another.
//
//schema:is enum
type EdgeKind string

// The kinds of edge.
const (
	EdgeKindSpawn  EdgeKind = "spawn"
	EdgeKindPrompt EdgeKind = "prompt"
	EdgeKindReply  EdgeKind = "reply"
)

// Edge joins two live sessions.
type Edge struct {
	// ID tells apart edges between the same two sessions. The edge's key is edge/<id>.
	ID   string    `json:"id"`
	Kind EdgeKind  `json:"kind"`
	From SessionID `json:"from"`
	To   SessionID `json:"to"`
	At   time.Time `json:"at"`
}

// Lease is a session's hold on resources. It is exclusive unless it has slots or is shared.
type Lease struct {
	Fence     Fence      `json:"fence"`
	Resources []Resource `json:"resources" schema:"min=1 unique"`
	Agent     Agent      `json:"agent"`
	Session   SessionID  `json:"session"`
	GrantedAt time.Time  `json:"granted_at"`
	// Item and Attempt, which is a fence, are set if it lasts exactly as long as that attempt.
	Item    ItemID `json:"item,omitzero"`
	Attempt Fence  `json:"attempt,omitzero"`
	Sharing
	// Slot is which of the slots it holds, from 0. It is set exactly if Slots is.
	Slot *int `json:"slot,omitzero" schema:"max=MaxSlots"`
}

// Covers reports whether one of the lease's resources covers resource. See also [Lease.MayWrite].
func (l Lease) Covers(resource Resource) bool {
	return slices.ContainsFunc(l.Resources, func(r Resource) bool { return r.Covers(resource) })
}

// Claim is an agent's standing responsibility for a resource. It outlives
// sessions, keeps other agents out, and authorises no write.
type Claim struct {
	Resource Resource  `json:"resource"`
	Agent    Agent     `json:"agent"`
	At       time.Time `json:"at"`
	ETag     ETag      `json:"etag,omitzero"`
}

// Record is a small value that only the holder of a lease on its resource can write. Each write adds one
// to its version. The first is 1, or in a fleet that has removed records, one more than any of those had.
type Record struct {
	Resource Resource        `json:"resource"`
	Value    json.RawMessage `json:"value"`
	Version  uint64          `json:"version" schema:"min=1"`
	Fence    Fence           `json:"fence"`
	Agent    Agent           `json:"agent"`
	Session  SessionID       `json:"session"`
	At       time.Time       `json:"at"`
}

// AlarmKind is what an alarm is about. Clients must accept kinds that they do not know.
//
//schema:is examples
type AlarmKind string

// The kinds of alarm.
const (
	AlarmSessionSilent AlarmKind = "agent_session_silent"
	AlarmSessionFailed AlarmKind = "agent_session_failed"
	AlarmAgentStalled  AlarmKind = "agent_stalled"
)

// MeshAgent is the name under which an alarm that concerns no agent is raised.
const MeshAgent Agent = "muster"

// Alarm tells a person that something went wrong with an agent.
type Alarm struct {
	Kind    AlarmKind `json:"kind"`
	Agent   Agent     `json:"agent"`
	Session SessionID `json:"session,omitzero"`
	At      time.Time `json:"at"`
	// About and Detail say what it concerns, if that is not a session, and what happened.
	About  Key    `json:"about,omitzero"`
	Detail string `json:"detail,omitzero"`
	// ExitCode is that of the command whose failure it tells of, if there was one.
	ExitCode *int `json:"exit_code,omitzero" schema:"signed"`
	// ClearedAt is when its cause was gone, for the kinds that stand until then.
	ClearedAt time.Time `json:"cleared_at,omitzero"`
	// Suppressed counts the alarms of this agent and kind held back between the last one and this.
	Suppressed int `json:"suppressed"`
	// Since counts those held back since At, and HeldBack names them. They are in the facts that follow alarm.raised,
	// whose At is still that of the alarm that was raised.
	Since    int       `json:"since,omitzero"`
	HeldBack *HeldBack `json:"held_back,omitzero"`
}

// Role says which copy of a service is the one that serves.
type Role struct {
	Service   Service   `json:"service"`
	Instance  string    `json:"instance"`
	Fence     Fence     `json:"fence"`
	GrantedAt time.Time `json:"granted_at"`
	// Format, for leases, is the newest that this copy can store. It is absent if that is the first.
	Format int `json:"format,omitzero"`
}

// SpawnEdgeID returns the id of the spawn edge that leads to a session. There is at most one.
func SpawnEdgeID(child SessionID) string { return string(child) + "/spawn" }
