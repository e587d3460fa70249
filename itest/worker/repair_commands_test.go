//go:build linux || darwin

package worker

import (
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestEachFlagOfEditChangesOnlyItsField(t *testing.T) {
	f := start(t, longGrace)
	a, b := f.add("a --key a"), f.add("b --key b")
	f.add("old --key item --after a")
	describe := func() string {
		i := f.Show("item").Item
		return fmt.Sprintln(i.Title, i.Body, i.Priority, i.Queue, i.Assignee, i.After, i.AfterAny, i.Timeout.Duration(),
			i.Stall.Duration(), i.MaxFailures, i.Backoff.Duration(), i.Cost, i.MaxSpend)
	}
	seen := f.Show("item").Item.ETag
	f.ok(`printf text | muster work edit item --title new --body-file - --priority 2 --queue Q --assignee Ann \
		--after b --after-any a --attempt-timeout 1m --stall 2m --max-failures 3 --backoff 4s --cost 5 --max-spend 6`)
	rig.Same(t, "the item", describe(), fmt.Sprintf("new text 2 q ann [%s] [%s] 1m0s 2m0s 3 4s 5 6\n", b, a))
	f.ok(`muster work edit item --assignee "" --after "" --after-any "" --attempt-timeout 0 --stall 0 --max-spend 0`)
	rig.Same(t, "the item", describe(), "new text 2 q  [] [] 0s 0s 3 4s 5 0\n")
	f.fails(1, "muster work edit item --body b --if-match "+string(seen), "has changed since you saw it")
	f.fails(64, "muster work edit item", "name something to change")
	f.fails(64, `muster work edit item --after a --after ""`, "goes with no other")
}

func TestAnOrderForSeveralGoesOnPastARefusal(t *testing.T) {
	f := start(t, longGrace)
	a, b := f.add("a --key a"), f.add("b --key b")
	f.ok("muster work add done --key done; muster work skip done")
	stdout, stderr := f.sh(1, "muster work cancel a missing done b a")
	rig.Same(t, "the output", stdout,
		fmt.Sprintf("Item %s is cancelled.\nItem %s is cancelled.\n", a.Short(), b.Short()))
	rig.HasLine(t, stderr, "muster: missing: ")
	rig.HasLine(t, stderr, "muster: done: ")
	rig.Same(t, "those retried", len(rig.JSON[wire.Items](f.Shell(), "work", "retry", "a", "b").Items), 2)
	f.fails(64, "muster work cancel a b --if-match 0123456789ab", "one item")
	f.fails(64, "muster work cancel a --queue default", "not both")
}

func TestAQueueIsCancelledAndRetriedWithItsFamiliesWhole(t *testing.T) {
	f := start(t, longGrace)
	f.write("plan", `{"title":"early","key":"early","parent":"late"}`+"\n"+`{"title":"late","key":"late","goal":true}`)
	f.ok("muster work add --goal ship --file plan --queue q; muster work add loose --queue q")
	elsewhere, child := f.add("elsewhere"), f.Show("early").Item.ID
	rig.HasLine(t, f.ok("muster work cancel --queue q"), "takes along 2 items")
	rig.Same(t, "cancelled with its parent", f.reaches(child, "cancelled").Item.WithParent, true)
	f.reaches(elsewhere, "ready")
	rig.HasLine(t, f.ok("muster work retry --queue q"), "takes along 2 items")
	f.reaches(child, "ready")
	rig.HasLine(t, f.ok("muster work retry --queue q"), "Queue q has no such item.")
}

func TestPausesAndCapsShowWhereTheyHold(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("a --key a --queue q")
	rig.HasLine(t, f.ok("muster work pause a"), "is paused.")
	rig.HasLine(t, f.ok("muster work ls --blocked-by pause"), "waiting:pause")
	rig.HasLine(t, f.ok("muster work resume a"), "is ready.")
	rig.HasLine(t, f.ok("muster queue set q --max-running 2"), "Queue q is capped at 2.")
	rig.HasLine(t, f.ok("muster work pause --queue q"), "Queue q is paused and capped at 2.")
	f.reaches(id, "waiting:operator")
	rig.HasLine(t, f.ok("muster queue ls"), "q ", " 1 ", "paused and capped at 2")
	rig.HasLine(t, f.ok("muster log"), "queue.set", "q: paused and capped at 2")
	f.fails(77, "muster run --agent w -- muster work resume --queue q", "operator")
	f.fails(77, "muster run --agent w -- muster queue set q --max-running 0", "operator")
	f.ok("muster work resume --queue q")
	f.reaches(id, "ready")
	rig.HasLine(t, f.ok("muster settings --patience 90s"), "patience", "1m30s")
}

func TestWithoutAuthenticationASessionStillStopsAnyOther(t *testing.T) {
	f := start(t, longGrace)
	killed, retired := f.Session("killed"), f.Session("retired")
	f.Session("whole")
	f.ok(fmt.Sprintf("muster run --agent w -- sh -ec 'muster kill %s; muster retire --wait 0 %s; "+
		"muster retire --wait 0 whole'", killed.ID(), retired.ID().Short()))
	f.AwaitEnding("killed", wire.ReasonKilled)
	for _, agent := range []wire.Agent{"retired", "whole"} {
		f.AwaitSession(agent, "it is retiring", func(s wire.Session) bool { return s.Retiring != nil })
	}
}

func TestAnEditOfAFinishedItemSaysHowToRunItAgain(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("old --key item --max-failures 1")
	f.sh(0, "muster work serve --agent alice --limit 1 -- false")
	retry := "muster work retry " + id.Short()
	rig.Says(t, f.ok("muster work edit item --title new"), "is failed", retry)
	f.ok(retry)
	rig.Same(t, "the output", f.ok("muster work edit item --title newer"), "Item "+id.Short()+" is ready.")
	f.ok("muster work cancel item")
	rig.Says(t, f.ok("muster work edit item --title newest"), "is cancelled", retry)
}
