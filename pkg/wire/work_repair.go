package wire

import (
	"cmp"
	"strings"
)

// How an operator repairs a plan.
const (
	// WorkEdit changes an item that is not done. One that has failed or was cancelled stays so. A new title or body
	// voids its approvals.
	WorkEdit Endpoint = "admin.work.edit"
	// WorkSkip finishes an item as done, so that its dependants go on, and cancels what is unfinished beneath it. It is
	// refused while it or anything beneath it runs, or has an effect that is not settled.
	WorkSkip Endpoint = "admin.work.skip"
	// WorkPause starts no new attempt at an item or beneath it, or in a queue.
	WorkPause Endpoint = "admin.work.pause"
	// WorkResume lifts a pause.
	WorkResume Endpoint = "admin.work.resume"
)

// ItemChange names what to change of an item. What is absent is left as it is.
type ItemChange struct {
	Title    *string `json:"title,omitzero" schema:"max=MaxTitleBytes pattern=\\S"`
	Body     *string `json:"body,omitzero" schema:"max=MaxItemBodyBytes"`
	Priority *int    `json:"priority,omitzero" schema:"min=-MaxPriority max=MaxPriority"`
	Queue    Queue   `json:"queue,omitzero"`
	Assignee Agent   `json:"assignee,omitzero"`
	// Unassign lets any agent take it.
	Unassign bool `json:"unassign,omitzero"`
	// After and AfterAny each replace that list of prerequisites.
	After    *[]ItemRef `json:"after,omitzero" schema:"max=MaxPrerequisites"`
	AfterAny *[]ItemRef `json:"after_any,omitzero" schema:"max=MaxPrerequisites"`
	// Leases replaces them all. It is refused while the item runs.
	Leases *[]ItemLease `json:"leases,omitzero" schema:"max=MaxItemLeases"`
	// Timeout, Stall and MaxSpend are 0 for no limit. A new timeout or stall applies from the next attempt.
	Timeout     *Millis `json:"timeout_ms,omitzero" schema:"max=MaxLifetime"`
	Stall       *Millis `json:"stall_ms,omitzero" schema:"max=MaxLifetime"`
	MaxSpend    *int64  `json:"max_spend,omitzero" schema:"max=MaxUnits"`
	MaxFailures *int    `json:"max_failures,omitzero" schema:"min=1 max=maxFailures"`
	Backoff     *Millis `json:"backoff_ms,omitzero" schema:"max=MaxLifetime"`
	Cost        *int64  `json:"cost,omitzero" schema:"max=MaxUnits"`
}

// Check implements [Request].
func (c *ItemChange) Check() error {
	switch {
	case *c == ItemChange{}:
		return Errorf(CodeInvalid, "name something to change")
	case c.Title != nil && strings.TrimSpace(*c.Title) == "":
		return Errorf(CodeInvalid, "title must not be empty")
	case c.Unassign && c.Assignee != "":
		return Errorf(CodeInvalid, "give either assignee or unassign")
	}
	spec := ItemSpec{
		Title: *cmp.Or(c.Title, new("unchanged")), Body: valueOf(c.Body), Priority: valueOf(c.Priority),
		Queue: c.Queue, Assignee: c.Assignee, After: valueOf(c.After), AfterAny: valueOf(c.AfterAny),
		Timeout: valueOf(c.Timeout), Stall: valueOf(c.Stall), MaxSpend: valueOf(c.MaxSpend),
		MaxFailures: c.MaxFailures, Backoff: c.Backoff, Cost: c.Cost, Leases: valueOf(c.Leases),
	}
	return spec.Check()
}

func valueOf[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}

// EditRequest is sent to [WorkEdit], and answered with an [ItemReply].
type EditRequest struct {
	ItemOrder
	ItemChange
}

// Check implements [Request].
func (r *EditRequest) Check() error { return cmp.Or(r.ItemOrder.Check(), r.ItemChange.Check()) }

// PauseRequest is sent to [WorkPause] and [WorkResume], and answered with a [PauseReply]. It names an item or a queue.
//
//schema:rule {"oneOf": [{"required": ["item"]}, {"required": ["queue"]}]}
type PauseRequest struct {
	Order
	Item  ItemRef `json:"item,omitzero"`
	Queue Queue   `json:"queue,omitzero"`
	// IfMatch is the item's [ETag].
	IfMatch ETag `json:"if_match,omitzero"`
}

// Check implements [Request].
func (r *PauseRequest) Check() error {
	switch {
	case (r.Item == "") == (r.Queue == ""):
		return Errorf(CodeInvalid, "give either item or queue")
	case r.Queue != "" && r.IfMatch != "":
		return Errorf(CodeInvalid, "if_match goes with item")
	}
	return cmp.Or(r.Order.Check(), checkIdentifier("item", r.Item, MaxKeyBytes), checkOptionalName("queue", r.Queue),
		r.IfMatch.check())
}

// PauseReply carries the item or the queue that was paused or resumed.
type PauseReply struct {
	Item  *Item        `json:"item,omitzero"`
	Queue *QueuePolicy `json:"queue,omitzero"`
}
