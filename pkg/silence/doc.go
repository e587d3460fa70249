// Package silence measures how long each session has gone unheard, on a clock
// that runs only while the mesh is listening. It serves the mesh alone, and its
// API may change.
//
// Presence writes a [Digest] for each period. A [Clock] is a pure function of
// the ledger and those digests, so presence and the sweeper agree on the very
// digest at which a session's grace ran out.
package silence
