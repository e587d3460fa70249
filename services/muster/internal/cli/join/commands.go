// Package join has the commands that join coding agents to a fleet.
package join

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	return []*cobra.Command{setupCommand(g), mcpCommand(g), hookCommand(g)}
}
