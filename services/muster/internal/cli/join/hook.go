package join

import (
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/coding/hook"
)

const hookHelp = `Take one hook event of Claude Code or Codex on standard input; see: muster setup.

It keeps the agent's status, puts its subagents on the roster, leases each file
before it is edited, and shows the agent its messages. The session is that of
muster run or muster mcp: a hook never opens one.

Whatever goes wrong, the agent works on within a second, or else --timeout.
Only --wait exits with 2, and only to wake Claude Code with a message.`

// hookWithin leaves the rest of a second for this process to start and to exit.
const hookWithin = 750 * time.Millisecond

func hookCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "hook", Short: "Take a hook event of Claude Code or Codex", Long: hookHelp, Args: base.ExactArgs(0),
	}
	wait := cmd.Flags().Bool("wait", false, "wait in the background for a message, and wake Claude Code with it")
	mode := leasesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		debug.SetTraceback("crash") // Go's own exit code for a panic is 2, which would block the agent.
		if *wait {
			return hook.Wait(cmd.Context(), cmd.InOrStdin(), cmd.ErrOrStderr())
		}
		config := hook.Config{Connect: g.Connect, Within: hookWithin, Mode: *mode}
		if g.TimeoutGiven {
			config.Within = g.Timeout
		}
		return hook.Handle(cmd.Context(), config, cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return cmd
}

func leasesFlag(cmd *cobra.Command) *hook.Mode {
	mode := hook.Repo
	base.ParsedFlag(cmd, &mode, "leases", "`mode` of an edit's lease: worktree (advised) holds that worktree's copy "+
		"until the turn ends; repo (the default) holds the path in every worktree until it is released", hook.ParseMode)
	return &mode
}
