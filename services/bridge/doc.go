// Package bridge keeps sessions for processes that know nothing of Muster. It
// serves the binary alone, and its API may change.
//
// A bridge is a client of the mesh and stores nothing. Each outside process has
// a seat, so a second or restarted bridge adopts its session, and learns from
// that seat's last ending whether an operator has sent the process away.
//
// A bridge that is stopped signs its sessions out. One that dies leaves them to
// be abandoned, with an alarm, unless another takes over within their grace.
//
// # Names
//
// An agent's name is the bridge's and the parts of the outside name, joined by "--". A part stays as it is if it is
// lower-case letters and digits with single "-" or "_" between them. Otherwise, or if the whole is over 64
// characters, the name is simplified and ends in "__" and an 80-bit digest of the original, so that "Code Review" and
// "code-review" stay two agents. The labels have the original.
//
// # Endings
//
// A process whose session was killed or retired stays off the roster while it runs under that name. A later bridge
// honours that for as long as the fleet recalls the ending. A session that expires is replaced, and so is a frozen
// agent's, within about 10s of the unfreeze.
package bridge
