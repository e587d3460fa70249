// Package bridge keeps sessions for processes that know nothing of Muster. It
// serves the binary alone, and its API may change.
//
// A bridge is a client of the mesh and stores nothing. Each outside process has
// a seat, so a second or restarted bridge adopts its session, and learns from
// that seat's last ending whether an operator has sent the process away.
//
// A bridge that is stopped signs its sessions out. One that dies leaves them to
// be abandoned, with an alarm, unless another takes over within their grace.
package bridge
