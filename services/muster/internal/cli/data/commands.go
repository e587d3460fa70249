// Package data has the commands that back up, restore and verify the data.
package data

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	return []*cobra.Command{backupCommand(g), restoreCommand(g), repairCommand(g), verifyCommand(g)}
}
