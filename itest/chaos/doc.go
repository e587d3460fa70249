// Package chaos holds Muster to its promises while things break.
//
// A run starts stock NATS servers and two copies of `muster serve` as real
// processes on loopback. It kills, pauses and restarts them, cuts routes and
// connections, and loses replies, on a schedule drawn from a seed. Meanwhile clients
// hold leases, work on items and goals, send mail, and write down what they are told. So do
// a webhook and the outside world that effects act on. Then it lets everything finish,
// reads the ledger, and package check judges it all. Each checker must hold on that
// evidence, and must fail once it has been doctored.
//
//	go test ./itest/chaos                                # one short run, with seed 1
//	go test ./itest/chaos -v -chaos.seed=7               # another schedule; 0 draws one
//	go test ./itest/chaos -chaos.servers=3 -chaos.time=1m -chaos.runs=10 -timeout=0
//	go test ./itest/chaos -chaos.evidence=FILE           # judge a kept run again
//
// A seed fixes the plan of faults and each client's dice, but not how they
// interleave, so a failure may not repeat. A failed run prints its seed, and keeps
// the evidence and the processes' output in a directory that it names;
// -chaos.keep does so for every run.
//
// Whatever the seed, every client plays its part through once before the faults
// begin. A run kills every server at once, kills the ledger's writer midway through an
// import, and pauses the sweeper until it is deposed. In a cluster it also cuts off the
// ledger's leader. A slow machine makes a run longer, and changes no verdict.
//
// With -v, a run prints for how long each fault held up writes, and the last is
// followed by a count of all runs' faults by kind.
//
// # Faults
//
//   - One server, the ledger's leader or all servers are killed, terminated or paused.
//   - So are one copy or both: the writer, the sweeper, or one midway through an import. A copy's connections are also
//     cut, or lose their replies.
//   - The routes of one server, or one route alone, are cut both ways or either way, or flap. Two in three such faults
//     last 1 to 6 s, and the rest 13 to 25 s.
//   - A client's connections are cut or lose their replies, or it loses one reply and repeats the request late.
//
// About a third of the faults of servers, routes and copies strike the recovery from the one before.
//
// # Clients
//
//   - Agents contend for leases, and increment a counter. Some stall past their grace and then write. Others only beat,
//     through the SDK with every server's URL, or on one server alone.
//   - Sessions ask for slots and shared leases, and write whether or not those let them. A reader tries to pass a
//     writer in line.
//   - Workers add, import and finish items, pass gates, and use up budgets. They crash, fall silent or stall at any
//     step. The outside world would take an action twice.
//   - A lead splits an item, waits, repairs a failed child, and tries orders beyond its authority. Caps and hard
//     budgets are reached and raised. Items contend for resources with each other, and with sessions.
//   - Listeners answer messages, and members post, peek and mark, and all die likewise. In a run of 30 s or more, a
//     member falls behind a channel that overflows.
//   - The webhook fails some attempts, and always refuses some bodies.
//
// Porcupine checks sessions, records, and the leases on paths that no item names for linearizability, with each
// timed-out call as possibly applied. Only staged tests cover claims, edges, monitors, signals, stalls, output, mutes,
// schedules, an operator's resolving of effects, and restores. For long runs:
//
//	task chaos SERVERS=3 RUNS=12 TIME=4m
package chaos
