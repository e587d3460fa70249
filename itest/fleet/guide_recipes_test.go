//go:build linux || darwin

package fleet

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestRecipesDoWhatTheirPageSays(t *testing.T) {
	rig.Long(t, "it waits for an absence and a death")
	t.Parallel()
	g := rig.NewShell(t).With(rig.StandInClaude(t, "exit 1")).Guide("docs/recipes.md")
	_, f := g.PasteUp(".")
	followDeployLock(t, g)
	followNightlyJob(t, g)
	followCodingTeam(t, g, f)
	followPayment(t, g, f)
}

func followDeployLock(t *testing.T, g *rig.Guide) {
	printed := g.Paste("deploy.sh")
	steps := strings.Join(regexp.MustCompile(`(?m)^(start v\d|end v\d|"v\d")`).FindAllString(printed, -1), " ")
	if steps != `start v1 end v1 start v2 end v2 "v2"` && steps != `start v2 end v2 start v1 end v1 "v1"` {
		t.Fatalf("the deploys did not take turns:\n%s", printed)
	}
}

func followNightlyJob(t *testing.T, g *rig.Guide) {
	rig.HasLine(t, g.Paste("nightly.toml"), "backup", "30 2 * * * Europe/Berlin", "to backups")
	tried := g.Paste("schedule run")
	rig.Says(t, tried, "backed up at")
	rig.HasLine(t, tried, "backup", "1 live and a success every 1d", "s ago", "ok for 1d")
	rig.Same(t, "backups", strings.Count(rig.ReadFile(t, filepath.Join(g.Dir, "backups.log")), "\n"), 1)
	rig.HasLine(t, g.Paste("expect set rotate"), "agent_absent", "rotate", "cleared")
}

func followCodingTeam(t *testing.T, g *rig.Guide, f *rig.Fleet) {
	git := g.Shell.Program(rig.Program(t, "git"))
	git.OK("init")
	git.OK("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Start")

	g.Paste("git worktree add")
	rig.Says(t, g.Paste("tasks.csv"), "The cart is empty.", "Tidy up")
	for _, task := range []wire.ItemRef{"readme", "typos"} {
		rig.Same(t, "a finished task waits for", f.Show(task).Item.WaitingFor, wire.ForGate)
	}
	rig.Same(t, "the goal's cap", f.Show("tidy").Item.MaxSpend, 10_000_000)
	given := rig.Peek(g.Dir+"/../coder-0/claude.args") + rig.Peek(g.Dir+"/../coder-1/claude.args")
	rig.Same(t, "runs in the worktrees", strings.Count(given, "Bash(git commit *)"), 2)

	g.Paste("work approve")
	rig.Same(t, "the goal", f.Show("tidy").Item.State, wire.ItemDone)
}

func followPayment(t *testing.T, g *rig.Guide, f *rig.Fleet) {
	g.Paste("pay.sh")
	g.Paste("kill -9")
	rig.HasLine(t, g.Paste("relief"), "pay", "committed")
	item := f.Show("invoice-17").Item
	rig.Same(t, "the item", item.State, wire.ItemDone)
	rig.Same(t, "the first attempt", item.Attempts[0].Outcome, wire.OutcomeLost)
	rig.Same(t, "payments", rig.ReadFile(t, filepath.Join(g.Dir, "payments")), "paid "+string(item.ID)+"\n")
}
