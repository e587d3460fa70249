package wire

import (
	"cmp"
)

// TakeRequest is sent to [WorkTake], and answered with a [TakeReply]. A session
// has one attempt at a time, and asking again while it has one returns that one.
type TakeRequest struct {
	Acting
	Queue Queue  `json:"queue,omitzero"`
	Wait  Millis `json:"wait_ms,omitzero" schema:"max=MaxWait"`
}

// Check implements [Request].
func (r *TakeRequest) Check() error {
	return cmp.Or(r.Acting.Check(), checkOptionalName("queue", r.Queue), checkWait(&r.Wait))
}

// TakeReply has an item, its new attempt and all that is known of it, or else only Idle.
//
//schema:rule {"oneOf": [{"required": ["item", "attempt"]}, {"required": ["idle"]}]}
type TakeReply struct {
	Item    *Item    `json:"item,omitzero"`
	Attempt *Attempt `json:"attempt,omitzero"`
	// Left is the time until the attempt's deadline, if it has one. It is less than the item's
	// timeout if the reply is to a repeat.
	Left    Millis   `json:"left_ms,omitzero" schema:"min=1"`
	Handoff *Handoff `json:"handoff,omitzero"`
	Effects []Effect `json:"effects" schema:"max=MaxEffects"`
	// Monitor is the last that the item waited for.
	Monitor *Monitor `json:"monitor,omitzero"`
	// Inputs has each of the item's prerequisites, and then each of its children. InputsOmitted counts those that did
	// not fit in [MaxInputsBytes].
	Inputs        []Input `json:"inputs,omitempty"`
	InputsOmitted int     `json:"inputs_omitted,omitzero"`
	// Lease is the attempt's on the item's resources, if that names any. It is absent if it has been revoked already.
	Lease *Lease `json:"lease,omitzero"`
	// OtherLeases has the rest, if one lease cannot hold them all. In order, an attempt has one for all of the plain
	// resources, one for each that has slots, and one for all that are shared.
	OtherLeases []Lease `json:"other_leases,omitempty"`
	// Budget is the agent's, if it has one.
	Budget *Budget `json:"budget,omitzero"`
	// Idle says why nothing was taken.
	Idle *Verdict `json:"idle,omitzero"`
}

// AttemptRequest names an attempt, and is refused with [CodeStaleFence] unless that is the item's current one.
type AttemptRequest struct {
	Acting
	Item  ItemID `json:"item"`
	Fence Fence  `json:"fence"`
}

// Check implements [Request].
func (r *AttemptRequest) Check() error {
	return cmp.Or(r.Acting.Check(), checkItemID(&r.Item), checkFence("fence", r.Fence))
}

// WatchRequest is sent to [WorkWatch]. It is refused as soon as the attempt is
// over, and otherwise answered with an [EmptyReply] after Wait.
type WatchRequest struct {
	AttemptRequest
	Wait Millis `json:"wait_ms,omitzero" schema:"max=MaxWait"`
}

// Check implements [Request].
func (r *WatchRequest) Check() error { return cmp.Or(r.AttemptRequest.Check(), checkWait(&r.Wait)) }

// Note changes an item's handoff. What is absent is left as it is, and evidence is added.
type Note struct {
	Progress *string  `json:"progress,omitzero" schema:"max=MaxProgressBytes"`
	Evidence []string `json:"evidence,omitempty" schema:"max=maxNoteEvidence each.max=maxNoteEvidenceBytes"`
	// Revision becomes the item's, which voids the approvals of any other.
	Revision Revision `json:"revision,omitzero"`
	Next     *string  `json:"next,omitzero" schema:"max=MaxNextBytes"`
}

// Check implements [Request].
func (n *Note) Check() error {
	err := cmp.Or(checkText("progress", *cmp.Or(n.Progress, new("")), MaxProgressBytes),
		checkText("next", *cmp.Or(n.Next, new("")), MaxNextBytes),
		checkIdentifier("revision", n.Revision, MaxRevisionBytes),
		checkCount("evidence", len(n.Evidence), maxNoteEvidence))
	size := 0
	for _, text := range n.Evidence {
		size += TextSize(text)
	}
	return cmp.Or(err, checkSize("evidence", size, maxNoteEvidenceBytes))
}

// NoteRequest is sent to [WorkNote], and answered with a [NoteReply].
type NoteRequest struct {
	AttemptRequest
	Note
}

