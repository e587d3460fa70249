// Package silence measures how long each session has gone unheard, on a clock
// that runs only while the mesh is listening. It serves the mesh alone, and its
// API may change.
//
// Presence writes a [Digest] for each period. A [Clock] is a pure function of
// the ledger and those digests, so presence and the sweeper agree on the very
// digest at which a session's grace ran out.
//
// A period with a reconnect or a dropped message, or one of over 500 ms, is a gap. It adds no time, and gives each
// session 5 s more to reconnect, once in each silence. A new presence starts with a gap. If every server restarts,
// digests in memory are lost and silences start from zero, so a NATS that keeps restarting keeps dead sessions alive.
//
// Every 30 s, digests also carry a summary of all silences, in parts, and the stream is purged behind it. That covers
// every session, not only the long silences, so that a reader who joins there agrees with presence exactly.
package silence
