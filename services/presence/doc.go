// Package presence is the service that hears beats. It serves the mesh alone,
// and its API may change.
//
// It owns the stream of digests, sessions' statuses and the bucket of live
// sessions. It answers a beat only once that beat is in a stored digest, and
// attests only time in which it would have heard any beat that was sent.
//
// While no copy listens, the clock of silence stands still. The next one takes
// up the clock from the stream, or starts it from zero if that is lost.
//
// It cuts a digest every 100 ms, or 250 ms with no sessions, or after as little as 4 ms if a beat awaits its answer.
// The cut is a marker sent from backstage to the beats' own subscription, so a digest vouches only for what was
// drained, and only while beats from the majority's side arrive.
//
// Once a grace has run out, no later beat counts. Such a beat is refused only when the ledger shows the ending, because
// a refusal is final. A presence that loses the stream takes a new fence, which voids the sweeps that read its digests.
//
// Beats are shed once 200,000 wait for an answer from the busiest agents or 400,000 from any, or when a session repeats
// its beat while its agent is owed 10,000 answers. At most 50,000 wait for the ledger to show their session. Presence
// also times stalls, since beats and the facts of notes both reach it.
package presence
