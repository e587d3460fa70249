// Package act has the commands that act inside a session.
package act

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	return []*cobra.Command{beatCommand(g), leaseCommand(g), claimCommand(g), recordCommand(g)}
}
