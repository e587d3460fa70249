package wire

import "time"

// QueryWhy follows a wait from link to link to its cause, and says what would free it.
const QueryWhy Endpoint = "query.why"

// Limits on a [Why].
const (
	MaxWaitLinks   = 24 // The links of a chain that `why` shows. The middle of a longer one is only counted.
	MaxOtherCauses = 8  // The further causes that `why` names. The rest are only counted.
	MaxFixes       = 4  // The fixes that `why` offers.
)

// WhyRequest is sent to [QueryWhy], and answered with a [Why]. It names an item, an agent or a resource.
//
//schema:rule {"oneOf": [{"required": ["item"]}, {"required": ["agent"]}, {"required": ["resource"]}]}
type WhyRequest struct {
	Item     ItemRef  `json:"item,omitzero"`
	Agent    Agent    `json:"agent,omitzero"`
	Resource Resource `json:"resource,omitzero"`
}

// Check implements [Request].
func (r *WhyRequest) Check() error {
	switch {
	case r.Item != "" && r.Agent == "" && r.Resource == "":
		return checkIdentifier("item", r.Item, MaxKeyBytes)
	case r.Item == "" && r.Agent != "" && r.Resource == "":
		return r.Agent.Check()
	case r.Item == "" && r.Agent == "" && r.Resource != "":
		return checkResource(&r.Resource)
	}
	return Errorf(CodeInvalid, "give one of: item, agent or resource")
}

// Outlook is what it takes for a wait to end. Clients must accept outlooks that they do not know.
//
//schema:is min=1 examples
type Outlook string

// The outlooks.
const (
	OutlookClear    Outlook = "clear"    // As far as the mesh knows, nothing in the chain needs a person.
	OutlookPerson   Outlook = "person"   // It goes on only once a person has acted.
	OutlookDeadlock Outlook = "deadlock" // It waits for things that wait for each other.
)

// Why is the account of one wait. Of several chains it has the shortest of those with the worst outlook.
type Why struct {
	Outlook Outlook `json:"outlook"`
	// Chain begins with what was asked about, and ends with the cause.
	Chain []WaitLink `json:"chain" schema:"min=1 max=MaxWaitLinks"`
	// Cycle, in a deadlock, is the number of the link that the last one waits for. The first is number 1.
	Cycle int `json:"cycle,omitzero" schema:"max=MaxWaitLinks"`
	// Fixes are what would free it, or hurry it. Any one will do, and the likeliest comes first.
	Fixes []Fix `json:"fixes" schema:"max=MaxFixes"`
	// HeldUp, if a person is needed, is a chain that ends at what was asked about. It begins with the farthest goal,
	// or else item or session, that waits for that.
	HeldUp []WaitLink `json:"held_up,omitempty" schema:"max=MaxWaitLinks"`
	// Others are further causes that it waits for a person to remove, and MoreOthers counts those left out.
	Others     []WaitLink `json:"others,omitempty" schema:"max=MaxOtherCauses"`
	MoreOthers int        `json:"more_others,omitzero"`
	// Partial is set if there was more than could be followed, so that the outlook may be worse.
	Partial bool `json:"partial,omitzero"`
}

// WaitLink says what one thing waits for. It names that thing, and whatever else its text speaks of.
type WaitLink struct {
	Reason WaitReason `json:"reason"`
	// Text is a sentence for a person.
	Text     string       `json:"text"`
	Item     ItemID       `json:"item,omitzero"`
	Agent    Agent        `json:"agent,omitzero"`
	Session  SessionID    `json:"session,omitzero"`
	Resource Resource     `json:"resource,omitzero"`
	Queue    Queue        `json:"queue,omitzero"`
	Schedule ScheduleName `json:"schedule,omitzero"`
	// Since is when this began, if that is known.
	Since time.Time `json:"since,omitzero"`
	// Presumed is set if the mesh cannot see the wait itself, as when a session may be waiting for one that it started.
	Presumed bool `json:"presumed,omitzero"`
	// Omitted counts the links that are left out before this one.
	Omitted int `json:"omitted,omitzero"`
}

// WaitReason is the kind of a [WaitLink]. Clients must accept reasons that they do not know.
//
//schema:is min=1 examples
type WaitReason string

