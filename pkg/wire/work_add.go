package wire

import (
	"cmp"
	"strings"
)

// ItemSpec describes an item to add. Only the title is required.
//
//schema:given name=spec
type ItemSpec struct {
	Title string `json:"title" schema:"max=MaxTitleBytes pattern=\\S"`
	Body  string `json:"body,omitzero" schema:"max=MaxItemBodyBytes"`
	Queue Queue  `json:"queue,omitzero"`
	// Key makes adding idempotent: while an item with this key is kept, that item is the answer.
	Key string `json:"key,omitzero" schema:"max=MaxKeyBytes"`
	// Priority is higher for what goes first. Equals go in the order of their adding.
	Priority int `json:"priority,omitzero" schema:"min=-MaxPriority max=MaxPriority default=0"`
	// Assignee is the only agent that may take it.
	Assignee Agent `json:"assignee,omitzero"`
	// Parent makes it a child of that item, which must not be finished.
	Parent ItemRef `json:"parent,omitzero"`
	// Goal makes it an item that no worker takes. It is done once it has children and all are done.
	// It may have no lease, stall or delay.
	Goal bool `json:"goal,omitzero"`
	// After must be done before it or anything beneath it starts, and AfterAny finished, however they ended.
	After    []ItemRef `json:"after,omitempty" schema:"max=MaxPrerequisites"`
	AfterAny []ItemRef `json:"after_any,omitempty" schema:"max=MaxPrerequisites"`
	// Leases are granted in the commit that starts each attempt, and freed in the one that ends it.
	Leases []ItemLease `json:"leases,omitempty" schema:"max=MaxItemLeases"`
	// MaxSpend caps what it and all beneath it spend, over all attempts and agents. By default nothing does.
	MaxSpend int64 `json:"max_spend,omitzero" schema:"max=MaxUnits"`
	// Stall fails an attempt that shows no progress for that long. By default nothing does.
	Stall Millis `json:"stall_ms,omitzero" schema:"min=MinStall max=MaxLifetime"`
	Delay Millis `json:"delay_ms,omitzero" schema:"max=MaxLifetime"`
	// Timeout limits each attempt. By default nothing does.
	Timeout Millis `json:"timeout_ms,omitzero" schema:"min=minTimeout max=MaxLifetime"`
	// MaxFailures is how many failed attempts fail the item; 5 by default. Backoff is
	// the wait after the first, 1s by default, which doubles up to [MaxBackoff].
	MaxFailures *int    `json:"max_failures,omitzero" schema:"min=1 max=maxFailures default=5"`
	Backoff     *Millis `json:"backoff_ms,omitzero" schema:"max=MaxLifetime default=1000"`
	// Cost is what an attempt takes from its agent's budget, unless it waits or gives the item back; 1 by default.
	Cost *int64 `json:"cost,omitzero" schema:"max=MaxUnits default=1"`
	// Gate holds it for an operator before it starts, and Review before it is done.
	Gate     bool     `json:"gate,omitzero"`
	Review   bool     `json:"review,omitzero"`
	Revision Revision `json:"revision,omitzero"`
}

// Check implements [Request].
func (s *ItemSpec) Check() error {
	if strings.TrimSpace(s.Title) == "" {
		return Errorf(CodeInvalid, "title is required")
	}
	if s.Goal && (s.Delay != 0 || s.Stall != 0 || len(s.Leases) > 0) {
		return Errorf(CodeInvalid, "a goal has no attempts, so it takes no delay, stall or lease; "+
			"give those to its children")
	}
	err := cmp.Or(checkText("title", s.Title, MaxTitleBytes), checkText("body", s.Body, MaxItemBodyBytes),
		checkIdentifier("key", s.Key, MaxKeyBytes), checkIdentifier("revision", s.Revision, MaxRevisionBytes),
		checkOptionalName("queue", s.Queue), checkOptionalName("agent", s.Assignee),
		checkRange("priority", &s.Priority, -MaxPriority, MaxPriority),
		checkCount("after", len(s.After)+len(s.AfterAny), MaxPrerequisites),
		checkIdentifier("parent", s.Parent, MaxKeyBytes), checkItemLeases(s.Leases),
		checkRange("max_spend", &s.MaxSpend, 0, MaxUnits), checkStall(s.Stall),
		checkMillis("delay_ms", &s.Delay, 0, MaxLifetime), checkMillis("backoff_ms", s.Backoff, 0, MaxLifetime),
		checkRange("max_failures", s.MaxFailures, 1, maxFailures), checkRange("cost", s.Cost, 0, MaxUnits))
	if s.Timeout != 0 {
		err = cmp.Or(err, checkMillis("timeout_ms", &s.Timeout, minTimeout, MaxLifetime))
	}
	for _, ref := range s.After {
		err = cmp.Or(err, checkRequiredIdentifier("each of after", ref, MaxKeyBytes))
	}
	for _, ref := range s.AfterAny {
		err = cmp.Or(err, checkRequiredIdentifier("each of after_any", ref, MaxKeyBytes))
	}
	return err
}

