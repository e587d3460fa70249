// Package snapshot is the service that answers every query. It serves the mesh
// alone, and its API may change.
//
// It owns no keys. Before it answers, it passes a barrier through the ledger, so
// an answer has every commit that was acknowledged before the query was sent, or
// is marked stale. When it dies, another copy answers the same cursors and pages.
package snapshot
