// Package snapshot is the service that answers every query. It serves the mesh
// alone, and its API may change.
//
// It owns no keys. Before it answers, it passes a barrier through the ledger, so
// an answer has every commit that was acknowledged before the query was sent, or
// is marked stale. When it dies, another copy answers the same cursors and pages.
//
// An answer is stale while the head of the ledger cannot be confirmed, or presence is not listening. While the head is
// unconfirmed, what would be not found is unavailable. Views of the roster leave out an edge or a parent whose session
// is not on it.
//
// Watchers follow by long polls, and a prompt one gets a run of replies for one barrier. One reply is encoded for all
// that wait at a cursor. At most 16,384 queries are unanswered. A reply holds 1 MiB, a page about 512 KiB, and a status
// names 5,000 frozen agents.
package snapshot
