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
package chaos
