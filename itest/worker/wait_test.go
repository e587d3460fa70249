//go:build linux || darwin

package worker

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestAGateStopsAScriptUntilThatRevisionIsApproved(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, longGrace)
	id := f.add("deploy --key item --gate --review")
	const script = `muster work wait --gate "Deploy?" --revision "$(cat revision)"; echo deployed >> log; ` +
		`muster work done "it is live"`
	f.write("revision", "r1")
	rig.HasLine(t, f.ok("muster work approve item"), id.Short(), "ready")
	f.drain(script)
	rig.HasLine(t, f.ok("muster work show item"), "Why", "approval", "r1", "Deploy?")
	f.fails(1, "muster work approve item --revision r0", "r1")
	f.ok("muster work approve item --revision r1")

	f.write("revision", "r2")
	f.drain(script)
	f.reaches(id, "waiting:gate after waited waited")
	rig.Same(t, "the log", f.read("log"), "")
	f.ok("muster work approve item")
	f.drain(script)
	rig.HasLine(t, f.ok("muster work reject item --rework --note 'once more'"), "ready")
	f.drain(script)
	rig.HasLine(t, f.ok("muster work approve item"), "done")
	shown := rig.Decode[wire.ItemDetail](t, f.ok("muster work show item --json")).Item
	rig.Same(t, "the item", course(shown)+": "+shown.Result, "done after waited waited completed completed: it is live")
	rig.HasLine(t, f.ok(`muster work reject "$(muster work add other --gate)"`), "failed")
}

func TestAnOrderThatNamesWhatWasShownIsRefusedOnceThatHasChanged(t *testing.T) {
	f := start(t, longGrace)
	f.add("deploy --key item --delay 1h")
	seen := rig.Decode[wire.ItemDetail](t, f.ok("muster work show item --json")).Item.ETag
	rig.HasLine(t, f.ok("muster work show item"), "ETag", string(seen))
	rig.HasLine(t, f.ok("muster work cancel item --if-match "+string(seen)), "cancelled")
	f.fails(1, "muster work retry item --if-match "+string(seen), "has changed since you saw it")
	f.fails(64, `muster work retry item --if-match "$unset"`, "empty")
}

func TestAnAgentCannotGiveAnOperatorsOrders(t *testing.T) {
	f := start(t, longGrace)
	gated := f.add("deploy --key item --gate")
	f.add("try")
	f.drain(`for order in "work approve item" "work reject item" "work cancel item" "work retry item" \
			"work retry --restored" \
		"work resolve item key absent" "budget set w 9" "budget remove w"; do muster $order || echo $? >> log; done
		muster work add child --key child`, "--limit", "1")
	rig.Same(t, "the exit codes", f.read("log"), strings.Repeat("77\n", 8))
	f.reaches(gated, "waiting:gate")
	rig.Same(t, "who added the child", f.Show(wire.ItemRef("child")).Item.AddedBy, "w")
}

func TestACommandThatEndsItsAttemptIsLeftToExit(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("later --key item")
	f.drain(
		`muster work wait --for 1h || echo "exit $?" >> log; sleep 1; muster work note late || echo "exit $?" >> log`)
	rig.Same(t, "the log", f.read("log"), "exit 76\nexit 1\n")
	f.reaches(id, "waiting:time after waited")
	f.ok("muster work retry item")
	f.drain(`muster work fail --final "no such branch"; echo "went on" > log`)
	rig.HasLine(t, f.reaches(id, "failed after waited failed").Item.Why, "no such branch")
	rig.Same(t, "the log", f.read("log"), "exit 76\nexit 1\n")
}

func TestAnObserverWakesAnItemWhenItsTargetChanges(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, longGrace)
	id := f.add("ci")
	f.drain("muster work wait --monitor build --revision r1 --seen pending --every 50ms --max-every 50ms")
	monitors := func() string { return f.ok("muster monitor ls") }
	rig.Appears(t, monitors, "unattended")
	f.server("monitor", `cat > input; cat "$MUSTER_MONITOR_TARGET.$MUSTER_MONITOR_REVISION"`)
	rig.Appears(t, monitors, "the read failed: the command exited with 1")
	f.ok("echo pending > new; mv new build.r1")
	rig.Appears(t, monitors, "replan")
	f.reaches(id, "waiting:monitor after waited")
	f.ok("echo passed > new; mv new build.r1")
	rig.Same(t, "the observation", *f.reaches(id, "ready after waited").Monitor.Observation, "passed")
	rig.Same(t, "the observer's input", rig.Decode[wire.Monitor](t, f.read("input")).Item, id)
}

func TestAReadingStatesItsRevisionAndThatItIsFinal(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("ci")
	f.drain("muster work wait --monitor build --revision r2 --every 50ms")
	f.write("reading", "")
	f.server("monitor", "cat reading", "--readings")
	for reading, problem := range map[string]string{
		`passed`:          "must be a JSON object",
		`{"finale":true}`: `unknown field "finale"`,
		`{"observation":"passed","revision":"r1","final":true}`: `the read was of revision "r1"`,
		`{"observation":"` + strings.Repeat("x", 20_000) + `"}`: "over 16KiB",
	} {
		f.write("reading", reading)
		rig.Appears(t, func() string { return f.Show(wire.ItemRef(id)).Monitor.Problem }, problem)
	}
	f.write("reading", `{"observation":"passed","revision":"r2","final":true}`)
	f.reaches(id, "ready after waited")
}

func TestABudgetWarnsAndThenStopsNewWork(t *testing.T) {
	f := start(t, longGrace)
	rig.HasLine(t, f.ok("muster should-run --agent w"), "yes")
	rig.HasLine(t, f.ok("muster budget set w 10 --window 1h"), "w", "10", "1h", "ok")
	first, second, third := f.add("a --cost 2"), f.add("b --cost 2"), f.add("c")
	output := f.drain(`for try in 1 2; do muster budget spend 3 --key call; done`)
	rig.HasLine(t, output, "budget low", "8 of its 10")
	rig.HasLine(t, output, "budget exhausted", "10 of its 10")
	rig.Same(t, "the first attempt's spend", f.reaches(first, "done after completed").Item.Attempts[0].Spent, 5)
	f.reaches(second, "done after completed")
	f.reaches(third, "ready")

	no, _ := f.sh(1, "MUSTER_AGENT=w muster should-run")
	rig.HasLine(t, no, "no:", "Ask again in")
	f.ok("muster run --agent w -- muster budget spend 4 --key outside")
	rig.Same(t, "spent", rig.Decode[wire.Budgets](t, f.ok("muster budget show w --json")).Budgets[0].Spent, 14)
	f.ok("muster budget remove w; muster should-run --agent w --queue default")
	no, _ = f.sh(1, "muster should-run --agent w --queue empty --json")
	rig.Same(t, "the reason", rig.Decode[wire.Verdict](t, no).Reason, wire.GroundsNoWork)
}