// Check implements [Request].
func (r *NoteRequest) Check() error { return cmp.Or(r.AttemptRequest.Check(), r.Note.Check()) }

// NoteReply carries the whole handoff.
type NoteReply struct {
	Handoff Handoff `json:"handoff"`
}

// Wait is what an attempt stops for. Exactly one of Delay, Gate, Monitor, Effect and Children is set.
//
//schema:rule {"oneOf": [{"required": ["delay_ms"]}, {"required": ["gate"]},
//schema:rule  {"required": ["monitor"]}, {"required": ["effect"]}, {"required": ["children"]}]}
type Wait struct {
	Delay Millis `json:"delay_ms,omitzero" schema:"min=1 max=MaxLifetime"`
	// Gate is a question for an operator. If that very question stands approved, the attempt goes on.
	Gate    string       `json:"gate,omitzero" schema:"min=1 max=MaxQuestionBytes"`
	Monitor *MonitorSpec `json:"monitor,omitzero"`
	// Effect waits for an operator to resolve the unknown effects. If there are none, the attempt goes on.
	Effect bool `json:"effect,omitzero" schema:"const=true"`
	// Children waits until all of the item's children are done, or until it is stuck by a failure that is new.
	Children bool `json:"children,omitzero" schema:"const=true"`
	// Revision, as in a [Note], is what the gate or the monitor is about. It defaults to the item's.
	Revision Revision `json:"revision,omitzero"`
}

// Check implements [Request].
func (w *Wait) Check() error {
	given := 0
	for _, set := range []bool{w.Delay != 0, w.Gate != "", w.Monitor != nil, w.Effect, w.Children} {
		if set {
			given++
		}
	}
	if given != 1 {
		return Errorf(CodeInvalid, "give one of: delay_ms, gate, monitor, effect or children")
	}
	if w.Monitor != nil {
		if err := w.Monitor.Check(); err != nil {
			return err
		}
	}
	return cmp.Or(checkMillis("delay_ms", &w.Delay, 0, MaxLifetime),
		checkText("gate", w.Gate, MaxQuestionBytes), checkIdentifier("revision", w.Revision, MaxRevisionBytes))
}

// WaitRequest is sent to [WorkWait], and answered with an [ItemReply]. The attempt is over unless
// the item is still running.
type WaitRequest struct {
	AttemptRequest
	Wait
}

// Check implements [Request].
func (r *WaitRequest) Check() error { return cmp.Or(r.AttemptRequest.Check(), r.Wait.Check()) }

// CompleteRequest is sent to [WorkComplete], and answered with a [CompleteReply].
type CompleteRequest struct {
	AttemptRequest
	Result   string   `json:"result,omitzero" schema:"max=MaxResultBytes"`
	Revision Revision `json:"revision,omitzero"` // As in a [Note].
	// Take is a queue whose next item is taken in the same request, if that can be done at once.
	Take Queue `json:"take,omitzero"`
}

// Check implements [Request].
func (r *CompleteRequest) Check() error {
	return cmp.Or(r.AttemptRequest.Check(), checkText("result", r.Result, MaxResultBytes),
		checkIdentifier("revision", r.Revision, MaxRevisionBytes), checkOptionalName("take", r.Take))
}

// CompleteReply carries the item that was completed, without its body.
type CompleteReply struct {
	Item Item `json:"item"`
	// Next is the session's new attempt, if the request asked for one and got it. Without it, take as usual.
	Next *TakeReply `json:"next,omitzero"`
}

// FailRequest is sent to [WorkFail], and answered with an [ItemReply].
type FailRequest struct {
	ReleaseItemRequest
	// Final fails the item now, whatever its limit.
	Final bool `json:"final,omitzero"`
	// ExitCode is that of the command that failed, for the alarm.
	ExitCode *int `json:"exit_code,omitzero" schema:"signed"`
}

// ReleaseItemRequest is sent to [WorkRelease], and answered with an [ItemReply]. It counts as no failure.
type ReleaseItemRequest struct {
	AttemptRequest
	Note string `json:"note,omitzero" schema:"max=MaxNoteBytes"`
}

// Check implements [Request].
func (r *ReleaseItemRequest) Check() error {
	return cmp.Or(r.AttemptRequest.Check(), checkSize("note", len(r.Note), MaxNoteBytes))
}

// ItemReply carries one item, without its body.
type ItemReply struct {
	Item Item `json:"item"`
}
