// Package operate has the commands that an operator gives orders with.
package operate

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	return []*cobra.Command{
		killCommand(g), freezeCommand(g), unfreezeCommand(g), settingsCommand(g), credsCommand(g), benchCommand(g),
	}
}
