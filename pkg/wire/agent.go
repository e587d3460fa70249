package wire

import (
	"cmp"
	"encoding/json"
)

// Mutation is the part that every request to change something has.
type Mutation struct {
	// RequestID makes a repeat of the request give the first result.
	RequestID RequestID `json:"request_id,omitzero"`
}

// Check implements [Request].
func (m *Mutation) Check() error {
	return cmp.Or(checkUTF8("request_id", m.RequestID), checkSize("request_id", len(m.RequestID), MaxRequestIDBytes))
}

// ID returns the request's id.
func (m *Mutation) ID() RequestID { return m.RequestID }

// OpenRequest is sent to [SessionOpen], and answered with a [SessionReply].
type OpenRequest struct {
	Mutation
	Interval *Millis           `json:"interval_ms,omitzero" schema:"min=MinInterval max=MaxInterval"`
	Lifetime *Millis           `json:"lifetime_ms,omitzero" schema:"min=MinLifetime max=MaxLifetime"`
	Seat     Seat              `json:"seat,omitzero"`
	Parent   SessionID         `json:"parent,omitzero"`
	Title    string            `json:"title,omitzero" schema:"max=MaxTitleBytes"`
	Labels   map[string]string `json:"labels,omitempty" schema:"max=MaxLabels key.max=MaxLabelKeyBytes each.max=MaxLabelValueBytes"` //nolint:lll // A tag cannot be broken.
	// Follows is the serial of the session that this one replaces. If that was retired,
	// the open is refused as [CodeNotLive] with [ReasonSignedOut].
	Follows Fence `json:"follows,omitzero"`
	// Stall is after how long without progress it shows as stalled, with [AlarmAgentStalled]. By default it never does.
	Stall Millis `json:"stall_ms,omitzero" schema:"min=MinStall max=MaxLifetime"`
}

// Check implements [Request].
func (r *OpenRequest) Check() error {
	if r.Parent != "" {
		if err := checkSessionID("parent", &r.Parent); err != nil {
			return err
		}
	}
	return cmp.Or(r.Mutation.Check(),
		checkMillis("interval_ms", r.Interval, MinInterval, MaxInterval),
		checkMillis("lifetime_ms", r.Lifetime, MinLifetime, MaxLifetime),
		checkRange("follows", &r.Follows, 0, MaxFence),
		checkStall(r.Stall),
		checkSeat(r.Seat),
		checkSize("title", len(r.Title), MaxTitleBytes),
		checkLabels(r.Labels))
}

// SessionReply carries one session.
type SessionReply struct {
	Session Session `json:"session"`
	Stale   bool    `json:"stale,omitzero"` // Only from [QuerySession].
}

// BeatRequest is sent to [Beat], and answered with a [BeatReply] if it has a
// reply subject. An absent status or note is left as it is.
type BeatRequest struct {
	// A beat is safe to repeat as it is, so its request id is not used.
	Mutation
	Session SessionID `json:"session"`
	Status  Status    `json:"status,omitzero"`
	Note    *string   `json:"note,omitzero" schema:"max=MaxNoteBytes"`
	Fences  []Fence   `json:"fences,omitempty" schema:"max=MaxFences"`
	// Progress says that the session has made some since its last beat. So does a status or a note.
	Progress bool `json:"progress,omitzero"`
}

// Check implements [Request].
func (r *BeatRequest) Check() error {
	err := cmp.Or(r.Mutation.Check(), checkSessionID("session", &r.Session),
		checkCount("fences", len(r.Fences), MaxFences))
	if r.Status != "" {
		err = cmp.Or(err, r.Status.Check())
	}
	if r.Note != nil {
		err = cmp.Or(err, checkSize("note", len(*r.Note), MaxNoteBytes))
	}
	for _, fence := range r.Fences {
		err = cmp.Or(err, checkRange("each of fences", &fence, 1, MaxFence))
	}
	return err
}

// BeatReply says that a beat was counted.
type BeatReply struct {
	Live bool `json:"live" schema:"const=true"`
	// Lost lists those of the beat's fences that the session does not hold.
	Lost []Fence `json:"lost,omitempty"`
	// Pending is set if the beat's status or note is not yet in the ledger, and may be lost. Send it again.
	Pending bool `json:"pending,omitzero"`
	// Retiring is set once an operator has asked the session to stop and sign out.
	Retiring *Retirement `json:"retiring,omitzero"`
}

