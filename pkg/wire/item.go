package wire

import "time"

// ItemID is the UUID of an item of work.
//
//schema:like SessionID
type ItemID string

// Short returns the suffix of the id that tables show.
func (id ItemID) Short() string { return SessionID(id).Short() }

// ItemRef names an item by its id, by its key, or by an end of its id that no other has, of at least six characters.
//
//schema:is min=1 max=MaxKeyBytes
type ItemRef string

// Queue names the items that one kind of worker takes. It follows the rule for agents' names.
//
//schema:like Agent
type Queue string

// DefaultQueue is the queue used when none is named.
const DefaultQueue Queue = "default"

// ParseQueue lowers the case of name and checks it.
func ParseQueue(name string) (Queue, error) {
	queue := Queue(lowerASCII(name))
	return queue, checkName("queue", string(queue))
}

// Revision names the version of whatever is being worked on, such as a commit. Muster only compares it.
//
//schema:is max=MaxRevisionBytes
type Revision string

// ItemState is where an item stands.
//
//schema:is enum
type ItemState string

// The states of an item. The last three are finished.
const (
	ItemReady     ItemState = "ready"
	ItemRunning   ItemState = "running"
	ItemWaiting   ItemState = "waiting"
	ItemDone      ItemState = "done"
	ItemFailed    ItemState = "failed"
	ItemCancelled ItemState = "cancelled"
)

// Finished reports whether the item will stay as it is, unless it is retried or skipped.
func (s ItemState) Finished() bool { return s == ItemDone || s == ItemFailed || s == ItemCancelled }

// Obstacle is what a waiting item waits for.
//
// A pause or a cap shows as [ForOperator], but comes after a gate. A wait for children shows as [ForPrerequisites], but
// comes after an effect. A wait for a lease shows so too, and comes last. A prerequisite that failed or was cancelled
// holds its dependants until it is done.
//
//schema:is enum
type Obstacle string

// The obstacles. An item that has several shows the first of them, in this order.
const (
	ForOperator      Obstacle = "operator" // The fleet was restored, so its effects may have run.
	ForGate          Obstacle = "gate"
	ForPrerequisites Obstacle = "prerequisites"
	ForMonitor       Obstacle = "monitor"
	ForEffect        Obstacle = "effect" // An operator is to resolve an unknown one.
	ForTime          Obstacle = "time"   // A delay, or the backoff after a failure.
)

