package wire

import "cmp"

// FleetApply makes the fleet's queues, schedules, expectations, budgets and channels match a declaration, all or none.
// It removes only entries of the same owner, takes over those that have none, refuses another owner's, and never lifts
// a pause.
const FleetApply Endpoint = "admin.fleet.apply"

// KindApply is the kind of key that tells of an apply which changed something.
const KindApply Kind = "apply" // apply/fleet

// The types of fact about an apply. One that fits a commit has only the second.
const (
	FactApplyBegun FactType = "apply.begun"
	FactApplyDone  FactType = "apply.done" //schema:fact removes
	// FactApplyUndone follows the taking back of one that a crash cut short. No request saw it.
	FactApplyUndone FactType = "apply.undone" //schema:fact removes
)

// Limits on a declaration. Its size is limited as that of an import is.
const (
	MaxDeclared = 100_000 // The entries of a declaration.
)

// Applied is the state of the key that tells of an apply.
type Applied struct {
	Owner Owner `json:"owner"`
	// Differences counts the entries that it adds, changes or removes.
	Differences int `json:"differences"`
}

// Owner is the name of the fleet file that declares an entry. It follows the rule for agents' names.
//
//schema:like Agent
type Owner string

// ParseOwner lowers the case of name and checks it.
func ParseOwner(name string) (Owner, error) {
	owner := Owner(lowerASCII(name))
	return owner, checkName("fleet file", string(owner))
}

// QueueSpec describes a queue's policy.
type QueueSpec struct {
	Name Queue `json:"name"`
	// MaxRunning is how many of its items may run at once. By default any number may.
	MaxRunning int `json:"max_running,omitzero" schema:"max=maxRunning"`
}

// Check implements [Request].
func (s *QueueSpec) Check() error {
	return cmp.Or(checkName("queue", string(s.Name)), checkRange("max_running", &s.MaxRunning, 0, maxRunning))
}

// BudgetSpec describes a budget.
type BudgetSpec struct {
	Agent Agent `json:"agent"`
	Units int64 `json:"units" schema:"max=MaxUnits"`
	// Window is a day by default.
	Window Millis `json:"window_ms,omitzero" schema:"min=minWindow max=MaxLifetime"`
	Hard   bool   `json:"hard,omitzero"`
}

// Check implements [Request].
func (s *BudgetSpec) Check() error {
	err := cmp.Or(s.Agent.Check(), checkRange("units", &s.Units, 0, MaxUnits))
	if s.Window != 0 {
		err = cmp.Or(err, checkMillis("window_ms", &s.Window, minWindow, MaxLifetime))
	}
	return err
}

// Declared is one entry of a declaration. It has exactly one of its fields.
//
//schema:rule {"oneOf": [{"required": ["queue"]}, {"required": ["schedule"]}, {"required": ["expectation"]},
//schema:rule  {"required": ["budget"]}, {"required": ["channel"]}]}
type Declared struct {
	Queue       *QueueSpec       `json:"queue,omitzero"`
	Schedule    *ScheduleSpec    `json:"schedule,omitzero"`
	Expectation *ExpectationSpec `json:"expectation,omitzero"`
	Budget      *BudgetSpec      `json:"budget,omitzero"`
	Channel     *ChannelSpec     `json:"channel,omitzero"`
}

// Check implements [Request].
func (d *Declared) Check() error {
	var specs []Request
	if d.Queue != nil {
		specs = append(specs, d.Queue)
	}
	if d.Schedule != nil {
		specs = append(specs, d.Schedule)
	}
	if d.Expectation != nil {
		specs = append(specs, d.Expectation)
	}
	if d.Budget != nil {
		specs = append(specs, d.Budget)
	}
	if d.Channel != nil {
		specs = append(specs, d.Channel)
	}
	if len(specs) != 1 {
		return Errorf(CodeInvalid, "an entry must have exactly one of queue, schedule, expectation, budget and channel")
	}
	return specs[0].Check()
}

// Declaration is all that one owner wants the fleet to have.
type Declaration struct {
	Owner   Owner      `json:"owner"`
	Entries []Declared `json:"entries" schema:"max=MaxDeclared"`
	// CheckOnly asks for the differences, and changes nothing.
	CheckOnly bool `json:"check,omitzero"`
}

// Upload places one request among the several that carry a long list, as in an [Import].
type Upload struct {
	Batch string `json:"batch,omitzero" schema:"max=MaxRequestIDBytes"`
	Part  int    `json:"part,omitzero" schema:"max=MaxImportItems"`
	More  bool   `json:"more,omitzero"`
}

func (u Upload) check(what string) error {
	if u.Batch == "" && (u.More || u.Part != 0) {
		return Errorf(CodeInvalid, "%s in several parts needs a batch", what)
	}
	return cmp.Or(checkUTF8("batch", u.Batch), checkSize("batch", len(u.Batch), MaxRequestIDBytes),
		checkRange("part", &u.Part, 0, MaxImportItems))
}

// ApplyRequest is sent to [FleetApply], and answered with an [ApplyReply]. If one entry is at fault, the refusal's
// Index says which. Entries that do not fit in one request go in several, as those of an [Import] do.
//
//schema:rule {"anyOf": [{"required": ["batch"]}, {"properties": {"part": {"const": 0}, "more": {"const": false}}}]}
type ApplyRequest struct {
	Order
	Declaration
	Upload
}

// Check implements [Request]. Its refusal's Index counts within this part.
func (r *ApplyRequest) Check() error {
	for i := range r.Entries {
		if err := r.Entries[i].Check(); err != nil {
			return AtIndex(i, err)
		}
	}
	return cmp.Or(r.Order.Check(), checkName("owner", string(r.Owner)), r.check("a declaration"),
		checkCount("entries", len(r.Entries), MaxDeclared))
}

// ApplyReply says how the fleet differed from a declaration. It is empty for a part that has More.
type ApplyReply struct {
	Differences []Difference `json:"differences" schema:"max=MaxListLimit"`
	// Omitted counts the differences that are not listed: those that do not fit, or all of them if the request
	// is a repeat.
	Omitted int `json:"omitted,omitzero"`
	// Paused counts the declared schedules that stay paused.
	Paused int `json:"paused,omitzero"`
}

// Remedy is what makes an entry match its declaration.
//
//schema:is enum
type Remedy string

// The remedies.
const (
	RemedyAdd    Remedy = "add"
	RemedyChange Remedy = "change"
	RemedyRemove Remedy = "remove"
)

// Difference is one entry that did not match.
type Difference struct {
	// Kind is queue, schedule, expectation, budget or channel.
	Kind   Kind   `json:"kind"`
	Name   string `json:"name" schema:"max=MaxNameBytes"`
	Remedy Remedy `json:"remedy"`
	// Fields has what a change alters.
	Fields []FieldChange `json:"fields,omitempty"`
}

// FieldChange is a field's value before and after, each as JSON that is cut short if it is long. One that is not set is
// empty.
type FieldChange struct {
	Field string `json:"field"`
	From  string `json:"from,omitzero"`
	To    string `json:"to,omitzero"`
}
