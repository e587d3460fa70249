package wire

import "time"

// What an agent does with work, as itself.
const (
	// WorkAdd adds an item.
	WorkAdd Endpoint = "agent.work.add"
	// WorkImport adds all of the items, or none.
	//
	// A refusal's `index` is the place of the item at fault: within its part if it is malformed, and otherwise within
	// the whole import.
	//
	// Items that do not fit in one request go in parts, with one random `batch` and `part` counting from 0. All but the
	// last set `more`, and are held in memory for a minute. If one was lost, the next is [CodeNotFound] with no
	// `index`: start again from part 0. A repeat of the last part gets the first answer, or that same refusal after a
	// failover or once it has made way for newer imports.
	//
	// A large import takes several commits, and other requests about work wait for the last. Facts and counts may show
	// a part that is then undone, but no worker is given it.
	WorkImport Endpoint = "agent.work.import"
	// WorkTake starts an attempt at the next ready item, or returns the one that the session has.
	//
	// A session has one attempt at a time, whatever the queue. The attempt names itself by its session, its item's
	// whole id and its fence. Once it is over, its writes are [CodeStaleFence], or [CodeNotLive] if its session has
	// ended.
	//
	// With `wait_ms`, a take waits in line. To call off one that went unanswered, repeat it under its `request_id` with
	// no wait, and release any item that this returns. No copy of it is granted one later.
	//
	// An attempt may run for its item's whole `timeout_ms`. Its `deadline` and `left_ms` add time to stop in: a tenth
	// of that, and at most a tenth of the session's grace. With `stall_ms` it must show progress that often, by a note
	// or by a beat with `progress`, a status or a note. Like silence, that time counts only while the mesh listens. Its
	// session cannot release the item's leases.
	WorkTake Endpoint = "agent.work.take"
	// WorkWatch is refused as soon as the attempt is over, and otherwise answered after the wait.
	WorkWatch Endpoint = "agent.work.watch"
	// WorkNote changes the handoff. What is absent is left as it is, and evidence is added.
	WorkNote Endpoint = "agent.work.note"
	// WorkWait ends the attempt and has the item wait, unless what it would wait for is already so. It takes exactly
	// one of a delay, a gate, a monitor, an effect and its children.
	WorkWait Endpoint = "agent.work.wait"
	// WorkComplete makes the item done, or puts its result up for review. With unfinished children, it waits for
	// them instead.
	//
	// With `take`, it also takes that queue's next item in the same commit. That never waits, and takes nothing if the
	// completion may free many items or a parent, since they may come first. In the reply to a repeat, `next` is
	// whatever attempt the session has now. An older mesh refuses the field as [CodeInvalid], and changes nothing.
	WorkComplete Endpoint = "agent.work.complete"
	// WorkFail ends the attempt as a failure.
	WorkFail Endpoint = "agent.work.fail"
	// WorkRelease gives the item back, as no failure.
	WorkRelease Endpoint = "agent.work.release"
	// EffectBegin declares an action, which may be taken only if the effect in the reply is open.
	//
	// A committed effect is returned with its receipt, and an absent one is opened again. One that is open or unknown
	// is [CodeConflict], and the refusal has the effect that is in the way. While any effect of the item is unknown, no
	// other can be opened. While one is open or unknown, the item cannot complete.
	EffectBegin Endpoint = "agent.effect.begin"
	// EffectSettle says what became of an effect that is open or unknown.
	//
	// After a readback, give the `etag` of the refusal's effect as `if_match`. If two parts of an attempt read it back
	// at once, the slower is then refused, and cannot undo what the other has begun.
	EffectSettle Endpoint = "agent.effect.settle"
	// MonitorTake takes the monitor that has been due the longest, or returns the one that the session has.
	MonitorTake Endpoint = "agent.monitor.take"
	// MonitorReport says what an observer found.
	//
	// The same observation raises `unchanged`. Another, or `final`, wakes the item. An error, another revision than the
	// one awaited, or no report within [ObserveWithin] sets `problem`, puts `unchanged` back to 0 and leaves the
	// observation as it was. Observing costs nothing.
	MonitorReport Endpoint = "agent.monitor.report"
	// BudgetSpend counts units once for each key: among all attempts at the item, or with no item, for the agent.
	//
	// Outside an item, a key is remembered for a day. The same key with other units is [CodeConflict]. A spend is never
	// refused for being over a budget, so `spent` can pass `units`.
	BudgetSpend Endpoint = "agent.budget.spend"
)

