// Package muster is the Go SDK for Muster.
//
// A [Client] is a connection to one fleet. [Client.Open] starts a [Session],
// which beats by itself until it is closed. A session takes a [Lease], whose
// context ends as soon as it can no longer be trusted, and before anyone else
// can be granted it. [Client.Watch] keeps an exact [View] of the fleet.
//
// Every call is retried until its context ends, for a minute at most, and a
// mutation takes effect once however often it is sent. Everything here is safe
// for concurrent use.
//
// # Stopping in time
//
// Work under [Lease.Context], and call [Lease.Release] even after that has ended. Until then the SDK assumes that you
// have not stopped, and keeps the lease from others while the session lives. After [ErrLapsed] you have
// [Session.Margin] to stop before a successor can start. A session without leases rides out any outage of the mesh.
// Nothing revives a session, so open another, at the same seat if it is the same process.
//
// A session is one holder, and has one attempt at a time. Open one for each worker, and for each goroutine that needs a
// slot of its own. A second goroutine that asks one session for overlapping resources gets [ErrHeld], or waits.
//
// # Unknown outcomes
//
// After [ErrUnavailable], a mutation may have been applied. A failed acquire or take is withdrawn in the background.
// Only if its session outlives being cut off for over two minutes can a lease be left behind, until the session ends or
// it is acquired again and released. A session whose opening failed so may exist, and is abandoned after its grace.
//
// # Panics
//
// A panic reaches your program as usual, and is never a clean ending. A deferred [Session.Close] then gives exit code
// 2, which raises an alarm and counts as a crash of the item. So does a Close after a handler called runtime.Goexit. If
// the program recovers and keeps its session, the attempt fails at the next take, or after one grace.
package muster
