package check

import (
	"time"

	"github.com/muster/muster/pkg/wire"
)

// slack allows for comparing the ledger's wall clock with the run's monotonic one.
const slack = 20 * time.Millisecond

// Evidence is all that one run recorded. Its durations count from Start.
type Evidence struct {
	Seed  uint64
	Start time.Time
	// Life is what the fleet called itself before the first fault.
	Life   wire.Life
	Calls  []Call
	Faults []Fault
	Views  []View
	Spells []Spell
	Floods []Flood
	// Frames is the whole ledger, read once every client had finished.
	Frames []Frame
}

func (e *Evidence) since(at time.Time) time.Duration { return at.Sub(e.Start) }

// Span is a stretch of the run.
type Span struct{ From, To time.Duration }

func (s Span) length() time.Duration { return s.To - s.From }

func (s Span) overlap(other Span) time.Duration {
	return max(0, min(s.To, other.To)-max(s.From, other.From))
}

// Call is one request, from its first attempt to the end of its last.
type Call struct {
	Span
	Endpoint wire.Endpoint
	// Agent is who asked, or whom an order or a query is about.
	Agent     wire.Agent     `json:",omitzero"`
	Session   wire.SessionID `json:",omitzero"`
	Resource  wire.Resource  `json:",omitzero"`
	Fence     wire.Fence     `json:",omitzero"`
	Value     int64          `json:",omitzero"`
	IfVersion *uint64        `json:",omitzero"`
	Interval  time.Duration  `json:",omitzero"`
	Lifetime  time.Duration  `json:",omitzero"`
	Wait      time.Duration  `json:",omitzero"`
	ExitCode  *int           `json:",omitzero"`
	// Settings is what an operator changes.
	Settings wire.SettingsChange `json:",omitzero"`

	// Code is empty for a success, and unavailable if no answer came.
	Code   wire.Code   `json:",omitzero"`
	Reason wire.Reason `json:",omitzero"`
	// InDoubt is set if an attempt went unanswered and none succeeded. Whatever
	// Code says, the request may have been applied, or may yet be.
	InDoubt bool  `json:",omitzero"`
	Reply   Reply `json:",omitzero"`
}

// OK reports whether the call was acknowledged.
func (c Call) OK() bool { return c.Code == "" }

// Answered reports whether the mesh decided the call, one way or the other.
func (c Call) Answered() bool {
	return c.Code != wire.CodeUnavailable && c.Code != wire.CodeOverloaded
}

// Reply has the fields of every reply that a [Call] can get.
type Reply struct {
	Session  *wire.Session  `json:"session,omitzero"`
	Sessions []wire.Session `json:"sessions,omitempty"`
	Lease    *wire.Lease    `json:"lease,omitzero"`
	Record   *wire.Record   `json:"record,omitzero"`
	Stale    bool           `json:"stale,omitzero"`
}

// Harm is what a fault does.
type Harm string

// What is done to processes, and to a client's connections.
const (
	Kill      Harm = "kill"
	Terminate Harm = "terminate"
	Pause     Harm = "pause"
	Cut       Harm = "cut"
	Deafen    Harm = "deafen" // Requests arrive, and replies do not.
)

// Target is what a fault strikes.
type Target string

// The targets. A copy is a `muster serve` process.
const (
	EveryServer Target = "every server"
	OneServer   Target = "one server"
	EveryCopy   Target = "every copy"
	OneCopy     Target = "one copy"
	Writer      Target = "the copy that writes the ledger"
	Sweeper     Target = "the copy that sweeps"
	OneClient   Target = "one client"
)

// Fault is one harm, from when it had been done until just before it was undone.
type Fault struct {
	Span
	Harm   Harm
	Target Target
	Victim string `json:",omitzero"`
}

// outage reports whether the mesh can have heard nothing during the fault.
func (f Fault) outage() bool {
	return (f.Target == EveryServer || f.Target == EveryCopy) && f.Harm != Terminate
}

// View is one poll of `changes`, from the cursor of the last that was answered.
type View struct {
	Span
	Code  wire.Code `json:",omitzero"`
	Stale bool      `json:",omitzero"`
	More  bool      `json:",omitzero"`
	Facts []Fact    `json:",omitempty"`
}

// Spell is a time in which the fleet was sent nothing but beats.
type Spell struct {
	Span
	// Before and After are the ledger's last frame.
	Before, After uint64
	// Failover is set if a role changed hands meanwhile, which rightly appends.
	Failover bool
}

// Flood is a burst of one session's writes, with orders sent behind it on the same connection.
type Flood struct {
	Span
	// Of its writes, so many were applied, refused as overloaded, and refused
	// because the kill that followed them had gone first.
	Applied, Shed, Overtaken int
}
