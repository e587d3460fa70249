// Package session keeps a process in a session, for `muster run`, the servers and coding agents.
//
// A [Keeper] opens the first session and replaces each one that time or silence ends. It never
// replaces one that somebody ended, and it asks the mesh which it was rather than guess. It is the
// one writer of the process's status, so the newest word wins, and the next session inherits it.
package session
