// Package look has the commands that show a fleet, and change nothing.
package look

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	return []*cobra.Command{
		whyCommand(g), lsCommand(g), watchCommand(g), historyCommand(g), logCommand(g), alarmsCommand(g),
		statusCommand(g),
	}
}
