package check

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// slack allows for comparing the ledger's wall clock with the run's monotonic one.
const slack = 20 * time.Millisecond

// Evidence is all that one run recorded. Its durations count from Start.
type Evidence struct {
	Seed    uint64
	Start   time.Time
	Servers int
	// Served is when the mesh served again after the last fault.
	Served time.Duration
	// Life is what the fleet called itself before the first fault.
	Life   wire.Life
	Calls  []Call
	Faults []Fault
	Views  []View
	Spells []Spell
	Floods []Flood
	// Residents are the sessions that beat for as long as they could.
	Residents []Resident
	// Overflowed is set if a channel was sent more than it keeps, which only a long run has time for.
	Overflowed bool
	// Actions and Posts are what the outside world saw of workers and of notify.
	Actions []Action
	Posts   []Post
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
	Sharing   wire.Sharing   `json:",omitzero"`
	Fence     wire.Fence     `json:",omitzero"`
	Value     int64          `json:",omitzero"`
	IfVersion *uint64        `json:",omitzero"`
	Interval  time.Duration  `json:",omitzero"`
	Lifetime  time.Duration  `json:",omitzero"`
	Wait      time.Duration  `json:",omitzero"`
	// Behind is a session that may be in line for the resource, so that it is refused though it is free.
	Behind   wire.SessionID `json:",omitzero"`
	ExitCode *int           `json:",omitzero"`
	// Target is the parent of a session to open, or the session that an agent kills.
	Target wire.SessionID `json:",omitzero"`
	// Settings is what an operator changes.
	Settings wire.SettingsChange `json:",omitzero"`

	Queue wire.Queue  `json:",omitzero"`
	Item  wire.ItemID `json:",omitzero"`
	// Key names an effect, a spend, or the item of an order.
	Key      string           `json:",omitzero"`
	State    wire.EffectState `json:",omitzero"`
	Revision wire.Revision    `json:",omitzero"`
	Units    int64            `json:",omitzero"`
	Progress string           `json:",omitzero"`
	// Children is for a wait, Final for a failure, Hard for a budget, and Change for an edit.
	Children bool             `json:",omitzero"`
	Final    bool             `json:",omitzero"`
	Hard     bool             `json:",omitzero"`
	Change   *wire.ItemChange `json:",omitzero"`
	// Part is the item to add, or one part of an import. It may be too large to keep.
	Part *wire.Import `json:"-"`
	// Titles are those of all the items that the call would add. No two calls share one.
	Titles []string `json:",omitempty"`

	Message wire.MessageID `json:",omitzero"`
	// Draft is a message to send. Of a reply it has only the text. No two calls share a text.
	Draft *wire.Draft `json:",omitzero"`

	Channel wire.Channel `json:",omitzero"`
	// Text is that of a post. No two calls share one.
	Text   string           `json:",omitzero"`
	Unread wire.UnreadQuery `json:",omitzero"`
	Marks  []wire.Mark      `json:",omitempty"`

	// LostReply is set if the first answer is thrown away, so that the request is repeated.
	LostReply bool `json:",omitzero"`

	// Code is empty for a success, and unavailable if no answer came.
	Code   wire.Code   `json:",omitzero"`
	Reason wire.Reason `json:",omitzero"`
	Denied bool        `json:",omitzero"`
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

	Item    *wire.Item    `json:"item,omitzero"`
	IDs     []wire.ItemID `json:"ids,omitempty"`
	Attempt *wire.Attempt `json:"attempt,omitzero"`
	Handoff *wire.Handoff `json:"handoff,omitzero"`
	Effect  *wire.Effect  `json:"effect,omitzero"`
	Effects []wire.Effect `json:"effects,omitempty"`
	Budget  *wire.Budget  `json:"budget,omitzero"`
	Idle    *wire.Verdict `json:"idle,omitzero"`
	Message *wire.Letter  `json:"message,omitzero"`

	Post  *wire.PostHeader `json:"post,omitzero"`
	Posts []wire.Post      `json:"posts,omitempty"`
	Lost  []wire.Loss      `json:"lost,omitempty"`

	// Next is what a completion took.
	Next *Reply `json:"next,omitzero"`
}

// anyCall reports whether the run has a call to that endpoint which meets the condition.
func (e *Evidence) anyCall(endpoint wire.Endpoint, condition func(Call) bool) bool {
	return slices.ContainsFunc(e.Calls, func(c Call) bool { return c.Endpoint == endpoint && condition(c) })
}

func refusedAs(code wire.Code) func(Call) bool {
	return func(c Call) bool { return c.Code == code }
}

// repeated reports whether the call was acknowledged after its first answer was lost.
func repeated(c Call) bool { return c.OK() && c.LostReply }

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

// Resident is a session whose agent beat until it closed it, or until the mesh ended it.
type Resident struct {
	Session wire.SessionID
	// Server is the only one that it knows. It is empty for the SDK's, which know them all.
	Server string `json:",omitzero"`
}

// Action is something that a worker did outside the mesh.
type Action struct {
	At    time.Duration
	Item  wire.ItemID
	Key   string
	Fence wire.Fence
}

// Post is one request to the webhook.
type Post struct {
	At     time.Duration
	ID     string
	Body   string
	Signed bool
	// Status is 0 if the receiver hung up without an answer.
	Status int
}
