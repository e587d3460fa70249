package wire

import (
	"cmp"
	"time"
)

// BudgetLevel is how much of a budget is used.
//
//schema:is enum
type BudgetLevel string

// The levels.
const (
	BudgetOK        BudgetLevel = "ok"
	BudgetLow       BudgetLevel = "low"       // At least 80%.
	BudgetExhausted BudgetLevel = "exhausted" // The agent gets no new work.
)

// Budget is how many units an agent may spend in each window. What a unit is, the operator decides.
type Budget struct {
	Agent  Agent       `json:"agent"`
	Units  int64       `json:"units" schema:"max=MaxUnits"`
	Window Millis      `json:"window_ms" schema:"min=minWindow max=MaxLifetime"`
	Spent  int64       `json:"spent"`
	Level  BudgetLevel `json:"level"`
	// Hard is set if the agent's attempts are stopped, as no failure, while it is exhausted.
	Hard  bool  `json:"hard,omitzero"`
	Owner Owner `json:"owner,omitzero"`
	// ResetsAt is when this window ends and the next begins.
	ResetsAt time.Time `json:"resets_at"`
	// ETag is only in the reply to [QueryBudgets].
	ETag ETag `json:"etag,omitzero"`
}

// BudgetRequest is sent to [BudgetSet], and answered with a [BudgetReply]. What is spent in the
// present window stays spent.
//
//schema:rule {"if": {"required": ["remove"], "properties": {"remove": {"const": true}}},
//schema:rule  "then": {"properties": {"units": false, "window_ms": false, "hard": false}},
//schema:rule  "else": {"required": ["units"]}}
type BudgetRequest struct {
	Order
	Agent Agent `json:"agent"`
	// Units is required, unless Remove is set.
	Units *int64 `json:"units,omitzero" schema:"max=MaxUnits"`
	// Window defaults to the one that the agent has, or else a day.
	Window *Millis `json:"window_ms,omitzero" schema:"min=minWindow max=MaxLifetime"`
	// Hard defaults to what the agent has, or else false.
	Hard   *bool `json:"hard,omitzero"`
	Remove bool  `json:"remove,omitzero"`
	// IfMatch is the [ETag] of the agent's present budget.
	IfMatch ETag `json:"if_match,omitzero"`
}

// Check implements [Request].
func (r *BudgetRequest) Check() error {
	if r.Remove == (r.Units != nil) || r.Remove && (r.Window != nil || r.Hard != nil) {
		return Errorf(CodeInvalid, "give either units, with or without window_ms and hard, or remove")
	}
	return cmp.Or(r.Order.Check(), r.Agent.Check(), r.IfMatch.check(), checkRange("units", r.Units, 0, MaxUnits),
		checkMillis("window_ms", r.Window, minWindow, MaxLifetime))
}

// BudgetReply carries an agent's budget, if it has one.
type BudgetReply struct {
	Budget *Budget `json:"budget,omitzero"`
}

// Spend is units that were counted.
//
//schema:rule {"dependentRequired": {"item": ["attempt"], "attempt": ["item"]}}
type Spend struct {
	Key     string    `json:"key" schema:"min=1 max=MaxKeyBytes"`
	Units   int64     `json:"units" schema:"max=MaxUnits"`
	Agent   Agent     `json:"agent"`
	Item    ItemID    `json:"item,omitzero"`
	Attempt int       `json:"attempt,omitzero" schema:"min=1"`
	At      time.Time `json:"at"`
}

// SpendRequest is sent to [BudgetSpend], and answered with a [SpendReply]. It
// records what was used, so it is not refused for being over the budget.
//
//schema:rule {"dependentRequired": {"item": ["fence"], "fence": ["item"]}}
type SpendRequest struct {
	Acting
	// Key makes it count once: among all attempts at the item, or with no item, for the agent.
	Key   string `json:"key" schema:"min=1 max=MaxKeyBytes"`
	Units int64  `json:"units" schema:"max=MaxUnits"`
	Item  ItemID `json:"item,omitzero"`
	Fence Fence  `json:"fence,omitzero"`
}

// Check implements [Request].
func (r *SpendRequest) Check() error {
	err := cmp.Or(r.Acting.Check(), checkRequiredIdentifier("key", r.Key, MaxKeyBytes),
		checkRange("units", &r.Units, 0, MaxUnits))
	if r.Item != "" || r.Fence != 0 {
		err = cmp.Or(err, checkItemID(&r.Item), checkFence("fence", r.Fence))
	}
	return err
}

// SpendReply carries a spend as it was first counted, and the asker's budget if it has one.
type SpendReply struct {
	Spend  Spend   `json:"spend"`
	Budget *Budget `json:"budget,omitzero"`
	// Cap is the one with the least left, of those of the item and its ancestors.
	Cap *SpendCap `json:"cap,omitzero"`
	// Capped is set if that cap or a hard budget is reached. Stop: any attempt is over.
	Capped bool `json:"capped,omitzero"`
}

// SpendCap is how much an item and all beneath it may spend, and have.
type SpendCap struct {
	Item     ItemID      `json:"item"`
	MaxSpend int64       `json:"max_spend" schema:"max=MaxUnits"`
	Spent    int64       `json:"spent"`
	Level    BudgetLevel `json:"level"`
}

// BudgetsRequest is sent to [QueryBudgets], and answered with [Budgets].
type BudgetsRequest struct {
	Agent Agent `json:"agent,omitzero"`
	Page  Page  `json:"page,omitzero"`
}

// Check implements [Request].
func (r *BudgetsRequest) Check() error { return checkOptionalName("agent", r.Agent) }

// Budgets carries budgets in the order of their agents' names.
type Budgets struct {
	Budgets  []Budget `json:"budgets" schema:"max=MaxListLimit"`
	NextPage Page     `json:"next_page,omitzero"`
}

// ShouldRunRequest is sent to [QueryShouldRun], and answered with a [Verdict].
type ShouldRunRequest struct {
	Agent Agent `json:"agent"`
	// Queue also makes the answer no unless it has an item that the agent could take.
	Queue Queue `json:"queue,omitzero"`
}

// Check implements [Request].
func (r *ShouldRunRequest) Check() error {
	return cmp.Or(r.Agent.Check(), checkOptionalName("queue", r.Queue))
}

// Grounds is the reason for a verdict.
//
//schema:is enum
type Grounds string

// The grounds. The first two are for yes.
const (
	GroundsClear     Grounds = "clear"
	GroundsLow       Grounds = "budget_low"
	GroundsExhausted Grounds = "budget_exhausted"
	GroundsFrozen    Grounds = "frozen"
	GroundsNoWork    Grounds = "no_work"
)

// Verdict says whether an agent should start new work.
//
//schema:rule {"if": {"properties": {"reason": {"enum": ["clear", "budget_low"]}}},
//schema:rule  "then": {"properties": {"run": {"const": true}}}, "else": {"properties": {"run": {"const": false}}}}
type Verdict struct {
	Run    bool    `json:"run"`
	Reason Grounds `json:"reason"`
	Why    string  `json:"why" schema:"min=1"`
	// AskAgain is after how long a no is worth asking about again. For a yes it is 0: ask before each piece of work.
	AskAgain Millis  `json:"ask_again_ms"`
	Budget   *Budget `json:"budget,omitzero"`
}