// Acting is the part that an agent's request to change work or mail has.
type Acting struct {
	Mutation
	Session SessionID `json:"session"`
}

// Check implements [Request].
func (a *Acting) Check() error {
	return cmp.Or(a.Mutation.Check(), checkSessionID("session", &a.Session))
}

// Actor returns the session that acts.
func (a *Acting) Actor() SessionID { return a.Session }

// AddRequest is sent to [WorkAdd], and answered with an [AddReply].
type AddRequest struct {
	Acting
	ItemSpec
}

// Check implements [Request].
func (r *AddRequest) Check() error { return cmp.Or(r.Acting.Check(), r.ItemSpec.Check()) }

// AdminAddRequest is sent to [AdminWorkAdd], and answered with an [AddReply].
type AdminAddRequest struct {
	Order
	ItemSpec
}

// Check implements [Request].
func (r *AdminAddRequest) Check() error { return cmp.Or(r.Order.Check(), r.ItemSpec.Check()) }

// AddReply carries the item that was added.
type AddReply struct {
	Item Item `json:"item"`
	// Existing is set if an item already had the key, so that nothing was added or changed.
	Existing bool `json:"existing,omitzero"`
}

// Import is items to add, all or none. An item's parent and prerequisites may be the keys of others among them.
//
// Items that do not fit in one request go in several, with one random Batch and
// Part counting from 0. All but the last set More, and are only held, for a minute.
// If the mesh has lost one, the next is refused as not found: start again from the first.
//
//schema:rule {"anyOf": [{"required": ["batch"]}, {"properties": {"part": {"const": 0}, "more": {"const": false}}}]}
type Import struct {
	Items []ItemSpec `json:"items" schema:"max=MaxImportItems"`
	Batch string     `json:"batch,omitzero" schema:"max=MaxRequestIDBytes"`
	Part  int        `json:"part,omitzero" schema:"max=MaxImportItems"`
	More  bool       `json:"more,omitzero"`
	// Goal, in the last part, is added too, as a goal and as the parent of each item that names none. If an item has
	// its key, nothing is added.
	Goal *ItemSpec `json:"goal,omitzero"`
}

// Check implements [Request]. Its refusal's Index counts within this part.
func (r *Import) Check() error {
	if err := (Upload{r.Batch, r.Part, r.More}).check("an import"); err != nil {
		return err
	}
	if r.Goal != nil && r.More {
		return Errorf(CodeInvalid, "the goal goes in the last part")
	}
	if r.Goal != nil {
		goal := *r.Goal
		goal.Goal = true
		if err := goal.Check(); err != nil {
			return err
		}
	}
	for i := range r.Items {
		if err := r.Items[i].Check(); err != nil {
			return AtIndex(i, err)
		}
	}
	return checkCount("items", len(r.Items), MaxImportItems)
}

// ImportRequest is sent to [WorkImport], and answered with an [ImportReply].
type ImportRequest struct {
	Acting
	Import
}

// Check implements [Request].
func (r *ImportRequest) Check() error { return cmp.Or(r.Acting.Check(), r.Import.Check()) }

// AdminImportRequest is sent to [AdminWorkImport], and answered with an [ImportReply].
type AdminImportRequest struct {
	Order
	Import
}

// Check implements [Request].
func (r *AdminImportRequest) Check() error { return cmp.Or(r.Order.Check(), r.Import.Check()) }

// ImportReply has the id of each item of an import, in order. It is empty for a part that has More.
type ImportReply struct {
	IDs []ItemID `json:"ids" schema:"max=MaxImportItems"`
	// Existing counts those whose key an item already had.
	Existing int `json:"existing"`
	// Goal is the id of the import's goal. If that was there already, ExistingGoal is set, and there are no other ids.
	Goal         ItemID `json:"goal,omitzero"`
	ExistingGoal bool   `json:"existing_goal,omitzero"`
}
