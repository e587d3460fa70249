// Package join has the commands that join coding agents to a fleet.
package join

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/coding/viewer"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	return []*cobra.Command{setupCommand(g), mcpCommand(g), hookCommand(g), viewerCommand()}
}

// viewerCommand is only for a run to start.
func viewerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: viewer.Name + " -- CODEX...", Hidden: true, Args: cobra.MinimumNArgs(1)}
	reopen := cmd.Flags().Bool("reopen", false, "")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return viewer.Run(cmd.Context(), args, *reopen) }
	return cmd
}
