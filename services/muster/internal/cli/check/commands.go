// Package check has the commands that check an installation.
package check

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals, root *cobra.Command) []*cobra.Command {
	return []*cobra.Command{doctorCommand(g), versionCommand(root)}
}
