// Package leases is the service that owns every grant, and the only writer of
// the ledger. It serves the mesh alone, and its API may change.
//
// It decides in package rules, appends, and only then replies. A frame is stored
// only if its writer had read the one before, so a copy that has been deposed
// can neither write nor, since every answer waits for a frame, answer.
//
// When the active copy dies, a standby takes over by appending. Nothing is lost
// but the line of waiters and the time of each role's last renewal.
package leases