// The reasons.
const (
	WaitChildren     WaitReason = "children"     // An item waits for one of its children.
	WaitChildless    WaitReason = "childless"    // A goal has no child left to wait for.
	WaitPrerequisite WaitReason = "prerequisite" // An item waits for a prerequisite, which a repair may have lost.
	WaitAncestor     WaitReason = "ancestor"     // An item waits for whatever holds an ancestor.
	WaitGate         WaitReason = "gate"         // An item needs approval.
	WaitPause        WaitReason = "pause"        // An item, a queue or a schedule is paused.
	WaitCap          WaitReason = "cap"          // An item has reached its cap.
	WaitRestore      WaitReason = "restore"      // A restore holds an item, or all leases.
	WaitMonitor      WaitReason = "monitor"      // An item waits for something outside to change.
	WaitEffect       WaitReason = "effect"       // It is unknown whether an effect happened.
	WaitTime         WaitReason = "time"         // An item or a schedule waits for its time.
	WaitFailed       WaitReason = "failed"       // An item failed or was cancelled.
	WaitRunning      WaitReason = "running"      // An item has an attempt, or a schedule an unfinished item.
	WaitDone         WaitReason = "done"         // An item is done.
	WaitWorker       WaitReason = "worker"       // An item is ready, and waits for a worker.
	WaitUnserved     WaitReason = "unserved"     // A queue has no worker that may take the item.
	WaitQueueFull    WaitReason = "queue_full"   // A queue runs as many items as it may.
	WaitBusy         WaitReason = "busy"         // A queue's workers have other items.
	WaitBudget       WaitReason = "budget"       // An agent has spent its budget.
	WaitLease        WaitReason = "lease"        // An item or a session waits for a resource.
	WaitLine         WaitReason = "line"         // Another is ahead in line for the resource.
	WaitHeld         WaitReason = "held"         // A session holds the resource.
	WaitSlots        WaitReason = "slots"        // All of the resource's slots are taken.
	WaitClaim        WaitReason = "claim"        // An agent has claimed the resource.
	WaitFree         WaitReason = "free"         // Nothing holds the resource.
	WaitItem         WaitReason = "item"         // A session waits for an item.
	WaitSubagent     WaitReason = "subagent"     // A session has started another, which waits.
	WaitAnswer       WaitReason = "answer"       // A session waits for the answer to a message.
	WaitBlocked      WaitReason = "blocked"      // A session says that it is blocked.
	WaitStalled      WaitReason = "stalled"      // A session shows no progress.
	WaitWork         WaitReason = "work"         // A worker has nothing to take.
	WaitActive       WaitReason = "active"       // A session waits for nothing that the mesh knows of.
	WaitFrozen       WaitReason = "frozen"       // An agent is frozen.
	WaitAbsent       WaitReason = "absent"       // An agent has no live session, or too few.
)

// Fix is something that an operator can do about a wait.
type Fix struct {
	Action FixAction `json:"action"`
	// Command does it, in a POSIX shell. A word in capitals is for the person to replace.
	Command string `json:"command"`
	// Text says what it leads to.
	Text string `json:"text"`
	// The rest name what it acts on.
	Item     ItemID       `json:"item,omitzero"`
	Agent    Agent        `json:"agent,omitzero"`
	Session  SessionID    `json:"session,omitzero"`
	Resource Resource     `json:"resource,omitzero"`
	Fence    Fence        `json:"fence,omitzero"`
	Queue    Queue        `json:"queue,omitzero"`
	Schedule ScheduleName `json:"schedule,omitzero"`
}

// FixAction is the kind of a [Fix]. Clients must accept actions that they do not know.
//
//schema:is min=1 examples
type FixAction string

// The actions.
const (
	FixApprove  FixAction = "approve"
	FixReject   FixAction = "reject"
	FixRetry    FixAction = "retry"
	FixSkip     FixAction = "skip"
	FixResume   FixAction = "resume"  // An item, a queue or a schedule.
	FixRaise    FixAction = "raise"   // An item's cap, a queue's, or an agent's budget.
	FixResolve  FixAction = "resolve" // An effect.
	FixAdd      FixAction = "add"     // A child.
	FixSignal   FixAction = "signal"
	FixStart    FixAction = "start"  // A worker, an observer, an agent, or a schedule's item.
	FixRevoke   FixAction = "revoke" // The lease with the fence, or else the claim on the resource.
	FixKill     FixAction = "kill"
	FixUnfreeze FixAction = "unfreeze"
	FixMessage  FixAction = "message" // Send one to the agent, or answer its own.
)
