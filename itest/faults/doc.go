// Package faults tests what Muster promises when a process is killed or paused, a server is cut off,
// a connection goes dark, or a clock jumps. Each test stages one named fault.
//
// MUSTER_LONG=1 adds the remaining cluster cases. BenchmarkWritesResume measures
// what each fault of a cluster costs.
package faults
