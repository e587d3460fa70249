//go:build linux || darwin

package fleet

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

const shopToApply = `name = "shop"

[agent.builder]
command = ["sh", "-c", "private-command"]
queue = "builds"
replicas = 4
env = { TOKEN = "private-value" }

[agent.remote]
command = ["only-on-that-host"]
hosts = ["far"]

[queue.builds]
max_running = 3

[schedule.nightly]
cron = "30 2 * * *"
zone = "Europe/Berlin"
queue = "builds"
plan = "nightly.csv"

[budget.builder]
units = 1000
`

// applying returns a fleet, and a function that saves a file and gives a shell which applies it from elsewhere.
func applying(t *testing.T) (*rig.Fleet, func(text string) rig.Shell) {
	t.Helper()
	t.Parallel()
	f, dir := rig.Start(t), t.TempDir()
	rig.WriteFile(t, filepath.Join(dir, "nightly.csv"), "title,key,after\nBuild,build,\nTest,test,build\n")
	return f, func(text string) rig.Shell {
		return f.Shell().Args("apply", "-f", rig.WriteFile(t, filepath.Join(dir, "muster.toml"), text))
	}
}

func TestApplyMakesTheFleetMatchAndKeepsCommandsAndEnvOutOfTheLedger(t *testing.T) {
	f, saved := applying(t)
	const additions = "add    queue builds\nadd    schedule nightly\nadd    budget builder\n" +
		"add    expectation builder\nadd    expectation remote\n"
	apply := saved("\ufeff" + strings.ReplaceAll(shopToApply, "\n", "\r\n"))
	rig.Same(t, "the check", apply.Exits(1, "--check"),
		rig.Result{Code: 1, Stdout: additions + "Applying the file would make 5 changes.\n"})
	rig.Same(t, "the first apply", apply.OK("--by", "ada", "--note", "opening day"), additions+"Made 5 changes.\n")
	rig.Says(t, string(rig.Encode(t, f.Facts(wire.FactApplyDone))), `"ada"`, "opening day")

	schedule := rig.JSON[wire.Schedules](f.Shell(), "schedule", "ls").Schedules[0]
	rig.Same(t, "its plan's steps", schedule.Steps, 2)
	rig.Same(t, "its zone", schedule.Zone, "Europe/Berlin")
	rig.Same(t, "builders", rig.JSON[wire.Expectations](f.Shell(), "expect", "ls").Expectations[0].Live, 4)
	ledger := string(rig.Encode(t, f.Facts()))
	rig.Says(t, ledger, "Europe/Berlin")
	if strings.Contains(ledger, "private") {
		t.Errorf("a command or a value of env is in the ledger:\n%s", ledger)
	}

	apply = saved(shopToApply)
	apply.Prints(0, "Nothing differs", "--check")
	apply.Prints(0, "Nothing differs")
	rig.Same(t, "applies in the ledger", len(f.Facts(wire.FactApplyDone)), 1)

	apply = saved(strings.NewReplacer("[queue.builds]\nmax_running = 3\n", "", "1000", "1000\nwindow = '90m'",
		"plan =", `body = "a\u009b2J"`+"\ntitle = \"b\\u009b2J\"\nplan =").Replace(shopToApply))
	changes := rig.Decode[wire.ApplyReply](t, apply.Exits(1, "--check", "--json").Stdout)
	rig.Same(t, "differences", len(changes.Differences), 3)
	printed := apply.OK()
	rig.Says(t, printed, "change schedule nightly\n", `title: "nightly" -> "b`, "window: 1d -> 1h30m\n",
		"remove queue builds\n")
	if strings.ContainsRune(printed, '\u009b') {
		t.Errorf("a control character reached the terminal: %q", printed)
	}
}

func TestApplyThatIsRefusedNamesTheLineAndChangesNothing(t *testing.T) {
	f, saved := applying(t)
	saved("name = 'other'\n[budget.builder]\nunits = 5").OK()

	saved(shopToApply).
		Fails(1, `muster.toml:22: budget.builder: budget builder belongs to the fleet file named "other"`)
	mistaken := saved(strings.NewReplacer("replicas", "replica", "= 3", "= 'three'").Replace(shopToApply)).Exits(64)
	rig.HasLine(t, mistaken.Stderr, "muster.toml:6: agent.builder.replica", "did you mean replicas?")
	rig.HasLine(t, mistaken.Stderr, "muster.toml:14: queue.builds.max_running", "whole number")
	saved(strings.Replace(shopToApply, `hosts = ["far"]`, "", 1)).
		Fails(64, `muster.toml:10: agent.remote.command: the program "only-on-that-host" is not on the PATH`)
	saved("name = 'other'").In(f.Session("intruder")).Fails(77, "is for an operator")
	f.Shell().Fails(64, "name the fleet file with -f", "apply")

	rig.Same(t, "applies in the ledger", len(f.Facts(wire.FactApplyDone)), 1)
	rig.Same(t, "schedules in the ledger", len(f.Facts(wire.FactScheduleSet)), 0)
}
