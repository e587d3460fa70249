// Package command runs a command for `muster run`, the servers and `muster effect`.
//
// It runs under a guard (see package proc), which is told how long the session can be trusted, so it
// stops in time even if this process is paused or killed. Wrapping a command must change nothing that
// the manual does not state, and a failure that is this process's own must not be taken for the command's.
package command
