package wire

import (
	"cmp"
	"slices"
	"time"
)

// Reads of goals.
const (
	// QueryAwait shows an item as soon as it is finished or stuck, or else after the wait.
	QueryAwait Endpoint = "query.await"
	// QueryTree lists an item and all beneath it, or every item, each before its children.
	QueryTree Endpoint = "query.tree"
)

// Limits on families, which are an item that has no parent and all beneath it.
const (
	MaxDepth       = 32      // An item's ancestors. A child beyond that is refused as [CodeTooLarge].
	MaxFamilyItems = 100_000 // The items of one family, and so an item's children. Another is refused as [CodeFull].
	// MaxInputsBytes bounds the inputs of an attempt. Beyond three quarters of it they lack their results, and beyond
	// all of it they are only counted. Those that failed or were cancelled are the last to be left out.
	MaxInputsBytes = 256 << 10
	MaxItemLeases  = 256 // The resources that an item names.
	MaxItemSlots   = 16  // Those of them that have slots.
	// MaxItemLeasesBytes bounds the resources that an item names, together.
	MaxItemLeasesBytes = 16 << 10
)

// Blocker is the exact cause of a wait for which an [Obstacle] is only the nearest word: prerequisites for children and
// for a lease, and operator for a pause and for a budget. Clients must accept causes that they do not know.
//
//schema:is examples
type Blocker string

// The blockers.
const (
	ByChildren Blocker = "children"
	ByPause    Blocker = "pause"  // Its own, an ancestor's or its queue's.
	ByBudget   Blocker = "budget" // Its own cap, an ancestor's, or its assignee's hard budget.
	// ByLease is only in the replies to queries. Facts show such an item as ready.
	ByLease Blocker = "lease"
)

// ItemLease is a resource that each attempt at an item holds, from its start to its end. Those of one item may overlap
// only if they are all plain, or all shared.
type ItemLease struct {
	Resource Resource `json:"resource"`
	Sharing
}

func checkItemLeases(leases []ItemLease) error {
	if err := checkCount("leases", len(leases), MaxItemLeases); err != nil {
		return err
	}
	size, parsed := 0, slices.Clone(leases)
	for i, lease := range leases {
		resource, err := ParseResource(string(lease.Resource))
		if err := cmp.Or(err, lease.CheckFor(1)); err != nil {
			return err
		}
		parsed[i].Resource, size = resource, size+TextSize(resource)
	}
	return cmp.Or(checkSize("leases", size, MaxItemLeasesBytes), checkItemKinds(parsed))
}

// checkItemKinds refuses leases that one session could not hold together.
func checkItemKinds(leases []ItemLease) error {
	slotted := 0
	for i, a := range leases {
		if a.Plain() || slices.Contains(leases[:i], a) {
			continue
		}
		if a.Slots > 0 {
			slotted++
		}
		for _, b := range leases {
			if a != b && a.Resource.Overlaps(b.Resource) && (!a.Shared || !b.Shared) {
				return Errorf(CodeInvalid, "the leases on %q and %q overlap, so both must be plain, or both shared",
					a.Resource, b.Resource)
			}
		}
	}
	if slotted > MaxItemSlots {
		return Errorf(CodeTooLarge, "%d leases have slots; the limit is %d", slotted, MaxItemSlots)
	}
	return nil
}

// Imposition is prerequisites of an item that somebody other than its adder gave it.
type Imposition struct {
	// Actor is absent for an operator.
	Actor         Agent    `json:"actor,omitzero"`
	Prerequisites []ItemID `json:"prerequisites" schema:"max=MaxPrerequisites"`
}

// Input is what an attempt is told of one of its item's prerequisites or children.
type Input struct {
	ID       ItemID    `json:"id"`
	Key      string    `json:"key,omitzero"`
	Title    string    `json:"title"`
	State    ItemState `json:"state"`
	Result   string    `json:"result,omitzero" schema:"max=MaxResultBytes"`
	Revision Revision  `json:"revision,omitzero"`
	Skipped  bool      `json:"skipped,omitzero"`
	// ResultOmitted is set if its result did not fit. [QueryItem] has it.
	ResultOmitted bool `json:"result_omitted,omitzero"`
}

