// Package detach runs a command on a terminal of its own, and lets viewers come and go.
//
//	launcher ┄▶ supervisor ──▶ guard ──▶ command
//	                ▲
//	             viewers
//
// The supervisor is this binary again, with the launcher's arguments, as the first
// process of a new terminal. There it is an ordinary `muster run` or
// server, so its death kills the command as that of any other does. It also holds
// the terminal's other end, whose output it logs and offers to viewers.
//
// Reading that output never waits for a viewer, and nothing but a viewer's own
// input is ever written to the command's.
//
// A host starts its replicas under the same supervisor, but keeps [Ties] to each.
//
// # Viewers
//
// The supervisor emulates no terminal. Only the viewer that was last opened, resized or typed in gets the output
// unfiltered, and only while that is under a second old. Otherwise queries are left out, since a terminal would type
// its answers into the command's input. So are titles, links, images and the clipboard. A viewer that falls 4MiB
// behind skips ahead. A full-screen program that ignores a change of size is shown only by its recent output.
package detach

import "os"

// supervisorName leaves out the binary's, so that stopping a mesh by name stops no agent.
const supervisorName = "run-supervisor"

// IsSupervisor reports whether [Launch] or [Host] started this process.
func IsSupervisor() bool { return os.Args[0] == supervisorName }
