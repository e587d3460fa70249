// Package work has the commands that give and do work.
package work

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	return []*cobra.Command{
		workCommand(g), queueCommand(g), scheduleCommand(g), expectCommand(g), effectCommand(g), monitorCommand(g),
		signalCommand(g), budgetCommand(g), shouldRunCommand(g),
	}
}