// Item is a piece of work that outlives its workers.
//
// A finished item is forgotten, with its parts and its key, after the fleet's retention, or sooner beyond [KeptItems]
// items or [KeptItemBytes]. A family is kept until its root has aged out.
//
// A prerequisite is kept, with its family, while an unfinished item has it. So is one that failed or was cancelled,
// while any item needs it; if it has a parent, its family instead ages from the end of the last family that needs it.
// One with a key and no parent is kept as long as any item that has it as a prerequisite, so that adding their plan
// again does not run it twice.
//
// The work service answers queries about items itself, so they are [CodeUnavailable] rather than stale. A change that
// spreads through a family may take several commits, and nobody is answered until the last.
//
//schema:like ItemSpec
//schema:rule {"if": {"properties": {"state": {"const": "waiting"}}},
//schema:rule  "then": {"required": ["waiting_for"]}, "else": {"not": {"required": ["waiting_for"]}}}
//schema:rule {"if": {"properties": {"state": {"enum": ["done", "failed", "cancelled"]}}},
//schema:rule  "then": {"required": ["finished_at"]}, "else": {"not": {"required": ["finished_at"]}}}
//schema:rule {"if": {"properties": {"state": {"const": "running"}}},
//schema:rule  "then": {"properties": {"attempts": {"contains": {"not": {"required": ["outcome"]}}, "maxContains": 1}}},
//schema:rule  "else": {"properties": {"attempts": {"items": {"required": ["outcome"]}}}}}
type Item struct {
	ID ItemID `json:"id"`
	// Serial orders items by age.
	Serial     uint64    `json:"serial" schema:"min=1"`
	State      ItemState `json:"state"`
	WaitingFor Obstacle  `json:"waiting_for,omitzero"`
	BlockedBy  Blocker   `json:"blocked_by,omitzero"`
	// HeldBy is set if what it waits for is that ancestor's: a start gate, prerequisites, a pause or a cap.
	HeldBy ItemID `json:"held_by,omitzero"`
	Queue  Queue  `json:"queue"`
	Title  string `json:"title" schema:"max=MaxTitleBytes"`
	// Body is only in the replies that show one whole item. Facts keep it under a key of its own.
	Body     string `json:"body,omitzero"`
	Key      string `json:"key,omitzero"`
	Priority int    `json:"priority"`
	Assignee Agent  `json:"assignee,omitzero"`
	Parent   ItemID `json:"parent,omitzero"`
	// After lists the prerequisites that must be done, and Needs those of them that are not. With more than 16,
	// it gets no new fact until the last is, so its last fact may name some that are.
	After []ItemID `json:"after,omitempty"`
	Needs []ItemID `json:"needs,omitempty" schema:"max=MaxPrerequisites"`
	// AfterAny lists the prerequisites that need only be finished. The replies to queries count those that are not
	// among its needs.
	AfterAny []ItemID     `json:"after_any,omitempty"`
	Imposed  []Imposition `json:"imposed,omitempty"`
	Leases   []ItemLease  `json:"leases,omitempty"`

	Stall    Millis `json:"stall_ms,omitzero"`
	MaxSpend int64  `json:"max_spend,omitzero"`
	// CappedBy is the agent that set its cap, and absent if an operator did.
	CappedBy    Agent  `json:"capped_by,omitzero"`
	Timeout     Millis `json:"timeout_ms,omitzero"`
	MaxFailures int    `json:"max_failures"`
	Backoff     Millis `json:"backoff_ms"`
	Cost        int64  `json:"cost"`
	Review      bool   `json:"review,omitzero"`
	// Goal is set if no worker takes it. It is done once it has children and all are done.
	Goal bool `json:"goal,omitzero"`

	Revision Revision `json:"revision,omitzero"`
	Gates    []Gate   `json:"gates,omitempty" schema:"max=KeptGates"`
	// Attempts are the last [KeptAttempts], oldest first.
	Attempts []Attempt `json:"attempts" schema:"max=KeptAttempts"`
	// Failures, Crashes and SignOuts count towards their limits, from the adding or the last retry.
	Failures  int       `json:"failures,omitzero"`
	Crashes   int       `json:"crashes,omitzero"`
	SignOuts  int       `json:"sign_outs,omitzero"`
	NotBefore time.Time `json:"not_before,omitzero"`
	// Awaits is set while the last attempt's wait for a monitor or an effect lasts.
	Awaits Obstacle `json:"awaits,omitzero" schema:"enum=monitor,effect"`
	// PausedBy and CancelledBy are the agents that paused and cancelled it, and absent if an operator did.
	PausedBy    Agent `json:"paused_by,omitzero"`
	CancelledBy Agent `json:"cancelled_by,omitzero"`
	// Edits counts the times that it was edited.
	Edits int `json:"edits,omitzero"`

	// These flags stand together so that they share one word: a mesh may hold a million items.

	// AwaitsChildren is set while the last attempt's wait for its children lasts.
	AwaitsChildren bool `json:"awaits_children,omitzero"`
	// Stuck is set while it waits for its children, something beneath it has failed or was cancelled, and nothing
	// else there can run without a person. [QueryAwait] also sets it for an item that is stranded by a prerequisite.
	Stuck bool `json:"stuck,omitzero"`
	// Paused is set for a pause of its own.
	Paused bool `json:"paused,omitzero"`
	// Skipped is set if it is done without having been completed.
	Skipped bool `json:"skipped,omitzero"`
	// WithParent is set if it was cancelled because its parent finished, and then a retry of that starts it again too.
	WithParent bool `json:"with_parent,omitzero"`
	// Restored is set from a restore until an operator retries the item.
	Restored bool `json:"restored,omitzero"`

	// Result is what the attempt that completed it said, or why it failed or was cancelled.
	Result string `json:"result,omitzero" schema:"max=MaxResultBytes"`

	// AddedBy is empty if an operator added it.
	AddedBy    Agent     `json:"added_by,omitzero"`
	AddedAt    time.Time `json:"added_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	// Why and Next tell a person why it is in its state, and the next legal step. Facts have neither.
	Why  string `json:"why,omitzero"`
	Next string `json:"next,omitzero"`
	// ETag is only in the replies to queries.
	ETag ETag `json:"etag,omitzero"`
}

// Resources returns those that its leases name.
func (i Item) Resources() []Resource {
	resources := make([]Resource, len(i.Leases))
	for n, lease := range i.Leases {
		resources[n] = lease.Resource
	}
	return resources
}

// Current returns the attempt that is running, or nil.
func (i Item) Current() *Attempt {
	if i.State != ItemRunning || len(i.Attempts) == 0 {
		return nil
	}
	return &i.Attempts[len(i.Attempts)-1]
}

// ItemBody is the state of the key that holds an item's body.
//
//schema:is name=body
type ItemBody struct {
	Item ItemID `json:"item"`
	Body string `json:"body" schema:"max=MaxItemBodyBytes"`
}

// Outcome is how an attempt ended.
//
// An attempt costs its agent's budget if it completed, failed, timed out or crashed. A lost attempt is a crash if its
// session was abandoned or exited with an error, and a sign-out if it otherwise closed without being retired. Its item
// is ready again at once, until [MaxCrashes] crashes or [MaxSignOuts] sign-outs fail it.
//
//schema:is enum
type Outcome string

// The outcomes.
const (
	OutcomeCompleted Outcome = "completed"
	OutcomeFailed    Outcome = "failed"
	OutcomeTimedOut  Outcome = "timed_out" // It ran for its limit, or stalled. That counts as a failure.
	OutcomeWaited    Outcome = "waited"
	OutcomeReleased  Outcome = "released"  // It gave the item back.
	OutcomeLost      Outcome = "lost"      // Its session ended.
	OutcomeCancelled Outcome = "cancelled" // Its item was cancelled, a cap was reached, or its lease was revoked.
)

// Attempt is one session's turn at an item.
//
//schema:rule {"dependentRequired": {"ended_at": ["outcome"], "outcome": ["ended_at"]}}
type Attempt struct {
	// Number counts an item's attempts from 1.
	Number int `json:"number" schema:"min=1"`
	// Fence is higher than that of every earlier attempt at any item.
	Fence     Fence     `json:"fence"`
	Agent     Agent     `json:"agent"`
	Session   SessionID `json:"session"`
	StartedAt time.Time `json:"started_at"`
	Deadline  time.Time `json:"deadline,omitzero"`
	// Stall is its item's as it began.
	Stall Millis `json:"stall_ms,omitzero"`
	// Spent is the units that were counted against it.
	Spent   int64     `json:"spent,omitzero"`
	EndedAt time.Time `json:"ended_at,omitzero"`
	Outcome Outcome   `json:"outcome,omitzero"`
	Note    string    `json:"note,omitzero" schema:"max=1024"`
}

// Handoff is what attempts have recorded for whoever comes next.
type Handoff struct {
	Item     ItemID     `json:"item"`
	Progress string     `json:"progress,omitzero" schema:"max=MaxProgressBytes"`
	Evidence []Evidence `json:"evidence"`
	// Revision is the one that the progress applies to.
	Revision Revision `json:"revision,omitzero"`
	Next     string   `json:"next,omitzero" schema:"max=MaxNextBytes"`
	// Attempt, Agent and At are those of the last note.
	Attempt int       `json:"attempt" schema:"min=1"`
	Agent   Agent     `json:"agent"`
	At      time.Time `json:"at"`
}

// Evidence is something that an attempt found to be so, at one revision.
type Evidence struct {
	Text     string   `json:"text" schema:"max=maxNoteEvidenceBytes"`
	Revision Revision `json:"revision,omitzero"`
	Attempt  int      `json:"attempt" schema:"min=1"`
}

// GateStage is when a gate holds its item.
//
//schema:is enum
type GateStage string

// The stages.
const (
	StageStart  GateStage = "start"
	StageMidway GateStage = "midway"
	StageReview GateStage = "review"
)

// GateState is where a gate stands.
//
//schema:is enum
type GateState string

// The states of a gate.
const (
	GatePending  GateState = "pending"
	GateApproved GateState = "approved"
	GateRejected GateState = "rejected"
	GateVoid     GateState = "void" // It was approved, and then the revision, the title or the body changed.
)

// Gate is a question for an operator about one revision of an item.
//
// Approving a review makes the item done, and approving another stage makes it ready. Rejecting fails it, or with
// `rework` makes it ready, which a start gate refuses.
//
// A change of revision voids each approval, except leave to start that named none. A new title or body voids them all,
// and leave to start is then asked for again. While the last start or midway gate is void or rejected, no effect can be
// opened, and a completion goes to review.
type Gate struct {
	Stage     GateStage `json:"stage"`
	State     GateState `json:"state"`
	Question  string    `json:"question,omitzero" schema:"max=MaxQuestionBytes"`
	Revision  Revision  `json:"revision,omitzero"`
	AskedAt   time.Time `json:"asked_at"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
	By        string    `json:"by,omitzero" schema:"max=MaxByBytes"`
	Note      string    `json:"note,omitzero" schema:"max=1024"`
	// Edited is set if it is void because the title or the body changed.
	Edited bool `json:"edited,omitzero"`
}

// WorkCounts sizes a fleet's work. Finished items count until they age out.
//
//schema:is name=counts
type WorkCounts struct {
	Ready     int `json:"ready"`
	Running   int `json:"running"`
	Waiting   int `json:"waiting"`
	Done      int `json:"done"`
	Failed    int `json:"failed"`
	Cancelled int `json:"cancelled"`
	// Gates counts the items that wait at one of their own.
	Gates          int `json:"gates"`
	UnknownEffects int `json:"unknown_effects"`
}
