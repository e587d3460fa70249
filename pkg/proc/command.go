package proc

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// Command says what to run.
type Command struct {
	// Args is the command line. Args[0] is looked up in the caller's PATH.
	Args []string
	// Env is the command's whole environment.
	Env []string
	// Dir is where it starts, if that can be entered, and otherwise where the caller is.
	Dir string
	// Stdin, Stdout and Stderr are handed to the command, and must all be set.
	// It also inherits any other descriptor that the caller inherited.
	Stdin, Stdout, Stderr *os.File
	// StopTimeout is the time between TERM and KILL, for Stop and for whatever
	// the command leaves behind.
	StopTimeout time.Duration
	// Deadline is in force from before the command starts.
	Deadline Deadline
}

// Deadline is when the guard stops the command by itself. The zero value is never.
type Deadline struct {
	// At is when TERM is sent.
	At time.Time
	// KillAfter is the time from At to KILL. It also cuts short a stop in progress.
	KillAfter time.Duration
}

// Exit is how a command ended.
type Exit struct {
	// Code is the command's exit status, or 128 plus the signal that ended it.
	Code int
	// Cause is what led to it.
	Cause Cause
	// AfterHangup is set if it is Interrupted only because it exited soon after a HUP, which it handled.
	// Programs also take HUP as an order to reload.
	AfterHangup bool
	// InterruptedLate is set if an INT, QUIT or TERM came after it had Finished, while what it left was still running.
	InterruptedLate bool
	// Leftovers name the processes that it left running when it Finished, and that had to be stopped.
	Leftovers []string
	// Survivors are the ids of processes that KILL did not end, such as those
	// of another user. They are for a person to read, not for signalling.
	Survivors []int
}

// Cause says why a command ended.
type Cause int

// The causes of an Exit.
const (
	// Finished means that it ended, well or badly, without being asked to.
	Finished Cause = iota
	// Interrupted means that it obeyed Signal, or the keyboard or a hangup.
	Interrupted
	// Stopped means that Stop reached it while it was running.
	Stopped
	// Overdue means that it was running when its Deadline passed.
	Overdue
	// Unguarded means that the guard died, so the command was killed.
	Unguarded
)

// ErrOverdue is returned by Start when the Deadline passed before the command could start.
var ErrOverdue = errors.New("the deadline passed before the command could start")

// StartError says that the command itself could not be executed.
type StartError struct {
	// Name is the command's Args[0].
	Name string
	// Reason is the system's explanation.
	Reason string
	// Code is what a shell would exit with: 127 if the command was not found, else 126.
	Code int
}

func (e *StartError) Error() string {
	return fmt.Sprintf("cannot run %q: %s", e.Name, e.Reason)
}
