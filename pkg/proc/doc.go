// Package proc runs a command so that nothing it starts outlives its caller.
// It serves the mesh alone: its API may change in any release.
//
// # Three processes
//
//	caller ──▶ guard ──▶ command ──▶ whatever that starts
//
// Each is in a process group of its own. The guard is the caller's binary,
// executed again; importing this package is enough to make that work. It is the
// command's parent, so there is no moment at which the command runs unguarded,
// and it does all the signalling, so a paused caller delays nothing that was
// already ordered.
//
//   - When the caller dies, its socket closes and the guard kills everything.
//   - When the deadline passes, the guard stops everything without being asked.
//   - When the command exits, the guard gives what it left a moment, and stops the rest before reporting.
//   - When the guard dies, the caller kills everything.
//
// "Everything" is every descendant on Linux, where the guard adopts orphans. On
// macOS it is the command's group and those descendants whose parents still live.
// Other systems are refused.
//
// # Process ids
//
// An id is signalled only while it cannot have been reused: that of a child
// which the signalling goroutine has not reaped, or one whose start time has
// just been matched. Linux holds a pidfd across the match and the signal. An [ID]
// also has the boot, so that it can be kept on disk.
//
// # The terminal
//
// To a shell, the caller's group is the job, and the command is outside it. The
// guard hides that. It lends the command the terminal, at once if that is its
// input and output and otherwise when it first asks. It suspends the job when
// the command stops, and resumes the command with the job. A fourth process, the
// watcher (run-witness in ps), sits in the command's group to report what the terminal sends there.
package proc
