package wire

import (
	"cmp"
	"time"
)

// Order is the part that every operator's request has. It is recorded.
type Order struct {
	Mutation
	By   string `json:"by,omitzero" schema:"max=MaxByBytes"`
	Note string `json:"note,omitzero" schema:"max=MaxNoteBytes"`
}

// Check implements [Request].
func (o *Order) Check() error {
	return cmp.Or(o.Mutation.Check(), checkSize("by", len(o.By), MaxByBytes),
		checkSize("note", len(o.Note), MaxNoteBytes))
}

// Operator returns what the operator said.
func (o *Order) Operator() Order { return *o }

// ETag stands for an item, an effect, a budget, a claim, a freeze, a mute or the settings as they were seen. An order
// that gives one as its if_match is refused with [CodeConflict] if that thing has changed since.
//
// The check and the change are one commit. An item's tag changes with its state, obstacle or revision, and with a new
// attempt or gate, but not with notes and spends. An effect's changes when it is begun or settled, and a budget's with
// its units or window. A claim's, a freeze's and a mute's change when it is made anew.
//
// What does not exist has no tag, so a first freeze, mute or budget replaces one that another operator made meanwhile.
// An order that names a fence, a session or a message needs none, since those never come to mean another. Nor does an
// order that only adds. Lifting all mutes, forgetting an absent webhook and ending a membership act on whatever there
// is by then.
//
//schema:is max=MaxNameBytes
type ETag string

func (t ETag) check() error { return checkIdentifier("if_match", t, MaxNameBytes) }

// FreezeRequest is sent to [AgentFreeze] and [AgentUnfreeze], and answered with a [SessionsReply].
//
// A freeze with `tree` refuses new descendants for as long as it lasts. It does not freeze their agents.
type FreezeRequest struct {
	Order
	Agent Agent `json:"agent"`
	// Tree makes a freeze also kill every descendant and refuse new ones. An
	// unfreeze lifts the whole freeze, with or without it.
	Tree bool `json:"tree,omitzero"`
	// IfMatch is the [ETag] of the agent's present freeze.
	IfMatch ETag `json:"if_match,omitzero"`
}

// Check implements [Request].
func (r *FreezeRequest) Check() error {
	return cmp.Or(r.Order.Check(), r.Agent.Check(), r.IfMatch.check())
}

// KillRequest is sent to [SessionKill], and answered with a [SessionsReply].
//
// With `tree`, descendants are found even through ancestors that have ended, and new ones are refused as [CodeFrozen]
// for a day.
type KillRequest struct {
	Order
	Session SessionID `json:"session"`
	// Tree also kills every descendant and refuses new ones.
	Tree bool `json:"tree,omitzero"`
}

// Check implements [Request].
func (r *KillRequest) Check() error {
	return cmp.Or(r.Order.Check(), checkSessionID("session", &r.Session))
}

// SessionsReply carries the sessions that a request ended, or asked to retire.
type SessionsReply struct {
	Sessions []Session `json:"sessions" schema:"each.as=ended_session"`
	// Omitted counts the sessions that it also ended, but which do not fit in one reply.
	Omitted int `json:"omitted,omitzero"`
}

// RevokeLeaseRequest is sent to [LeaseRevoke], and answered with a [LeasesReply].
type RevokeLeaseRequest struct {
	Order
	Fence Fence `json:"fence"`
}

// Check implements [Request].
func (r *RevokeLeaseRequest) Check() error {
	return cmp.Or(r.Order.Check(), checkFence("fence", r.Fence))
}

// LeasesReply carries the leases that a request freed.
type LeasesReply struct {
	Leases []Lease `json:"leases"`
}

// RevokeClaimRequest is sent to [ClaimRevoke], and answered with a [ClaimsReply].
type RevokeClaimRequest struct {
	Order
	Resource Resource `json:"resource"`
	// IfMatch is the claim's [ETag].
	IfMatch ETag `json:"if_match,omitzero"`
}

// Check implements [Request].
func (r *RevokeClaimRequest) Check() error {
	return cmp.Or(r.Order.Check(), checkResource(&r.Resource), r.IfMatch.check())
}

// SettingsRequest is sent to [SettingsSet], and answered with a [SettingsReply].
type SettingsRequest struct {
	Order
	SettingsChange
	// IfMatch is the settings_etag of a [FleetStatus].
	IfMatch ETag `json:"if_match,omitzero"`
}

// Check implements [Request].
func (r *SettingsRequest) Check() error {
	return cmp.Or(r.Order.Check(), r.SettingsChange.Check(), r.IfMatch.check())
}

// SettingsReply carries a fleet's settings.
type SettingsReply struct {
	Settings Settings `json:"settings"`
}

// SweepRequest is sent to [Sweep] by the sweeper, and answered with a [SessionsReply].
type SweepRequest struct {
	Fence   Fence    `json:"fence"`
	Endings []Ending `json:"endings" schema:"max=MaxEndings"`
	// Presence is the fence of the presence whose digests showed the silence. If it
	// is given and no longer current, nobody is abandoned.
	Presence Fence `json:"presence,omitzero"`
	// Brief has the reply count the endings as omitted, and list none.
	Brief bool `json:"brief,omitzero"`
}

// Ending asks for one session to end as abandoned or expired.
type Ending struct {
	Session    SessionID `json:"session"`
	Reason     Reason    `json:"reason" schema:"enum=abandoned,expired"`
	LastBeatAt time.Time `json:"last_beat_at,omitzero"`
}

// Check implements [Request]. Any wrong fence is left to be refused as stale.
func (r *SweepRequest) Check() error {
	err := checkCount("endings", len(r.Endings), MaxEndings)
	for i := 0; err == nil && i < len(r.Endings); i++ {
		ending := &r.Endings[i]
		if ending.Reason != ReasonAbandoned && ending.Reason != ReasonExpired {
			return Errorf(CodeInvalid, "a sweep's reason must be abandoned or expired, not %s",
				quote(string(ending.Reason)))
		}
		err = checkSessionID("session", &ending.Session)
	}
	return err
}
