// Package presence is the service that hears beats. It serves the mesh alone,
// and its API may change.
//
// It owns the stream of digests, sessions' statuses and the bucket of live
// sessions. It answers a beat only once that beat is in a stored digest, and
// attests only time in which it would have heard any beat that was sent.
//
// While no copy listens, the clock of silence stands still. The next one takes
// up the clock from the stream, or starts it from zero if that is lost.
package presence