// Reads of work.
const (
	// QueryItem shows all that is known of an item.
	QueryItem Endpoint = "query.item"
	// QueryItems lists items without their bodies, oldest first. Each field narrows the list.
	QueryItems Endpoint = "query.items"
	// QueryMonitors lists the monitors that are watching, in the order of their items.
	QueryMonitors Endpoint = "query.monitors"
	// QueryBudgets lists budgets, in the order of their agents' names.
	QueryBudgets Endpoint = "query.budgets"
	// QueryShouldRun asks whether an agent should start new work.
	QueryShouldRun Endpoint = "query.should_run"
)

// What an operator does with work.
const (
	// AdminWorkAdd adds an item as the operator.
	AdminWorkAdd Endpoint = "admin.work.add"
	// AdminWorkImport adds all of the items or none, as the operator.
	AdminWorkImport Endpoint = "admin.work.import"
	// WorkCancel finishes an item as cancelled, and ends its attempt. So it does with what is unfinished beneath it.
	WorkCancel Endpoint = "admin.work.cancel"
	// WorkRetry starts a failed or cancelled item again, lifts a restore's hold, or cuts short a wait.
	//
	// Starting again puts the item's failures, crashes and sign-outs back to 0, and leaves its handoff and effects as
	// they were.
	WorkRetry Endpoint = "admin.work.retry"
	// WorkApprove passes the gate that an item waits at.
	WorkApprove Endpoint = "admin.work.approve"
	// WorkReject refuses the gate that an item waits at.
	WorkReject Endpoint = "admin.work.reject"
	// EffectResolve says whether an unknown effect happened.
	EffectResolve Endpoint = "admin.effect.resolve"
	// BudgetSet gives an agent a budget, changes it or removes it.
	BudgetSet Endpoint = "admin.budget.set"
)

// The kinds of key that hold work.
const (
	KindItem    Kind = "item"    // item/<id>
	KindBody    Kind = "body"    // body/<item>
	KindHandoff Kind = "handoff" // handoff/<item>
	KindEffect  Kind = "effect"  // effect/<item>/<key>
	KindMonitor Kind = "monitor" // monitor/<item>
	KindBudget  Kind = "budget"  // budget/<agent>
	KindSpend   Kind = "spend"   // spend/item/<item>/<key> or spend/agent/<agent>/<key>
)

// The types of fact about work.
const (
	FactWorkAdded     FactType = "work.added"     //schema:fact of=item
	FactWorkDescribed FactType = "work.described" //schema:fact of=body
	FactWorkReady     FactType = "work.ready"     //schema:fact of=item state=ready
	FactWorkTaken     FactType = "work.taken"     //schema:fact of=item state=running
	FactWorkNoted     FactType = "work.noted"     //schema:fact of=handoff
	// FactWorkUpdated leaves the item's state as it was.
	FactWorkUpdated   FactType = "work.updated"   //schema:fact of=item
	FactWorkWaiting   FactType = "work.waiting"   //schema:fact of=item state=waiting
	FactWorkDone      FactType = "work.done"      //schema:fact of=item state=done
	FactWorkFailed    FactType = "work.failed"    //schema:fact of=item state=failed
	FactWorkCancelled FactType = "work.cancelled" //schema:fact of=item state=cancelled
	FactWorkForgotten FactType = "work.forgotten" //schema:fact of=item,body,handoff,effect,monitor,spend removes

	FactEffectBegun     FactType = "effect.begun"     //schema:fact state=open
	FactEffectCommitted FactType = "effect.committed" //schema:fact state=committed
	FactEffectAbsent    FactType = "effect.absent"    //schema:fact state=absent
	FactEffectUnknown   FactType = "effect.unknown"   //schema:fact state=unknown

	FactMonitorStarted  FactType = "monitor.started"
	FactMonitorTaken    FactType = "monitor.taken"
	FactMonitorObserved FactType = "monitor.observed"
	FactMonitorEnded    FactType = "monitor.ended"

	FactBudgetSet     FactType = "budget.set"
	FactBudgetCharged FactType = "budget.charged" // A new window makes no fact.
	FactBudgetRemoved FactType = "budget.removed" //schema:fact removes
	FactBudgetSpent   FactType = "budget.spent"   //schema:fact of=spend
)

