//go:build linux || darwin

package coding

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestCodingAgentsJoinAndWorkAsTheGuideSays(t *testing.T) {
	rig.Long(t, "it starts a mesh, a detached run and a worker")
	t.Parallel()
	dir, _ := worktrees(t)
	config := t.TempDir()
	path := rig.StandInClaude(t, fmt.Sprintf("exec '%s' stand-in", rig.Must(os.Executable())(t)))
	g := rig.NewShell(t).Dir(dir).With(path, "CLAUDE_CONFIG_DIR="+config, "CODEX_HOME=").Guide("docs/coding-agents.md")
	f := g.Up()
	defer g.Shell.Run("retire", "pay") // A failure must not leave it running.

	g.Paste("muster setup claude")
	rig.Says(t, rig.ReadFile(t, filepath.Join(config, "settings.json")), "hook --leases worktree")
	claude := startAgent(t, g.URL(), dir)
	claude.mcp("")
	claude.hook("UserPromptSubmit")
	awaitRoster(f, "working")
	found := g.Paste("muster doctor")
	rig.HasLine(t, found, "shop-", "working")
	rig.HasLine(t, found, "ok", "hooks", "last fired")

	g.Paste("run --detach")
	rig.Appears(t, func() string { return rig.Peek(dir + "/claude.args") }, "--allowedTools mcp__muster")
	rig.HasLine(t, g.Shell.OK("channel", "ls", "--agent", "pay"), "team", "1")
	g.Paste("muster retire")
	rig.HasLine(t, g.Shell.OK("history", "pay"), "signed_out")

	rig.Says(t, g.Paste("--preset claude"), "The cart is empty.")
	rig.HasLine(t, rig.ReadFile(t, dir+"/claude.args"), "--print", "Bash(go test *)")
	item := f.Show("rounding").Item
	rig.Same(t, "the result", item.Result, "The cart is empty.")
	rig.Same(t, "tokens spent", item.Attempts[0].Spent, 440)
}
