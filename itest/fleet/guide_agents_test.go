//go:build linux || darwin

package fleet

import (
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestAgentsRunLockAndTalkAsTheGuideSays(t *testing.T) {
	rig.Long(t, "it starts a mesh and detached runs")
	t.Parallel()
	g := rig.NewShell(t).Guide("docs/agents.md")
	g.Up()
	defer g.Shell.Run("retire", "clock") // A failure must not leave these running.
	defer g.Shell.Run("retire", "shouter")

	seen := g.Paste("muster history")
	rig.HasLine(t, seen, "alice", "working", "tidying up")
	rig.HasLine(t, seen, "signed_out")
	rig.Says(t, g.Paste("--slots"), "migrating", "reading", "training on GPU 0")

	rig.HasLine(t, g.Paste("--detach --restart"), "clock", "echo tick")
	rig.Appears(t, func() string { return g.Shell.OK("logs", "clock") }, "tick")
	rig.Says(t, g.Paste("muster retire clock"), "tick")
	rig.HasLine(t, g.Shell.OK("history", "clock"), "signed_out")

	rig.Says(t, g.Paste("inbox listen"), "HELLO")
	rig.HasLine(t, g.Paste("send --operator"), "alice", "May I drop the old table?")
	rig.HasLine(t, g.Shell.OK("alarms"), "operator_messaged", "alice", "cleared")
	rig.Says(t, g.Paste("channel join"), "@reviewer the parser is ready")
}
