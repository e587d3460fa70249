// Package txn is the loop of a service that answers requests from keys of its
// own, as work and inbox do. It serves the mesh alone, and its API may change.
//
// It works in rounds. Each request is decided against the book, and its changes
// are applied to the book at once, so that the next request sees them. The round
// is then committed, and only then is anyone answered. If leases refuses the
// commit because a session has ended, the book is put back as the ledger has it,
// and those requests are decided again.
//
// A request that changes nothing, such as a refusal or a query, is decided a second
// time after a commit or a barrier, since the book may lag or the role be lost.
// A wait that merely runs out is answered without one, so idle workers append nothing.
//
// Upkeep comes before every request: the book tends each key that it has touched,
// and each whose time has come. A new holder therefore finishes what the last one left
// before it answers anybody.
package txn
