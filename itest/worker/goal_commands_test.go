//go:build linux || darwin

package worker

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestAGoalTakesItsFlagsAndLeavesTheRestToItsFile(t *testing.T) {
	f := start(t, longGrace)
	top, before := f.add("--goal top"), f.add("before")
	f.write("plan", `{"title":"one","key":"one"}`+"\n"+`{"title":"two","key":"two","after":["one"]}`)
	words := fmt.Sprintf("--goal ship --key ship --file plan --parent %s --after %s --after-any %s --gate --review "+
		"--max-spend 9 --queue q --priority 3 --lease src/a --stall 1m", top, before, f.add("other --key other"))
	id := f.add(words)
	describe := func(ref wire.ItemRef) string {
		i := f.Show(ref).Item
		return fmt.Sprintln(i.Goal, i.Parent, len(i.After), len(i.AfterAny), len(i.Gates), i.Review, i.MaxSpend,
			i.Queue, i.Priority, i.Resources(), i.Stall.Duration())
	}
	rig.Same(t, "the goal", describe("ship"), fmt.Sprintf("true %s 1 1 1 true 9 q 0 [] 0s\n", top))
	rig.Same(t, "its first item", describe("one"), fmt.Sprintf("false %s 0 0 0 false 0 q 3 [src/a] 1m0s\n", id))
	rig.Same(t, "the id for a key that is there", f.add(words), id)
	rig.Same(t, "its children", len(f.list("--parent ship")), 2)
	shown := f.ok("muster work show ship")
	rig.HasLine(t, shown, "Family", "a goal, child of "+top.Short()+", 2 children")
	rig.HasLine(t, shown, "Spent", "0 of its cap of 9")

	f.fails(64, "muster work add --file plan --key k", "--key goes with --goal")
	f.fails(64, "muster work add --goal empty --file /dev/null", "has no items")
	f.fails(64, "muster work add --goal held --lease src", "a goal has no attempts")
	f.fails(64, "muster work edit ship --stall 1m", "a goal has no attempts")
	f.fails(64, "muster work output ship -f", "muster work tree")
	rig.Same(t, "the items", len(f.list("")), 6)
}

func TestAnAttemptIsToldThatItsResultOrItsWaitWouldComeToNothing(t *testing.T) {
	f := start(t, longGrace)
	f.add("next --key next --after " + string(f.add("lead")))
	f.drain(`muster work await next 2>> log || echo $? >> log
		muster work add step --parent "$MUSTER_ITEM" --queue elsewhere
		muster work done early 2>> log || echo $? >> log`)
	rig.Says(t, f.read("log"), "could not end\n64\n", "this result was not kept\n76\n")
}

func TestALeadSplitsItsItemRepairsAChildAndIsAwaited(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, longGrace)
	id := f.add("lead --key lead")
	f.fails(75, "muster work await lead --for 0", "the time is up", "ready")
	f.drain(`input=$(cat); echo "$input" > "input-$MUSTER_ITEM"
		case $input in
		*'"key":"lead"'*'"state":"failed"'*)
			muster work edit bad --title mended; muster work retry bad; muster work wait --children;;
		*'"key":"lead"'*'"inputs"'*) muster work done "$(printf 'all\033[1m\ndone')";;
		*'"key":"lead"'*)
			muster run -- muster work add good --key good --parent "$MUSTER_ITEM" --lease src/good
			muster work add broken --key bad --parent "$MUSTER_ITEM" --max-failures 1
			for item in lead bad; do muster work await $item 2>> log || echo $? >> log; done
			muster work wait --children;;
		*'"title":"broken"'*) muster work fail "no luck";;
		*'"key":"good"'*) muster lease ls > leases; muster budget spend 7 --key k;;
		esac`, "--limit", "6", "--idle", "1m")
	rig.Same(t, "the refusals to await", strings.Count(f.read("log"), "muster work wait --children\n64\n"), 2)
	rig.HasLine(t, f.read("leases"), "src/good for item "+f.Show("good").Item.ID.Short())
	rig.HasLine(t, f.ok("muster log"), "work.updated", "edited 1 time", "as agent w")

	piped, _ := f.sh(0, "muster work await lead --for 0")
	rig.Same(t, "the result in a pipe", piped, "all\x1b[1m\ndone\n")
	terminal := rig.Must(pty.Start(f.Shell().Cmd(t.Context(), "work", "await", "lead")))(t)
	defer func() { _ = terminal.Close() }()
	seen, _ := io.ReadAll(terminal) // Linux ends a terminal's output with an error.
	rig.Same(t, "the result in a terminal", string(seen), `all\x1b[1m`+"\r\ndone\r\n")

	tree := f.ok("muster work tree lead")
	rig.HasLine(t, tree, id.Short(), "done", " 7 ", "lead")
	rig.HasLine(t, tree, "done", " 7 ", "├─ good")
	rig.HasLine(t, tree, "done", "bad", "└─ mended")
	rig.HasLine(t, tree, "Total: 3 items (3 done)", "7 spent")
}

