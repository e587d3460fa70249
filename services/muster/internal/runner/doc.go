// Package runner keeps a command and a session in step, for `muster run`.
//
// It opens the session and takes the lease before the command starts, and gives
// them up only after the command and all that it started have ended. In between,
// it stops the command if the mesh says so, and tells the guard (see package proc)
// how long the lease can be trusted, so that the command stops in time even if
// this process cannot act. With Restart it does all that again, at the same seat,
// until the command succeeds or somebody means it to stop.
package runner
