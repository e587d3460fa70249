package wire

import "time"

// What an agent does with work, as itself.
const (
	WorkAdd       Endpoint = "agent.work.add"
	WorkImport    Endpoint = "agent.work.import"
	WorkTake      Endpoint = "agent.work.take"
	WorkWatch     Endpoint = "agent.work.watch"
	WorkNote      Endpoint = "agent.work.note"
	WorkWait      Endpoint = "agent.work.wait"
	WorkComplete  Endpoint = "agent.work.complete"
	WorkFail      Endpoint = "agent.work.fail"
	WorkRelease   Endpoint = "agent.work.release"
	EffectBegin   Endpoint = "agent.effect.begin"
	EffectSettle  Endpoint = "agent.effect.settle"
	MonitorTake   Endpoint = "agent.monitor.take"
	MonitorReport Endpoint = "agent.monitor.report"
	BudgetSpend   Endpoint = "agent.budget.spend"
)

// Reads of work.
const (
	QueryItem      Endpoint = "query.item"
	QueryItems     Endpoint = "query.items"
	QueryMonitors  Endpoint = "query.monitors"
	QueryBudgets   Endpoint = "query.budgets"
	QueryShouldRun Endpoint = "query.should_run"
)

// What an operator does with work.
const (
	AdminWorkAdd    Endpoint = "admin.work.add"
	AdminWorkImport Endpoint = "admin.work.import"
	WorkCancel      Endpoint = "admin.work.cancel"
	WorkRetry       Endpoint = "admin.work.retry"
	WorkApprove     Endpoint = "admin.work.approve"
	WorkReject      Endpoint = "admin.work.reject"
	EffectResolve   Endpoint = "admin.effect.resolve"
	BudgetSet       Endpoint = "admin.budget.set"
)

// The kinds of key that hold work.
const (
	KindItem    Kind = "item"    // [Item]
	KindBody    Kind = "body"    // [ItemBody]
	KindHandoff Kind = "handoff" // [Handoff]
	KindEffect  Kind = "effect"  // [Effect]
	KindMonitor Kind = "monitor" // [Monitor]
	KindBudget  Kind = "budget"  // [Budget]
	KindSpend   Kind = "spend"   // [Spend]
)

// The types of fact about work.
const (
	FactWorkAdded     FactType = "work.added"
	FactWorkDescribed FactType = "work.described"
	FactWorkReady     FactType = "work.ready"
	FactWorkTaken     FactType = "work.taken"
	FactWorkNoted     FactType = "work.noted"
	FactWorkUpdated   FactType = "work.updated" // Its state is as it was.
	FactWorkWaiting   FactType = "work.waiting"
	FactWorkDone      FactType = "work.done"
	FactWorkFailed    FactType = "work.failed"
	FactWorkCancelled FactType = "work.cancelled"
	FactWorkForgotten FactType = "work.forgotten" // Of any of these kinds.

	FactEffectBegun     FactType = "effect.begun"
	FactEffectCommitted FactType = "effect.committed"
	FactEffectAbsent    FactType = "effect.absent"
	FactEffectUnknown   FactType = "effect.unknown"

	FactMonitorStarted  FactType = "monitor.started"
	FactMonitorTaken    FactType = "monitor.taken"
	FactMonitorObserved FactType = "monitor.observed"
	FactMonitorEnded    FactType = "monitor.ended"

	FactBudgetSet     FactType = "budget.set"
	FactBudgetCharged FactType = "budget.charged"
	FactBudgetRemoved FactType = "budget.removed"
	FactBudgetSpent   FactType = "budget.spent"
)

// The kinds of alarm about work.
const (
	AlarmWorkFailed      AlarmKind = "work_failed"
	AlarmBudgetLow       AlarmKind = "budget_low"
	AlarmBudgetExhausted AlarmKind = "budget_exhausted"
)

// Limits on work. Text is measured as JSON, so a quote or a line end counts twice.
const (
	MaxItemBodyBytes    = 128 << 10
	MaxKeyBytes         = 512
	MaxRevisionBytes    = 256
	MaxQuestionBytes    = 1 << 10
	MaxResultBytes      = 16 << 10
	MaxProgressBytes    = 32 << 10
	MaxNextBytes        = 8 << 10
	MaxEvidenceBytes    = 64 << 10 // All of an item's; the oldest makes way.
	MaxIntentBytes      = 4 << 10
	MaxReceiptBytes     = 4 << 10
	MaxTargetBytes      = 4 << 10
	MaxObservationBytes = 16 << 10
	// MaxEffectsBytes bounds the keys, intents and receipts of all of an item's effects.
	MaxEffectsBytes = 384 << 10

	MaxPrerequisites = 500
	MaxEffects       = 500
	MaxSpends        = 100_000 // Of one item, and of one agent outside its attempts.
	MaxImportItems   = 20_000
	MaxImportBytes   = 32 << 20
	MaxPriority      = 1_000_000_000
	MaxUnits         = 1 << 50

	KeptAttempts = 20
	KeptGates    = 16
	// KeptItems and KeptItemBytes bound the finished items that are kept, however young, and all that they hold.
	// Those that are kept as the prerequisites of finished items are counted apart. Those that an
	// unfinished item keeps count against no limit, and are bounded only by how many such items may name.
	KeptItems     = 100_000
	KeptItemBytes = 512 << 20
	// MaxCrashes is how many sessions may die at one item before it fails.
	MaxCrashes = 20
	// MaxSignOuts is how many sessions may sign out amid an attempt at one item, with no error, before it fails.
	MaxSignOuts = 20

	MaxBackoff = 5 * time.Minute
	// ObserveWithin is how long an agent has to report on a monitor that it took.
	ObserveWithin = 5 * time.Minute
)