// CloseRequest is sent to [SessionClose], and answered with a [SessionReply].
type CloseRequest struct {
	Mutation
	Session SessionID `json:"session"`
	// ExitCode raises [AlarmSessionFailed] unless it is zero.
	ExitCode *int   `json:"exit_code,omitzero" schema:"signed"`
	Note     string `json:"note,omitzero" schema:"max=MaxNoteBytes"`
	// Repeated says that the failure continues one that has had its alarm, so it raises none.
	Repeated bool `json:"repeated,omitzero"`
}

// Check implements [Request].
func (r *CloseRequest) Check() error {
	return cmp.Or(r.Mutation.Check(), checkSessionID("session", &r.Session),
		checkSize("note", len(r.Note), MaxNoteBytes))
}

// PromptRequest is sent to [EdgePrompt], and answered with an [EdgeReply].
type PromptRequest struct {
	Mutation
	Session SessionID `json:"session"`
	To      SessionID `json:"to"`
}

// Check implements [Request].
func (r *PromptRequest) Check() error {
	return cmp.Or(r.Mutation.Check(), checkSessionID("session", &r.Session), checkSessionID("to", &r.To))
}

// Actor returns the session that prompts.
func (r *PromptRequest) Actor() SessionID { return r.Session }

// EdgeReply carries one edge.
type EdgeReply struct {
	Edge Edge `json:"edge"`
	// Dropped is set for an edge that was not kept: one from a session to itself,
	// or to one that is not on the roster.
	Dropped bool `json:"dropped,omitzero"`
}

// ResourcesRequest is sent to [ClaimTake] and [ClaimDrop], and answered with a [ClaimsReply].
type ResourcesRequest struct {
	Mutation
	Session   SessionID  `json:"session"`
	Resources []Resource `json:"resources" schema:"min=1 max=MaxResources"`
}

// Check implements [Request].
func (r *ResourcesRequest) Check() error {
	return cmp.Or(r.Mutation.Check(), checkSessionID("session", &r.Session), checkResources(&r.Resources))
}

// AcquireRequest is sent to [LeaseAcquire], and answered with a [LeaseReply].
type AcquireRequest struct {
	ResourcesRequest
	Wait Millis `json:"wait_ms,omitzero" schema:"max=MaxWait"`
	Sharing
}

// Check implements [Request].
func (r *AcquireRequest) Check() error {
	return cmp.Or(r.ResourcesRequest.Check(), checkWait(&r.Wait), r.CheckFor(len(r.Resources)))
}

// CancelRequest is sent to [LeaseCancel], and answered with an [EmptyReply].
type CancelRequest struct {
	ResourcesRequest
	// WaitOnly withdraws a wait but frees no lease, so that no late copy can free a newer one.
	WaitOnly bool `json:"wait_only,omitzero"`
}

// ReleaseRequest is sent to [LeaseRelease], and answered with a [LeaseReply].
type ReleaseRequest struct {
	Mutation
	Session SessionID `json:"session"`
	Fence   Fence     `json:"fence"`
}

// Check implements [Request].
func (r *ReleaseRequest) Check() error {
	return cmp.Or(r.Mutation.Check(), checkSessionID("session", &r.Session), checkFence("fence", r.Fence))
}

// LeaseReply carries one lease.
type LeaseReply struct {
	Lease Lease `json:"lease"`
}

// ClaimsReply carries the claims that were taken, dropped or revoked.
type ClaimsReply struct {
	Claims []Claim `json:"claims"`
}

// EmptyReply says only that a request was applied.
type EmptyReply struct{}

// PutRequest is sent to [RecordPut], and answered with a [RecordReply].
type PutRequest struct {
	Mutation
	Session  SessionID       `json:"session"`
	Fence    Fence           `json:"fence"`
	Resource Resource        `json:"resource"`
	Value    json.RawMessage `json:"value"`
	// IfVersion makes the write a conflict unless the record is at that version.
	// One that does not exist is at version 0.
	IfVersion *uint64 `json:"if_version,omitzero"`
}

// Check implements [Request].
func (r *PutRequest) Check() error {
	return cmp.Or(r.Mutation.Check(), checkSessionID("session", &r.Session), checkFence("fence", r.Fence),
		checkResource(&r.Resource), checkValue(r.Value))
}

// RecordReply carries one record.
type RecordReply struct {
	Record Record `json:"record"`
	Stale  bool   `json:"stale,omitzero"` // Only from [QueryRecord].
}
