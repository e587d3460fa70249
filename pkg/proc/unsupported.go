//go:build !linux && !darwin

package proc

import (
	"fmt"
	"os"
	"runtime"
)

// Check reports why this machine cannot guard a command, if it cannot.
func Check() error {
	return fmt.Errorf(
		"commands can be guarded only on Linux and macOS, not on %s; use WSL or a container, "+
			"or open the session from the program itself", runtime.GOOS)
}

// Self returns the error of Check.
func Self() (ID, error) { return ID{}, Check() }

// Running is never true on this system.
func (ID) Running() bool { return false }

// Terminate does nothing on this system.
func (ID) Terminate() {}

// Signals lists the signals that a caller should catch and pass to Signal.
func Signals() []os.Signal { return []os.Signal{os.Interrupt} }

// Process is never created on this system.
type Process struct{}

// Start returns the error of Check.
func Start(Command) (*Process, error) { return nil, Check() }

// Signal does nothing on this system.
func (*Process) Signal(os.Signal) {}

// Stop does nothing on this system.
func (*Process) Stop() {}

// SetDeadline does nothing on this system.
func (*Process) SetDeadline(Deadline) {}

// Done is never closed on this system.
func (*Process) Done() <-chan struct{} { return nil }

// Wait returns at once on this system.
func (*Process) Wait() Exit { return Exit{} }
