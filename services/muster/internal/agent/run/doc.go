// Package run keeps a command and a session in step, for `muster run`.
//
// It opens the session and takes the lease before the command starts, and gives them up only after
// the command and all that it started have ended. In between, it stops the command if the mesh says
// so. With Restart it does all that again, until the command succeeds or somebody means it to stop.
package run