func TestAStuckGoalSaysWhyAndGoesOnAfterASkip(t *testing.T) {
	f := start(t, longGrace)
	f.write("plan", `{"title":"one","key":"one"}`+"\n"+`{"title":"two","key":"two","after":["one"]}`)
	f.add("--goal ship --key ship --file plan")
	f.drain(`muster work fail --final "no luck"`)
	f.fails(1, "muster work await ship", "stuck", `"one" is failed`)
	f.fails(1, "muster work await two --for 0", "stuck")
	f.fails(1, "muster work await one", "failed", "no luck")
	rig.HasLine(t, f.ok("muster work ls --stuck"), "waiting:children,stuck", " ship ")
	rig.HasLine(t, f.ok("muster work tree"), "failed", "one: ", "no luck")
	f.AwaitAlarm(wire.AlarmGoalStuck)

	rig.HasLine(t, f.ok("muster work skip one two"), f.Show("two").Item.ID.Short(), "done and skipped")
	f.ok("muster work await ship")
	rig.HasLine(t, f.ok("muster work ls"), "done,skipped", " one ")
	rig.Appears(t, func() string { return f.ok("muster alarms") }, "[cleared ")
}

func TestTheSpendThatReachesACapExits76UntilThatIsRaised(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("costly --key item --max-spend 10 --cost 0")
	f.drain(`trap : TERM; muster budget spend 8 --key a 2> near
		muster budget spend 2 --key b --json > reply 2> reached || echo $? > log`)
	rig.HasLine(t, f.read("near"), "cap near", "8 of its cap of 10")
	rig.HasLine(t, f.read("reached"), "cap reached", "muster work edit "+id.Short())
	rig.Same(t, "the exit code", f.read("log"), "76\n")
	rig.Same(t, "capped", rig.Decode[wire.SpendReply](t, f.read("reply")).Capped, true)
	rig.HasLine(t, f.ok("muster work ls --blocked-by budget"), "waiting:budget")
	rig.HasLine(t, f.ok("muster work retry --restored"), "No item is held by a restore.")
	rig.HasLine(t, f.ok("muster work edit item --max-spend 0"), "is ready")

	rig.HasLine(t, f.ok("muster budget set ann 5 --hard"), "ok,hard")
	rig.HasLine(t, f.ok("muster budget set ann 6"), "ok,hard")
	f.fails(76, "muster run --agent ann -- muster budget spend 6 --key k", "budget exhausted")
	rig.Same(t, "hard", rig.JSON[wire.BudgetReply](f.Shell(), "budget", "set", "ann", "6", "--hard=false").Budget.Hard,
		false)
}

func TestASignalWakesAnItemAndNamesItsSender(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("wait")
	f.drain("muster work wait --monitor ci/1 --seen pending")
	rig.HasLine(t, f.ok("muster signal ci/1 pending"), "Signalled ci/1 to 1 monitor.")
	sent := rig.Decode[wire.SignalReply](t, f.ok("muster run --agent ci -- muster signal ci/1 passed --json"))
	rig.Same(t, "the sender", sent.Signal.Agent, "ci")
	f.reaches(id, "ready after waited")
	rig.HasLine(t, f.ok("muster log"), "signal.sent", "ci/1 passed")
}

func TestAwaitRidesOutARestartOfTheMesh(t *testing.T) {
	t.Parallel()
	up := rig.StartUp(t)
	f := up.Fleet()
	f.Shell().OK("work", "add", "slow", "--key", "slow")
	asked := rig.Overhear(t, f.Conn, wire.QueryAwait.Subject(wire.DefaultFleet, ""))
	awaiting := f.Shell().Start("work", "await", "slow")
	rig.Next(t, asked)
	up.Kill()
	up.Start()
	f.Ready()
	rig.Must(rig.Must(f.Session("w").Take(f.Ctx, ""))(t).Complete(f.Ctx, "at last"))(t)
	rig.Same(t, "the result", awaiting.Exits(0).Stdout, "at last\n")
}

func TestALeadsCommandsWaitOutAnOutage(t *testing.T) {
	rig.Long(t, "it outlasts the default timeout")
	t.Parallel()
	up := rig.StartUp(t)
	f := up.Fleet()
	f.Shell().OK("work", "add", "lead", "--key", "lead")
	session := f.Session("lead")
	a := rig.Must(session.Take(f.Ctx, ""))(t)
	inside := f.Shell().In(session).With("MUSTER_ITEM="+string(a.Item()), "MUSTER_ITEM_FENCE="+a.Fence().String())
	up.Kill()
	adding := inside.Start("work", "add", "child", "--parent", "lead")
	inside.Exits(69, "work", "add", "hasty", "--timeout", "5500ms")
	up.Start()
	adding.Exits(0)
}
