// Package mesh hosts Muster's services in this process, on an embedded NATS
// server or on one that already runs. `muster up` and `muster serve` are thin
// wrappers around [Start]. For tests, package mustertest is shorter.
//
// # The data directory
//
// An embedded server syncs every write before it acknowledges it. Its directory holds:
//
//	jetstream/             the server's store
//	auth/                  the signing keys, if it has authentication
//	FLEET.head.json        the life and its last known head
//	lock                   nothing; the running process holds the kernel's lock on it, so never remove it
//	owner                  the pid, host and address of the last process to take the lock
//	FLEET-TIME-ID.backup   what a restore or a repair replaced, which may be removed
//
// The head file is one JSON object with format, life, seq (the last frame), n (the last fact), fact_seq (the frame with
// that fact) and at. It is outside the store because a damaged store can start with fewer frames and give no error. It
// is exact after a clean stop, and otherwise written twice a second. If it is unreadable, verify the data and remove
// it.
//
// NATS goes on acknowledging writes to files that were deleted or moved. So the mesh looks at its directory twice a
// second, or every 5 s while nothing is written, and stops if they were. The last second's writes may then be lost. It
// also misses a loss of frames newer than the head file, which takes a disk that ignores syncs.
//
// # What stops a mesh
//
// A start writes nothing and gives the cause if the ledger is missing, recreated, too short or purged by another, if a
// frame after the newest checkpoint is unreadable, if the ledger is trimmed and neither checkpoint can be read, if the
// format is newer, or if a restore has not finished. A running mesh stops if its ledger is deleted, replaced or cut
// short. On a cluster it first waits 10 s, since a server can give stale answers during an election.
//
// On a server of another's there is no head file, and the mesh cannot see the store's files. It notices a missing
// ledger only if the checkpoints remain, and a lost tail only if that reaches back to the newest checkpoint.
//
// A fleet lives in one JetStream domain. On a leaf with a domain of its own, the mesh refuses to create a fleet that
// the hub already has, if the hub answers within 5 s. If two fleets of one name are joined later, a copy that hears the
// other's frames stops, and neither ledger is damaged.
//
// # Connections
//
// On an existing NATS a copy has two connections. Agents and operators reach it on front. It reads and writes the
// streams and speaks to other services on backstage, since a flood fills the server's buffer for the connection that it
// arrives on. The gateway opens a third when it is first asked. On an embedded server each service has a front of its
// own.
//
// A partition can part the two, or both from the majority. So backstage probes the streams' leaders, leases and front
// each second, and a connection that has failed for 2 s tries the next server. A copy whose front cannot be reached
// renews no role. A server that is cut off looks like one that waits for an election, so connections also move during
// elections.
package mesh
