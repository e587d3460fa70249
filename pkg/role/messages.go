package role

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// What leases answers for the other services.
const (
	Bid      wire.Endpoint = "sys.role.bid"    // [Claimant], answered with a [Grant]
	Renew    wire.Endpoint = "sys.role.renew"  // [Claimant], answered with a [Head]
	Resign   wire.Endpoint = "sys.role.resign" // [Claimant], answered with a [Head]
	Commit   wire.Endpoint = "sys.commit"      // [CommitRequest], answered with a [Head]
	Statuses wire.Endpoint = "sys.statuses"    // [StatusesRequest], answered with a [Head]
	Places   wire.Endpoint = "sys.places"      // [PlacesRequest], answered with a [wire.EmptyReply]
	Line     wire.Endpoint = "sys.line"        // [LineRequest], answered with a [LineReply]
	Barrier  wire.Endpoint = "sys.barrier"     // Answered with a [Head]
	Pulse    wire.Endpoint = "sys.pulse"       // Answered with [PulseReply]
)

// Lapse is how long a role lasts without a renewal.
const Lapse = 2 * time.Second

// Claimant is a copy of a service that wants, keeps or gives up its role.
type Claimant struct {
	Service  wire.Service `json:"service"`
	Instance string       `json:"instance"`
	// Fence is the role's as the claimant last saw it, so that a late bid deposes nobody.
	Fence wire.Fence `json:"fence"`
	// Read is the last fact that the claimant has read.
	Read wire.Fence `json:"read"`
}

// Check implements [wire.Request].
func (c *Claimant) Check() error {
	if wire.Agent(c.Service).Check() != nil || c.Service == wire.ServiceLeases || c.Instance == "" ||
		len(c.Instance) > wire.MaxByBytes {
		return wire.Errorf(wire.CodeInvalid, "a role needs an instance and a service other than leases")
	}
	return nil
}

// Head is a frame that is stored, and the ledger's time there.
type Head struct {
	Seq uint64    `json:"seq"`
	At  time.Time `json:"at"`
}

// Grant is a role that was won.
type Grant struct {
	Head
	Fence wire.Fence `json:"fence"`
}

// PulseReply is what leases knows of the roles, by their renewals.
type PulseReply struct {
	Roles map[wire.Service]wire.RoleStatus `json:"roles"`
	// Stuck is set while the ledger cannot be written.
	Stuck bool `json:"stuck,omitzero"`
}

// Fenced is the part that every commit by a role has.
type Fenced struct {
	Service wire.Service `json:"service"`
	Fence   wire.Fence   `json:"fence"`
	// After is the number of the role's last fact. Once a commit is applied it no
	// longer is, so a delayed copy of that commit is a conflict.
	After wire.Fence `json:"after"`
}

// Check implements [wire.Request]. Leases judges the rest.
func (*Fenced) Check() error { return nil }

// CommitRequest changes keys that belong to a role, all or none.
type CommitRequest struct {
	Fenced
	// Live lists sessions that must still be live.
	Live    []wire.SessionID `json:"live"`
	Changes []ledger.Change  `json:"changes"`
	Alarms  []Alarm          `json:"alarms,omitempty"`
}

// Alarm asks leases to raise one, unless the agent has had one of its kind lately.
type Alarm struct {
	Kind     wire.AlarmKind `json:"kind"`
	Agent    wire.Agent     `json:"agent"`
	Session  wire.SessionID `json:"session,omitzero"`
	About    wire.Key       `json:"about,omitzero"`
	Detail   string         `json:"detail,omitzero"`
	ExitCode *int           `json:"exit_code,omitzero"`
	// At is when one of a kind that stands was raised. With Cleared, its cause is gone. The role dedupes those itself.
	At      time.Time `json:"at,omitzero"`
	Cleared bool      `json:"cleared,omitzero"`
}

const (
	// PlaceLapse is how long an item keeps its place in line without being asked for again.
	PlaceLapse = 2 * time.Second
	// MaxPlaces bounds each list of a [PlacesRequest].
	MaxPlaces = 256
)

// PlacesRequest asks for items to have places in the line for leases, or to keep those that they have.
type PlacesRequest struct {
	// Fence is that of work's role.
	Fence wire.Fence    `json:"fence"`
	Items []wire.ItemID `json:"items"`
	// Behind has items that are to lose their places, since they now wait for other items.
	Behind []wire.ItemID `json:"behind,omitempty"`
}

// Check implements [wire.Request].
func (r *PlacesRequest) Check() error {
	if max(len(r.Items), len(r.Behind)) > MaxPlaces {
		return wire.Errorf(wire.CodeInvalid, "at most %d items have places in line", MaxPlaces)
	}
	return nil
}

// LineRequest asks who waits for leases.
type LineRequest struct {
	// Agent's places are the last to be left out.
	Agent wire.Agent `json:"agent,omitzero"`
}

// Check implements [wire.Request].
func (*LineRequest) Check() error { return nil }

// LineReply has the places in the line for leases, the earliest first, and counts those that did not fit.
type LineReply struct {
	Places  []Place `json:"places"`
	Omitted int     `json:"omitted,omitzero"`
}

// Place is a session's turn for some resources, or a part of an item's.
type Place struct {
	Session   wire.SessionID  `json:"session,omitzero"`
	Item      wire.ItemID     `json:"item,omitzero"`
	Resources []wire.Resource `json:"resources"`
	wire.Sharing
	// Behind is the position of an earlier place that must go first.
	Behind *int `json:"behind,omitzero"`
}

// StatusesRequest reports what beats said. Sessions that have ended are passed over.
type StatusesRequest struct {
	Fenced
	Statuses []Status `json:"statuses"`
}

// Status is a session's new status, note or stall.
type Status struct {
	Session wire.SessionID `json:"session"`
	Status  wire.Status    `json:"status,omitzero"`
	Note    *string        `json:"note,omitzero"`
	Stall   *Stall         `json:"stall,omitzero"`
}

// Stall says for how long a session has shown no progress, and in which attempt. It is zero once it has again.
type Stall struct {
	For     wire.Millis `json:"for_ms,omitzero"`
	Attempt wire.Fence  `json:"attempt,omitzero"`
	Item    wire.ItemID `json:"item,omitzero"`
}

// Over returns the session as the report leaves it, and whether that is a change.
func (s Status) Over(session wire.Session) (wire.Session, bool) {
	status, note := session.Status, session.Note
	if s.Status != "" {
		session.Status = s.Status
	}
	if s.Note != nil {
		session.Note = *s.Note
	}
	stalled, attempt := session.Stalled, session.StalledAttempt
	if s.Stall != nil {
		session.Stalled, session.StalledAttempt, session.StalledAt = s.Stall.For > 0, s.Stall.Attempt, time.Time{}
	}
	return session, session.Status != status || session.Note != note || session.Stalled != stalled ||
		session.StalledAttempt != attempt
}
