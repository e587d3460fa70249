// Package manage has the commands that manage detached runs.
package manage

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	return []*cobra.Command{attachCommand(g), logsCommand(g), retireCommand(g)}
}
