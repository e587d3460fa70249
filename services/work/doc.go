// Package work is the service that keeps items of work, so that any session can
// tell what is known, what is allowed and what comes next. It serves the mesh
// alone, and its API may change.
//
// It owns the keys of items, bodies, handoffs, effects, monitors, signals, budgets,
// spends and queues, and of the alarms that stand. An item has one current attempt, which only its live session can
// write to. The rules are pure, in one package for each concern; this one indexes their states and runs them under
// package txn.
//
// While no copy runs, nothing is taken or finished and work's queries go
// unanswered. The next holder first ends the attempts whose sessions have ended.
//
// Its time never falls behind the ledger's, nor behind a time in a family or a gate, whose rules ask what came first.
// So once it has run on a machine whose clock was ahead, its timers wait for that time. It raises and clears the alarms
// that stand, and keeps a key for each so that no later holder repeats one. The parts of unfinished imports may take
// 256 MiB, and 200,000 takes, watches and awaits may wait.
//
// # Families and dispatch
//
// Each parent keeps running totals of what is beneath it, so a change costs a step for each ancestor. Whether an item
// can get on without a person is passed from prerequisite to dependant only when it changes, and counted among those
// totals, so being stuck is a comparison. A hold is written into each item that it stops, so that facts and counts are
// true; pausing 10,000 items makes 10,000 facts.
//
// A wait for a lease is not written, since it comes and goes with every grant. Such an item is set aside behind the one
// thing that was last found in its way, and looked at again when that changes. The order of those that were passed over
// is in memory, and a new holder's first takes find it again.
//
// An item that waits for another passed-over item has no place in leases' line, and any that it had is withdrawn.
// Otherwise the two orders could disagree, and a session between the two items would deadlock with both. No other place
// is withdrawn, since that could overtake the commit that starts its item.
//
// # Schedules, expectations and apply
//
// Work owns these, since a firing shares its item's commit, and an apply changes them together with queues and budgets.
// Each has one timer in the loop's queue, so those that are not due cost nothing. An expectation counts only the time
// in which leases was answering work's renewals. That reading is stored in one key for all of them, so it adds up over
// terms.
//
// An apply that is too large for one commit first stores a mark and the reverse of its changes, and its last commit
// removes the mark. A new holder that finds the mark takes the changes back before it does anything else.
package work
