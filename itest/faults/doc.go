// Package faults tests what Muster promises when a process is killed or paused, a server is cut off,
// a connection goes dark, or a clock jumps. Each test stages one named fault.
//
// MUSTER_LONG=1 adds the remaining cluster cases. BenchmarkWritesResume measures
// what each fault of a cluster costs.
//
// It times each fault from the election, or from the fault if there is none, until a client on each of three servers
// has had a write acknowledged. The targets are 3 s from there, and 15 s from the fault. The partition tests cut off
// the ledger's leader and the active copy's server, in each direction, while agents work.
//
//	go test ./itest/faults -run '^$' -bench WritesResume -benchtime 10x -timeout 1h
//	MUSTER_LONG=1 go test ./itest/faults -run Partition
package faults
