// Package txn is the decide, commit, answer loop of a service that answers requests from keys of its own.
//
// A [Core] makes every decision, and has no clock, connection or goroutine. [Serve] drives it on NATS,
// and package sim drives it from transcripts and from a seed.
//
// It works in batches. Each request is decided by the service's [Rules], and its changes are applied to
// them at once, so that the next request sees them. The batch is then committed, and only then is anyone
// answered. Meanwhile the next batch is decided. If leases refuses the commit because a session has ended
// or a lease is not free, the rules are put back as the ledger has them, and the requests of both
// batches are decided again.
//
// A query is decided only after a commit or a barrier, since the rules may lag or the role be lost. Any other
// request that changes nothing, such as one that is refused, is then decided a second time. A wait that
// merely runs out is answered without one, so idle workers append nothing.
//
// Upkeep comes before every request: the rules tend each key that they have touched, and each whose time
// has come. A new holder therefore finishes what the last one left before it answers anybody.
package txn
