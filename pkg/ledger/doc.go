// Package ledger reads and writes a fleet's facts. It serves the mesh alone,
// and its API may change.
//
// An [Entry] is a fact; a [Frame] is the entries in one JetStream message; a
// [State] is what replaying frames leaves, with no rules run. A [Mirror] keeps
// one process's State current, so that however many services that process hosts,
// each fact is decoded and held once. Each takes a [Feed] from it.
//
// Nothing here guesses: a ledger that is missing, of another life, shorter than
// it was or broken in its numbering is a [Damage].
package ledger
