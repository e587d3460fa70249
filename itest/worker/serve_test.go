//go:build linux || darwin

package worker

import (
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// hold keeps its item until it is stopped, and then claims success.
const hold = `trap 'echo stopped >> log; exit 0' TERM; sleep 600 & echo started >> log; wait`

func TestTheCommandReadsItsItemAndItsExitCodeDecides(t *testing.T) {
	f := start(t, longGrace)
	good := f.add("good --queue q --body 'two\nlines'")
	bad := f.add("bad --queue q --max-failures 2 --backoff 0")
	other := f.add("other")
	f.drain(
		`cat > "$MUSTER_ITEM"; echo "$MUSTER_AGENT $MUSTER_ITEM_FENCE" > "$MUSTER_ITEM.env"; `+
			`grep -q good "$MUSTER_ITEM" || exit 3`, "--queue", "Q")

	input := rig.Decode[wire.TakeReply](t, f.read(string(good)))
	rig.Same(t, "lines of input", strings.Count(f.read(string(good)), "\n"), 1)
	rig.Same(t, "the body", input.Item.Body, "two\nlines")
	rig.Same(t, "the environment", f.read(string(good)+".env"), "w "+input.Attempt.Fence.String()+"\n")
	f.reaches(good, "done after completed")
	f.reaches(other, "ready")
	rig.HasLine(t, f.reaches(bad, "failed after failed failed").Item.Why, "exited with 3")
	f.AwaitAlarm("work_failed")
	rig.HasLine(t, f.ok("muster alarms"), "work_failed", "exited with 3")
	rig.HasLine(t, f.ok("muster log --type work.failed"), bad.Short(), "attempt 2 failed", "(bad)")
	rig.HasLine(t, f.ok("muster status"), "Work", "1 ready, 1 done, 1 failed")
}

func TestACommandMayIgnoreAnInputLargerThanAPipe(t *testing.T) {
	f := start(t, longGrace)
	f.write("body", strings.Repeat("x", wire.MaxItemBodyBytes))
	first, second := f.add("large --body-file body"), f.add("large --body-file - < body")
	rig.Same(t, "the exit code", f.serve("true", "--limit", "1").Exit(), 0)
	f.reaches(first, "done after completed")
	rig.Same(t, "the body's size", len(f.reaches(second, "ready").Item.Body), wire.MaxItemBodyBytes)
}

func TestAKilledWorkerRaisesOneAlarmAndItsItemIsReadyWithItsHandoff(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, shortGrace)
	id := f.add("repair")
	worker := f.serve(`muster work note edited --evidence "tests pass" --revision r1 --next deliver; ` + hold)
	f.logged("started")
	rig.Appears(t, func() string { return f.ok("muster ls") }, id.Short())
	rig.HasLine(t, f.ok("muster ls --agent w"), "Work: 1 running")
	worker.Kill()
	f.reaches(id, "ready after lost")
	rig.HasLine(t, f.ok("muster work show "+id.Short()), "Evidence", "tests pass", "r1")

	f.drain("cat > input", "--agent", "heir")
	handoff := rig.Decode[wire.TakeReply](t, f.read("input")).Handoff
	rig.Same(t, "the handoff", strings.Join([]string{
		handoff.Progress, handoff.Evidence[0].Text, string(handoff.Revision), handoff.Next,
	}, "|"), "edited|tests pass|r1|deliver")
	f.reaches(id, "done after lost completed")
	f.WantAlarms("agent_session_silent")
}

func TestAPausedWorkersCommandIsStoppedAndTheWorkerComesBack(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, shortGrace)
	id := f.add("slow")
	worker := f.serve(`[ ! -e log ] || exit 0; echo $$ > pid; ` + hold)
	f.logged("started")
	worker.Pause()
	f.reaches(id, "ready after lost")
	f.ok(`while kill -0 "$(cat pid)"; do sleep 0.05; done`)
	worker.Resume()
	attempts := f.reaches(id, "done after lost completed").Item.Attempts
	if attempts[0].Session == attempts[1].Session {
		t.Error("an abandoned session went on")
	}
}

func TestAStoppedCommandCompletesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		order, course string
		code          int
	}{
		"signal": {"", "ready after released", 0},
		"cancel": {"muster work cancel item", "cancelled after cancelled", 0},
		"kill":   {`muster kill "$(cat session)"`, "ready after lost", 76},
		"retire": {"muster retire w", "ready after released", 76},
		"freeze": {"muster freeze w", "ready after lost", 77},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, longGrace)
			id := f.add("slow --key item")
			worker := f.serve(`echo "$MUSTER_SESSION" > session; `+hold, "--idle", "0")
			f.logged("started")
			f.ok(c.order)
			if c.order == "" {
				worker.Signal(syscall.SIGTERM)
			}
			rig.Same(t, "the exit code", worker.Exit(), c.code)
			rig.Same(t, "the log", f.read("log"), "started\nstopped\n")
			f.reaches(id, c.course)
			f.WantAlarms()
		})
	}
}

func TestAnAttemptThatRunsOutOfTimeIsKilledAndCountsAsAFailure(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("slow --attempt-timeout 500ms --max-failures 1")
	f.drain(`trap '' TERM; sleep 600`, "--stop-timeout", "1h")
	f.reaches(id, "failed after timed_out")
}

func TestACommandThatCannotStartStopsTheServerAndFailsNoItem(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("innocent")
	f.write("plain", "not a program")
	f.fails(127, "muster work serve --agent w -- ./missing", "missing", "not found")
	f.fails(126, "muster work serve --agent w -- ./plain", "chmod")
	f.fails(126, "chmod +x plain; muster work serve --agent w -- ./plain", "#!")
	f.reaches(id, "ready after released")
	f.AwaitAlarm("agent_session_failed")
}

func TestAServerWaitsForTheMeshAndOutlivesItsSessions(t *testing.T) {
	f := start(t, longGrace)
	f.Mesh.Stop(t)
	worker := f.serve("true", "--lifetime", "2s")
	rig.Appears(t, worker.Output, "waiting for the mesh")
	f.Mesh.Restart(t)
	rig.Appears(t, worker.Output, "opening another")
	id := f.add("late")
	rig.Eventually(t, "the item is done", func() error {
		if item := f.Show(wire.ItemRef(id)).Item; item.State != wire.ItemDone {
			return wire.Errorf(wire.CodeConflict, "it is %s", course(item))
		}
		return nil
	})
	rig.Appears(t, func() string { return f.ok("muster ls") }, "idle")
}

func TestANestedServerIsAChildAndDoesNotSeeTheOuterAttempt(t *testing.T) {
	f := start(t, longGrace)
	f.add("inner --queue inner")
	f.drain("muster work wait --monitor target", "--queue", "inner")
	f.add("outer")
	f.serve(
		`muster monitor serve --agent nested -- sh -c 'muster work note x; echo "note exited $?" >> log; sleep 600'`)
	f.logged("note exited 64")
	rig.Appears(t, func() string { return f.ok("muster ls") }, "└─ nested")
}
