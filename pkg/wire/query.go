package wire

import (
	"cmp"
	"strings"
	"time"
)

// SnapshotRequest is sent to [QuerySnapshot], and answered with a [Snapshot].
type SnapshotRequest struct {
	// With the current Cursor, the reply waits for a change, for at most Wait.
	Cursor Cursor `json:"cursor,omitzero"`
	Wait   Millis `json:"wait_ms,omitzero" schema:"max=MaxWait"`
	// Agent keeps only that agent's sessions and holdings, and the edges that touch them.
	Agent Agent `json:"agent,omitzero"`
	Page  Page  `json:"page,omitzero"`
}

// Check implements [Request].
func (r *SnapshotRequest) Check() error {
	if r.Agent != "" {
		return cmp.Or(r.Agent.Check(), checkWait(&r.Wait))
	}
	return checkWait(&r.Wait)
}

// Snapshot is the roster, or one page of it.
type Snapshot struct {
	Cursor   Cursor    `json:"cursor"`
	Stale    bool      `json:"stale"`
	Sessions []Session `json:"sessions" schema:"each.as=live_session"`
	Edges    []Edge    `json:"edges"`
	Leases   []Lease   `json:"leases"`
	Claims   []Claim   `json:"claims"`
	// Work counts the whole fleet's, whatever the request's agent.
	Work     WorkCounts `json:"work"`
	NextPage Page       `json:"next_page,omitzero"`
}

// ChangesRequest is sent to [QueryChanges], and answered with [Changes].
//
//schema:rule {"oneOf": [{"required": ["cursor"]}, {"required": ["last"]}, {"required": ["since"]}]}
type ChangesRequest struct {
	Cursor Cursor `json:"cursor,omitzero"`
	// Last, in place of Cursor, starts that many facts before the newest, or at
	// the oldest that is kept.
	Last *uint64 `json:"last,omitzero"`
	Wait Millis  `json:"wait_ms,omitzero" schema:"max=MaxWait"`
	// Follow lets the mesh go on answering this request as more facts come, until a reply says that
	// no other will. It is for a client that subscribes to its reply subject.
	Follow bool `json:"follow,omitzero"`
	// Since, in place of Cursor, starts at the first fact that is kept of that time or later, or else after the newest.
	Since time.Time `json:"since,omitzero"`
}

// Check implements [Request].
func (r *ChangesRequest) Check() error {
	starts := 0
	for _, given := range []bool{r.Cursor != "", r.Last != nil, !r.Since.IsZero()} {
		if given {
			starts++
		}
	}
	if starts != 1 {
		return Errorf(CodeInvalid, "give either cursor, from a snapshot, or last, a number of facts, or since, a time")
	}
	return checkWait(&r.Wait)
}

// Changes carries the facts after a cursor, in order and with none left out.
type Changes struct {
	Cursor Cursor `json:"cursor"`
	Stale  bool   `json:"stale"`
	Facts  []Fact `json:"facts"`
	// More is set if later facts are already waiting.
	More bool `json:"more,omitzero"`
	// After is the cursor that it goes on from, if the request follows and there is one. If that
	// is not the last reply's, one was lost: ask again.
	After Cursor `json:"after,omitzero"`
	// Continues is set if another reply will come by the end of the request's wait.
	Continues bool `json:"continues,omitzero"`
}

// HistoryRequest is sent to [QueryHistory], and answered with a [History].
type HistoryRequest struct {
	Agent Agent `json:"agent"`
	// Limit is the most to list; 100 if absent.
	Limit *int `json:"limit,omitzero" schema:"min=1 max=MaxListLimit default=100"`
	Page  Page `json:"page,omitzero"`
}

// Check implements [Request].
func (r *HistoryRequest) Check() error {
	return cmp.Or(r.Agent.Check(), checkRange("limit", r.Limit, 1, MaxListLimit))
}

// History carries an agent's sessions, live and ended, the last to start first.
type History struct {
	Sessions []Session `json:"sessions"`
	Stale    bool      `json:"stale"`
	NextPage Page      `json:"next_page,omitzero"`
}

