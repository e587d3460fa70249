package wire

import (
	"cmp"
	"slices"
)

// ItemOrder is sent to [WorkCancel], [WorkRetry] and [WorkSkip], and answered with an [ItemReply].
type ItemOrder struct {
	Order
	Item ItemRef `json:"item"`
	// IfMatch is the item's [ETag], or in a [ResolveRequest] the effect's.
	IfMatch ETag `json:"if_match,omitzero"`
}

// Check implements [Request].
func (r *ItemOrder) Check() error {
	return cmp.Or(r.Order.Check(), checkRequiredIdentifier("item", r.Item, MaxKeyBytes), r.IfMatch.check())
}

// ApproveRequest is sent to [WorkApprove], and answered with an [ItemReply].
type ApproveRequest struct {
	ItemOrder
	// Revision makes it a conflict if the gate is about another.
	Revision Revision `json:"revision,omitzero"`
}

// Check implements [Request].
func (r *ApproveRequest) Check() error {
	return cmp.Or(r.ItemOrder.Check(), checkIdentifier("revision", r.Revision, MaxRevisionBytes))
}

// RejectRequest is sent to [WorkReject], and answered with an [ItemReply].
type RejectRequest struct {
	ApproveRequest
	// Rework gives the item back to the workers. Without it the item fails.
	Rework bool `json:"rework,omitzero"`
}

// ItemRequest is sent to [QueryItem], and answered with an [ItemDetail].
type ItemRequest struct {
	Item ItemRef `json:"item"`
}

// Check implements [Request].
func (r *ItemRequest) Check() error { return checkRequiredIdentifier("item", r.Item, MaxKeyBytes) }

// ItemDetail is all that is known of an item.
type ItemDetail struct {
	Item    Item     `json:"item"`
	Handoff *Handoff `json:"handoff,omitzero"`
	Effects []Effect `json:"effects" schema:"max=MaxEffects"`
	Monitor *Monitor `json:"monitor,omitzero"`
	// Needs has the prerequisites that it waits for.
	Needs []Prerequisite `json:"needs" schema:"max=MaxPrerequisites"`
	// Ancestors has the items that it is beneath, its parent first.
	Ancestors []ItemID `json:"ancestors,omitempty" schema:"max=MaxDepth"`
	// Children counts its own, and Spent is what it and all beneath it have spent.
	Children int   `json:"children,omitzero"`
	Spent    int64 `json:"spent,omitzero"`
}

// Prerequisite is an item that another waits for.
type Prerequisite struct {
	ID    ItemID    `json:"id"`
	State ItemState `json:"state"`
}

// ItemsRequest is sent to [QueryItems], and answered with [Items]. Each field that is set narrows the list.
type ItemsRequest struct {
	Queue      Queue       `json:"queue,omitzero"`
	States     []ItemState `json:"states,omitempty" schema:"max=maxStates"`
	WaitingFor Obstacle    `json:"waiting_for,omitzero"`
	BlockedBy  Blocker     `json:"blocked_by,omitzero"`
	// Own leaves out those that wait for an ancestor's gate, prerequisites, pause or cap.
	Own bool `json:"own,omitzero"`
	// Parent keeps the children of that item.
	Parent ItemRef `json:"parent,omitzero"`
	// Stuck keeps those that are, and Restored those that a restore holds.
	Stuck    bool `json:"stuck,omitzero"`
	Restored bool `json:"restored,omitzero"`
	// Agent keeps those that are assigned to it, or whose last attempt was its.
	Agent Agent `json:"agent,omitzero"`
	// Unknown keeps those with an unknown effect.
	Unknown bool `json:"unknown,omitzero"`
	// Limit is the most to list; 100 if absent.
	Limit *int `json:"limit,omitzero" schema:"min=1 max=MaxListLimit default=100"`
	Page  Page `json:"page,omitzero"`
	// Search keeps those that have each of its words in their title or key, in any letter case. A word of
	// six characters or more may be in their id instead.
	Search string `json:"search,omitzero" schema:"max=MaxTitleBytes"`
	// IDs keeps those that have one of these whole ids.
	IDs []ItemID `json:"ids,omitempty" schema:"max=MaxListLimit"`
	// Newest lists first those that were last added or finished. Its pages go by position, so a change
	// between two of them may repeat an item or leave one out.
	Newest bool `json:"newest,omitzero"`
	// Offset, in place of Page and only with Newest, leaves out that many from the start.
	Offset int `json:"offset,omitzero"`
}

// Check implements [Request].
func (r *ItemsRequest) Check() error {
	for _, state := range r.States {
		if !state.Finished() && state != ItemReady && state != ItemRunning && state != ItemWaiting {
			return Errorf(CodeInvalid, "a state must be ready, running, waiting, done, failed or cancelled, not %s",
				quote(string(state)))
		}
	}
	if !slices.Contains([]Obstacle{"", ForOperator, ForGate, ForPrerequisites, ForMonitor, ForEffect, ForTime},
		r.WaitingFor) {
		return Errorf(CodeInvalid,
			"waiting_for must be operator, gate, prerequisites, monitor, effect or time, not %s",
			quote(string(r.WaitingFor)))
	}
	if !slices.Contains([]Blocker{"", ByChildren, ByPause, ByBudget, ByLease}, r.BlockedBy) {
		return Errorf(CodeInvalid, "blocked_by must be children, pause, budget or lease, not %s",
			quote(string(r.BlockedBy)))
	}
	if r.Offset < 0 || r.Offset > 0 && (!r.Newest || r.Page != "") {
		return Errorf(CodeInvalid, "offset must not be negative, and goes with newest, in place of page")
	}
	for i := range r.IDs {
		if err := checkUUID("ids", "item", &r.IDs[i]); err != nil {
			return err
		}
	}
	return cmp.Or(checkIdentifier("parent", r.Parent, MaxKeyBytes), checkCount("states", len(r.States), maxStates),
		checkOptionalName("queue", r.Queue), checkOptionalName("agent", r.Agent),
		checkRange("limit", r.Limit, 1, MaxListLimit), checkSize("search", len(r.Search), MaxTitleBytes),
		checkCount("ids", len(r.IDs), MaxListLimit))
}

// Items carries items without their bodies, oldest first unless the request says otherwise.
type Items struct {
	Items    []Item `json:"items" schema:"max=MaxListLimit"`
	NextPage Page   `json:"next_page,omitzero"`
	// Total counts those of all pages, if the request is for the newest first.
	Total int `json:"total,omitzero"`
}
