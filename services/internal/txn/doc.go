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
//
// A role cannot know the numbers that its facts will get. So an attempt's fence is the last fact's number plus its
// position among the changes not yet stored: it only rises, and is at most the number of its fact. A list takes a
// copy-on-write snapshot of its index in the loop, and scans that outside. A leases in the same process is handed
// commits and barriers directly, and checks them alike. At most 16,384 requests and 64 MiB wait to be decided, each for
// 30 s.
//
// # Adding to a service
//
//   - A handler commits changes, each with a fact's type, a key and its whole state.
//   - The service's Apply gets every key when a term begins, each change, and each undoing, so it must handle a
//     removal. To read another service's kind, name it in Follow too.
//   - A query's name begins with "query.". It is for Viewers, embeds no Acting, and has nil to answer a repeat.
//   - A key goes only by a change with Removed, from a request or from Tend. Mark that type of fact with the
//     generator's directive "fact removes". Nothing counts a key against a quota unless the service does.
//   - To keep a kind out of the protocol, write kind[private] in the table, and give its type with ledger.Private.
//   - An older leases refuses a kind or a field that it does not know, so work asks checkUpgraded before it commits
//     one.
package txn
