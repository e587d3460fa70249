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
package work
