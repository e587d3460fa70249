// Package sim has only tests. They run the real rules of leases, work, inbox and edges, and the core of
// package txn, with no clock, connection or goroutine of their own.
//
// Each file in testdata is a transcript; script_test.go lists its commands. The simulation loses, repeats and
// reorders requests, commits and replies, kills sessions and moves roles, and checks the promises after each step.
// It has two casts of clients: a crowd with loose items and mail, and a team with goals.
// A seed replays a run exactly:
//
//	go test ./services/mesh/internal/sim -run Simulation/team -sim.seed 7 -v
//
// In the team's runs, agents and an operator plan, spend and give orders at random. The operator repairs a failure
// beneath a parent only when an alarm says that it is stuck, or an item elsewhere needs it, and every item must still
// finish. The sharers' runs do the same with leases of every kind.
package sim
