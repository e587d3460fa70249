// Package soak runs one `muster up` through spells of churn and rest, with a
// kill -9 midway. `go test` runs it briefly; for longer:
//
//	task soak TIME=30m
//
// The mesh keeps 50 resident sessions with leases, while 8 workers open, crash, lease, claim and count. In a long run
// each cycle is two minutes of that and one of rest. The run fails unless:
//
//   - At every sample, no leases overlap each other or another agent's claim, none outlives its session, every resident
//     still holds its own, and the counter has every acknowledged increment (P1, P4, P7, P9).
//   - Rest adds no frame, no goroutine and at most 2 MiB of heap, and the last rest is within a fifth of the first
//     half's peak (P11).
//   - After churn only the residents are left, and that is still so after the rest.
//   - The reboot resumes the same life (P9).
package soak
