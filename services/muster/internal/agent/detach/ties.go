package detach

import (
	"os"
	"os/exec"
)

// Ties are one side's ends of the pipes between a host and a supervisor.
type Ties struct {
	// Orders go to the supervisor, and end when the host has died.
	Orders *os.File
	// Reports and Output, which is the terminal's, go to the host.
	Reports, Output *os.File
}

// Close closes them all.
func (t Ties) Close() { _, _, _ = t.Orders.Close(), t.Reports.Close(), t.Output.Close() }

// Hosted is a supervisor as its host has it.
type Hosted struct {
	*exec.Cmd
	Ties
}
