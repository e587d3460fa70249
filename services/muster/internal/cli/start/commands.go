// Package start has the commands that host a mesh, or run an agent or a bridge.
package start

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	return []*cobra.Command{
		initCommand(), upCommand(g), applyCommand(g), hostCommand(g), serveCommand(g), runCommand(g), bridgeCommand(g),
	}
}