// The kinds of alarm about work.
const (
	AlarmWorkFailed      AlarmKind = "work_failed"
	AlarmBudgetLow       AlarmKind = "budget_low"
	AlarmBudgetExhausted AlarmKind = "budget_exhausted"
)

// The kinds of alarm that stand until their cause is gone, and are then cleared. Each is raised once for what it is
// about, whatever the dedupe window. All but the first two wait for the fleet's patience.
const (
	AlarmGoalStuck         AlarmKind = "goal_stuck"
	AlarmSpendCapped       AlarmKind = "spend_capped"
	AlarmGateWaiting       AlarmKind = "gate_waiting"
	AlarmEffectUnknown     AlarmKind = "effect_unknown"
	AlarmMonitorUnattended AlarmKind = "monitor_unattended"
	AlarmQueueUnserved     AlarmKind = "queue_unserved"
	AlarmAgentBlocked      AlarmKind = "agent_blocked"
)

// Stands reports whether alarms of the kind stand until their cause is gone.
func (k AlarmKind) Stands() bool {
	switch k {
	case AlarmGoalStuck, AlarmSpendCapped, AlarmGateWaiting, AlarmEffectUnknown, AlarmMonitorUnattended,
		AlarmQueueUnserved, AlarmAgentBlocked, AlarmAgentAbsent, AlarmScheduleRefused, AlarmOperatorMessaged:
		return true
	default:
		return false
	}
}

// Limits on work. Text is measured as JSON, so a quote or a line end counts twice.
const (
	MaxItemBodyBytes    = 128 << 10 // An item's body.
	MaxKeyBytes         = 512       // The key of an item, an effect or a spend.
	MaxRevisionBytes    = 256       // A revision.
	MaxQuestionBytes    = 1 << 10   // A gate's question.
	MaxResultBytes      = 16 << 10  // An item's result.
	MaxProgressBytes    = 32 << 10  // A handoff's progress.
	MaxNextBytes        = 8 << 10   // A handoff's next step.
	MaxEvidenceBytes    = 64 << 10  // An item's evidence; the oldest makes way. One note may add a quarter of it.
	MaxIntentBytes      = 4 << 10   // An effect's intent.
	MaxReceiptBytes     = 4 << 10   // An effect's receipt.
	MaxTargetBytes      = 4 << 10   // A monitor's target.
	MaxObservationBytes = 16 << 10  // What a monitor saw.
	// MaxEffectsBytes bounds the keys, intents and receipts of all of an item's effects, with room set aside for
	// each receipt still to come. Beyond it, another is refused as [CodeFull].
	MaxEffectsBytes = 384 << 10

	MaxPrerequisites = 500           // An item's prerequisites, of both kinds.
	MaxEffects       = 500           // An item's effects. Another is refused as [CodeFull].
	MaxSpends        = 100_000       // Of one item, and of one agent outside its attempts. Another is [CodeFull].
	MaxImportItems   = 20_000        // The items of one import, in all its parts.
	MaxImportBytes   = 32 << 20      // The size of one import, in all its parts.
	MaxPriority      = 1_000_000_000 // A priority, either side of zero.
	MaxUnits         = 1 << 50       // A budget, a cost or a spend.

	KeptAttempts = 20 // An item's latest attempts, each with 1KiB of its note.
	KeptGates    = 16 // An item's latest gates, each with 1KiB of its note.
	// KeptItems and KeptItemBytes bound the finished items that are kept, however young, and all that they hold.
	// A family goes as a whole. Those that are kept as the prerequisites of finished items are counted apart. Those
	// that an unfinished item keeps count against no limit, and are bounded only by how many such items may name.
	KeptItems     = 100_000
	KeptItemBytes = 512 << 20
	// MaxCrashes is how many sessions may die at one item before it fails.
	MaxCrashes = 20
	// MaxSignOuts is how many sessions may sign out amid an attempt at one item, with no error, before it fails.
	MaxSignOuts = 20

	MaxBackoff = 5 * time.Minute // The wait after a failure.
	// ObserveWithin is how long an agent has to report on a monitor that it took.
	ObserveWithin = 5 * time.Minute
)