// AwaitRequest is sent to [QueryAwait], and answered with an [ItemReply].
type AwaitRequest struct {
	ItemRequest
	Wait Millis `json:"wait_ms,omitzero" schema:"max=MaxWait"`
	// Session is the one that waits, if any does. Only [QueryWhy] uses it, and takes it on trust.
	Session SessionID `json:"session,omitzero"`
}

// Check implements [Request].
func (r *AwaitRequest) Check() error {
	err := cmp.Or(r.ItemRequest.Check(), checkWait(&r.Wait))
	if r.Session != "" {
		err = cmp.Or(err, checkSessionID("session", &r.Session))
	}
	return err
}

// TreeRequest is sent to [QueryTree], and answered with a [Tree].
type TreeRequest struct {
	Item ItemRef `json:"item,omitzero"`
	// Goals keeps only the items at the top that are goals or have children. The totals are still of all.
	Goals bool `json:"goals,omitzero"`
	// Schedule keeps only the items that it added, without their plans. The totals are still of all.
	Schedule ScheduleName `json:"schedule,omitzero"`
	Page     Page         `json:"page,omitzero"`
}

// Check implements [Request].
func (r *TreeRequest) Check() error {
	return cmp.Or(checkIdentifier("item", r.Item, MaxKeyBytes), checkOptionalName("schedule", r.Schedule))
}

// Tree carries items, each before its children, and siblings oldest first.
type Tree struct {
	Items []Branch `json:"items" schema:"max=MaxListLimit"`
	// Totals are of all pages.
	Totals   Totals `json:"totals"`
	NextPage Page   `json:"next_page,omitzero"`
}

// Branch is one item of a [Tree].
//
//schema:like Item
type Branch struct {
	ID     ItemID `json:"id"`
	Parent ItemID `json:"parent,omitzero"`
	// Depth is 0 for an item at the top of this tree.
	Depth      int       `json:"depth"`
	Key        string    `json:"key,omitzero"`
	Title      string    `json:"title"`
	Goal       bool      `json:"goal,omitzero"`
	State      ItemState `json:"state"`
	WaitingFor Obstacle  `json:"waiting_for,omitzero"`
	BlockedBy  Blocker   `json:"blocked_by,omitzero"`
	Stuck      bool      `json:"stuck,omitzero"`
	Skipped    bool      `json:"skipped,omitzero"`
	Why        string    `json:"why,omitzero"`
	// Worker is the agent of its last attempt, and Tries is how many there have been.
	Worker Agent `json:"worker,omitzero"`
	Tries  int   `json:"tries"`
	// Time is how long its last [KeptAttempts] attempts ran, and Spent what all of its attempts spent.
	Time  Millis `json:"time_ms"`
	Spent int64  `json:"spent"`
	// TotalTime and TotalSpent are those of it and all beneath it.
	TotalTime  Millis `json:"total_time_ms"`
	TotalSpent int64  `json:"total_spent"`
	MaxSpend   int64  `json:"max_spend,omitzero"`
	// Beneath counts all that is beneath it, and DoneBeneath those of them that are done.
	Beneath     int `json:"beneath,omitzero"`
	DoneBeneath int `json:"done_beneath,omitzero"`

	After    []ItemID  `json:"after,omitempty"`
	AfterAny []ItemID  `json:"after_any,omitempty"`
	AddedAt  time.Time `json:"added_at,omitzero"`
	// StartedAt is when the first of its last [KeptAttempts] attempts began.
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// Totals sums up the items of a [Tree].
type Totals struct {
	Items  int               `json:"items"`
	States map[ItemState]int `json:"states"`
	Time   Millis            `json:"time_ms"`
	Spent  int64             `json:"spent"`
	// StartedAt is when the first of their attempts began, and FinishedAt when the last of them finished, if all have.
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}