// SessionRequest is sent to [QuerySession], and answered with a [SessionReply].
// It names a session by Session, by Agent and Seat, or by Suffix.
//
//schema:rule {"oneOf": [{"required": ["session"], "properties": {"seat": false, "suffix": false}},
//schema:rule  {"required": ["agent", "seat"], "properties": {"session": false, "suffix": false}},
//schema:rule  {"required": ["suffix"], "properties": {"session": false, "agent": false, "seat": false}}]}
type SessionRequest struct {
	Session SessionID `json:"session,omitzero"`
	// Agent, beside Session, lets the search go on into that agent's history.
	Agent Agent `json:"agent,omitzero"`
	Seat  Seat  `json:"seat,omitzero"`
	// Suffix is the end of an id. If several sessions match, it is a conflict.
	Suffix string `json:"suffix,omitzero" schema:"pattern=^[0-9a-fA-F-]{1,36}$"`
}

// Check implements [Request].
func (r *SessionRequest) Check() error {
	if r.Agent != "" {
		if err := r.Agent.Check(); err != nil {
			return err
		}
	}
	switch {
	case r.Session != "" && r.Seat == "" && r.Suffix == "":
		return checkSessionID("session", &r.Session)
	case r.Session == "" && r.Seat != "" && r.Suffix == "" && r.Agent != "":
		return checkSeat(r.Seat)
	case r.Session == "" && r.Seat == "" && r.Suffix != "" && r.Agent == "":
		r.Suffix = lowerASCII(r.Suffix)
		if len(r.Suffix) > 36 || strings.Trim(r.Suffix, "0123456789abcdef-") != "" {
			return Errorf(CodeInvalid, "%s is not a session id or the end of one", quote(r.Suffix))
		}
		return nil
	}
	return Errorf(CodeInvalid, "give one of: session, agent and seat, or suffix")
}

// HolderRequest is sent to [QueryHolder], and answered with [Holders].
type HolderRequest struct {
	Resource Resource `json:"resource"`
	Page     Page     `json:"page,omitzero"`
}

// Check implements [Request].
func (r *HolderRequest) Check() error { return checkResource(&r.Resource) }

// Holders carries the leases and claims that overlap a resource.
type Holders struct {
	Leases   []Lease `json:"leases"`
	Claims   []Claim `json:"claims"`
	Stale    bool    `json:"stale"`
	NextPage Page    `json:"next_page,omitzero"`
}

// FenceRequest is sent to [QueryFence], and answered with a [FenceReply].
type FenceRequest struct {
	Resource Resource `json:"resource"`
	Fence    Fence    `json:"fence"`
}

// Check implements [Request].
func (r *FenceRequest) Check() error {
	return cmp.Or(checkResource(&r.Resource), checkFence("fence", r.Fence))
}

// FenceReply says whether a live session holds a lease with that fence which authorises a write to the resource.
// A shared lease authorises none, and a slot of R only those at and beneath R/<slot>.
type FenceReply struct {
	Current bool `json:"current"`
}

// RecordRequest is sent to [QueryRecord], and answered with a [RecordReply].
type RecordRequest struct {
	Resource Resource `json:"resource"`
}

// Check implements [Request].
func (r *RecordRequest) Check() error { return checkResource(&r.Resource) }

// AlarmsRequest is sent to [QueryAlarms], and answered with [Alarms].
type AlarmsRequest struct {
	// Limit is the most to list; 100 if absent.
	Limit *int `json:"limit,omitzero" schema:"min=1 max=MaxListLimit default=100"`
}

// Check implements [Request].
func (r *AlarmsRequest) Check() error { return checkRange("limit", r.Limit, 1, MaxListLimit) }

// Alarms carries the latest alarms, newest first.
type Alarms struct {
	Alarms []Alarm `json:"alarms"`
	// HeldBack has the latest dedupe windows that held something back and have ended, newest first.
	HeldBack []HeldBack `json:"held_back,omitempty"`
	Stale    bool       `json:"stale"`
}
