//go:build linux || darwin

package fleet

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestWorkIsDoneAndMendedAsTheGuideSays(t *testing.T) {
	rig.Long(t, "it starts a mesh, and needs jq")
	rig.Program(t, "jq")
	t.Parallel()
	g := rig.NewShell(t).Guide("docs/work.md")
	f := g.Up()

	g.Paste("--key greet")
	released := g.Paste("release.sh")
	rig.Says(t, released, "waiting for monitor (attempt 1", "waiting for gate (attempt 2", "is done (attempt 3")
	rig.Same(t, "releases", strings.Count(released, "released\n"), 1)

	g.Paste("plan.jsonl")
	stuck := g.Paste("step.sh")
	rig.HasLine(t, stuck, "book", "stuck")
	rig.HasLine(t, stuck, "spel", "not found")
	g.Shell.Exits(1, "work", "await", "book")
	f.AwaitAlarm(wire.AlarmGoalStuck)
	g.Paste("work retry")
	rig.Says(t, g.Paste("lead.sh"), "the answer is 42")

	g.Paste("--max-spend")
	f.AwaitAlarm(wire.AlarmSpendCapped)
	capped := f.Show("research").Item
	rig.Same(t, "the item at its cap", capped.State, wire.ItemWaiting)
	rig.Same(t, "its failures", capped.Failures, 0)

	schedules := g.Paste("schedule set")
	rig.HasLine(t, schedules, "backup", "30 2 * * mon-fri Europe/Berlin", "to backups")
	rig.HasLine(t, schedules, "books", "every 15m")
	expected := g.Paste("expect set")
	rig.HasLine(t, expected, "indexer", "2 live")
	rig.HasLine(t, expected, "backup", "a success every 1d")
}
