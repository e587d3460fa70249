//go:build linux || darwin

package worker

import (
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func TestAGateStopsAScriptUntilThatRevisionIsApproved(t *testing.T) {
	f := newFleet(t, longGrace)
	id := f.add("deploy --key item --gate --review")
	const script = `muster work wait --gate "Deploy?" --revision "$(cat revision)"; echo deployed >> log; muster work done "it is live"`
	f.write("revision", "r1")
	f.hasLine(f.ok("muster work approve item"), id.Short(), "ready")
	f.drain(script)
	f.hasLine(f.ok("muster work show item"), "Why", "approval", "r1", "Deploy?")
	f.fails(1, "muster work approve item --revision r0", "r1")
	f.ok("muster work approve item --revision r1")

	f.write("revision", "r2")
	f.drain(script)
	f.reaches(id, "waiting:gate after waited waited")
	equal(t, "the log", f.read("log"), "")
	f.ok("muster work approve item")
	f.drain(script)
	f.hasLine(f.ok("muster work reject item --rework --note 'once more'"), "ready")
	f.drain(script)
	f.hasLine(f.ok("muster work approve item"), "done")
	shown := decode[wire.ItemDetail](f, f.ok("muster work show item --json")).Item
	equal(t, "the item", course(shown)+": "+shown.Result, "done after waited waited completed completed: it is live")
	f.hasLine(f.ok(`muster work reject "$(muster work add other --gate)"`), "failed")
}

func TestAnOrderThatNamesWhatWasShownIsRefusedOnceThatHasChanged(t *testing.T) {
	f := newFleet(t, longGrace)
	f.add("deploy --key item --delay 1h")
	seen := decode[wire.ItemDetail](f, f.ok("muster work show item --json")).Item.ETag
	f.hasLine(f.ok("muster work show item"), "ETag", string(seen))
	f.hasLine(f.ok("muster work cancel item --if-match "+string(seen)), "cancelled")
	f.fails(1, "muster work retry item --if-match "+string(seen), "has changed since you saw it")
	f.fails(64, `muster work retry item --if-match "$unset"`, "empty")
}

func TestAnAgentCannotGiveAnOperatorsOrders(t *testing.T) {
	f := newFleet(t, longGrace)
	gated := f.add("deploy --key item --gate")
	f.add("try")
	f.drain(`for order in "work approve item" "work reject item" "work cancel item" "work retry item" "work retry --restored" \
		"work resolve item key absent" "budget set w 9" "budget remove w"; do muster $order || echo $? >> log; done
		muster work add child --key child`, "--limit", "1")
	equal(t, "the exit codes", f.read("log"), strings.Repeat("77\n", 8))
	f.reaches(gated, "waiting:gate")
	equal(t, "who added the child", f.item("child").Item.AddedBy, "w")
}

func TestACommandThatEndsItsAttemptIsLeftToExit(t *testing.T) {
	f := newFleet(t, longGrace)
	id := f.add("later --key item")
	f.drain(`muster work wait --for 1h || echo "exit $?" >> log; sleep 1; muster work note late || echo "exit $?" >> log`)
	equal(t, "the log", f.read("log"), "exit 76\nexit 1\n")
	f.reaches(id, "waiting:time after waited")
	f.ok("muster work retry item")
	f.drain(`muster work fail --final "no such branch"; echo "went on" > log`)
	f.hasLine(f.reaches(id, "failed after waited failed").Item.Why, "no such branch")
	equal(t, "the log", f.read("log"), "exit 76\nexit 1\n")
}

func TestAnObserverWakesAnItemWhenItsTargetChanges(t *testing.T) {
	f := newFleet(t, longGrace)
	id := f.add("ci")
	f.drain("muster work wait --monitor build --revision r1 --seen pending --every 50ms --max-every 50ms")
	monitors := func() string { return f.ok("muster monitor ls") }
	f.appears("unattended", monitors)
	f.server("monitor", `cat > input; cat "$MUSTER_MONITOR_TARGET.$MUSTER_MONITOR_REVISION"`)
	f.appears("the read failed: the command exited with 1", monitors)
	f.ok("echo pending > new; mv new build.r1")
	f.appears("replan", monitors)
	f.reaches(id, "waiting:monitor after waited")
	f.ok("echo passed > new; mv new build.r1")
	equal(t, "the observation", *f.reaches(id, "ready after waited").Monitor.Observation, "passed")
	equal(t, "the observer's input", decode[wire.Monitor](f, f.read("input")).Item, id)
}

func TestAReadingStatesItsRevisionAndThatItIsFinal(t *testing.T) {
	f := newFleet(t, longGrace)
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
		f.appears(problem, func() string { return f.item(id).Monitor.Problem })
	}
	f.write("reading", `{"observation":"passed","revision":"r2","final":true}`)
	f.reaches(id, "ready after waited")
}

func TestABudgetWarnsAndThenStopsNewWork(t *testing.T) {
	f := newFleet(t, longGrace)
	f.hasLine(f.ok("muster should-run --agent w"), "yes")
	f.hasLine(f.ok("muster budget set w 10 --window 1h"), "w", "10", "1h", "ok")
	first, second, third := f.add("a --cost 2"), f.add("b --cost 2"), f.add("c")
	output := f.drain(`for try in 1 2; do muster budget spend 3 --key call; done`)
	f.hasLine(output, "budget low", "8 of its 10")
	f.hasLine(output, "budget exhausted", "10 of its 10")
	equal(t, "the first attempt's spend", f.reaches(first, "done after completed").Item.Attempts[0].Spent, 5)
	f.reaches(second, "done after completed")
	f.reaches(third, "ready")

	no, _ := f.sh(1, "MUSTER_AGENT=w muster should-run")
	f.hasLine(no, "no:", "Ask again in")
	f.ok("muster run --agent w -- muster budget spend 4 --key outside")
	equal(t, "spent", decode[wire.Budgets](f, f.ok("muster budget show w --json")).Budgets[0].Spent, 14)
	f.ok("muster budget remove w; muster should-run --agent w --queue default")
	no, _ = f.sh(1, "muster should-run --agent w --queue empty --json")
	equal(t, "the reason", decode[wire.Verdict](f, no).Reason, wire.GroundsNoWork)
}
