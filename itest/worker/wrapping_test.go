//go:build linux || darwin

package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestALeaseThatAJobTookIsFreeBeforeItsItemIsTriedAgain(t *testing.T) {
	endings := map[string]string{"failed": "exit 3", "timed_out": "sleep 600", "completed": "true"}
	for outcome, ending := range endings {
		t.Run(outcome, func(t *testing.T) {
			f := start(t, longGrace)
			id := f.add("deploy --max-failures 1 --attempt-timeout 3s")
			worker := f.serve("muster lease acquire prod > log; " + ending)
			rig.Until(t, "the attempt is over", func() bool {
				return strings.HasSuffix(course(f.Show(wire.ItemRef(id)).Item), "after "+outcome)
			})

			rig.Same(t, "the job took the lease", f.read("log") != "", true)
			rig.Must(f.Session("other").Await(rig.Context(t), "prod"))(t)
			rig.StillRunning(t, worker)
			rig.Same(t, "the worker's sessions", len(f.SessionsOf("w")), 1)
		})
	}
}

func TestANestedRunOfTheSameAgentStaysInTheAttempt(t *testing.T) {
	f := start(t, longGrace)
	f.ok("muster budget set w 100")
	id := f.add("deploy --cost 0")
	output := f.drain(`
		muster run --lease prod -- muster run -- muster effect ship -- echo shipped
		muster run --lease prod -- muster budget spend 7 --key call
		muster run --agent other -- muster effect steal -- true || echo "another agent got $?"`)

	detail := f.reaches(id, "done after completed")
	rig.Same(t, "the effects", len(detail.Effects), 1)
	rig.Same(t, "the receipt", detail.Effects[0].Receipt, "shipped")
	rig.Same(t, "the attempt's spend", detail.Item.Attempts[0].Spent, 7)
	rig.Says(t, output, "another agent got 64")
}

func TestAnEffectWhoseLeaseIsBusyIsAbsent(t *testing.T) {
	f := start(t, longGrace)
	held := rig.Must(f.Session("other").Acquire(f.Ctx, "prod"))(t)
	id := f.add("deploy")
	f.serve(`
		muster effect ship --lease prod --intent ship -- touch shipped || echo "refused with $?" >> log
		await go
		kept=$(muster lease acquire mine)
		muster effect ship --lease prod --wait 1m --intent ship -- \
				sh -c 'muster record put prod 1; muster lease who prod'
		muster effect tidy --lease mine -- true
		muster effect ship --lease prod --intent ship -- false > /dev/null
		echo "after them" >> log; await finish`)

	f.logged("refused with 75")
	rig.Same(t, "the effect", f.Show(wire.ItemRef(id)).Effects[0].State, wire.EffectAbsent)
	waits := rig.Overhear(t, f.Conn, wire.LeaseAcquire.Subject(wire.DefaultFleet, "w"))
	f.write("go", "")
	for rig.Decode[wire.AcquireRequest](t, rig.Next(t, waits).Data).Wait == 0 {
		continue
	}
	rig.Same(t, "the effect while it waits", f.Show(wire.ItemRef(id)).Effects[0].State, wire.EffectAbsent)
	rig.Check(t, held.Release(f.Ctx))

	f.logged("after them")
	leases := rig.Must(f.Snapshot(f.Ctx, wire.SnapshotRequest{}))(t).Leases
	rig.Same(t, "the leases that are left", len(leases), 1)
	rig.Same(t, "the one that the script took itself", leases[0].Resources, []wire.Resource{"mine"})
	f.write("finish", "")
	rig.HasLine(t, f.reaches(id, "done after completed").Effects[0].Receipt, "prod", "w")
}

func TestEffectsSideBySideKeepTheirLeaseUntilTheLastIsDone(t *testing.T) {
	f := start(t, longGrace)
	other := f.Session("other")
	f.add("deploy")
	f.serve(`
		step='touch "$0.began"; until [ -e "$1" ]; do sleep 0.02; done'
		muster effect first --lease prod -- sh -c "$step" first second.began & first=$!
		await first.began
		muster effect second --lease prod -- sh -c "$step" second go &
		wait $first; echo "one is done" >> log
		wait; echo "both are done" >> log; await finish`)

	f.logged("one is done")
	rig.Is(t, rig.ErrorOf(other.Acquire(f.Ctx, "prod")), wire.CodeHeld)
	f.write("go", "")
	f.logged("both are done")
	rig.Must(other.Acquire(f.Ctx, "prod"))(t)
}

func TestAServerThatIsKeptRunningHasOneSessionAndStaysKilled(t *testing.T) {
	for name, line := range map[string]string{
		"work":    "muster work serve --agent w --detach --restart -- true",
		"monitor": "muster monitor serve --agent w --detach --restart -- true",
		"inbox":   "muster inbox listen --agent w --detach --restart",
		"wrapped": "muster run --agent w --detach --restart -- muster work serve --queue q -- true",
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, longGrace)
			state := fmt.Sprintf("export XDG_STATE_HOME='%s'; ", f.dir)
			rig.Says(t, f.ok(state+line), "Started w in session")
			t.Cleanup(func() { _, _ = f.Retire(f.Ctx, wire.RetireRequest{Agent: "w"}) })
			first := f.AwaitStatus("w", wire.StatusIdle)
			rig.Same(t, "the sessions", len(f.SessionsOf("w")), 1)

			f.ok("muster freeze w")
			rig.Appears(t, func() string { return f.ok(state + "muster logs w") }, "waiting to restart")
			f.ok("muster unfreeze w")
			second := f.AwaitStatus("w", wire.StatusIdle)
			rig.Same(t, "the seat after a freeze", second.Seat, first.Seat)

			f.KillSession(second.ID)
			rig.Says(t, f.ok(state+"muster logs -f w"), "the run has ended", "killed")
			rig.Same(t, "the sessions", len(f.SessionsOf("w")), 2)
			f.WantAlarms()
		})
	}
}

func TestAServerWithRestartOutlastsACommandThatIsMissingForAWhile(t *testing.T) {
	f := start(t, longGrace)
	script := filepath.Join(f.dir, "job")
	f.ok(`printf '#!/bin/sh\n' > job; chmod +x job`)
	f.Shell().Start("work", "serve", "--agent", "w", "--restart", "--limit", "1", "--", script)
	f.AwaitStatus("w", wire.StatusIdle)
	f.ok("mv job away")
	id := f.add("deploy --max-failures 1")
	rig.Until(t, "it has started again twice", func() bool { return len(f.SessionsOf("w")) > 2 })

	f.ok("mv away job")
	rig.Until(t, "the item is done", func() bool { return f.Show(wire.ItemRef(id)).Item.State == wire.ItemDone })
	f.WantAlarms("agent_session_failed")
}

func TestAWorkerThatIsItselfBrokenStopsAndFailsNoItem(t *testing.T) {
	const serve = "muster work serve --agent w --idle 0 -- sh -ec "
	for why, script := range map[string]string{
		"standard output cannot be written": `
			{ ` + serve + `'echo one; until [ -e closed ]; do sleep 0.05; done; echo two' || echo $? > code; } |
			{ read line; exec <&-; touch closed; }`,
		"has been removed":       `mkdir d; (cd d; ` + serve + `'rmdir "$PWD"; touch file') || echo $? > code`,
		"no space left":          serve + `'echo one' > /dev/full || echo $? > code`,
		"its guard process died": serve + `'kill -9 $PPID; sleep 600' || echo $? > code`,
	} {
		t.Run(why, func(t *testing.T) {
			if _, err := os.Stat("/dev/full"); err != nil && strings.Contains(script, "/dev/full") {
				t.Skip(err)
			}
			f := start(t, longGrace)
			first, second := f.add("first --max-failures 1"), f.add("second --max-failures 1")

			_, stderr := f.sh(0, script)

			rig.Says(t, stderr, why)
			rig.Same(t, "the exit code", f.read("code"), "1\n")
			f.reaches(first, "ready after released")
			f.reaches(second, "ready")
			f.WantAlarms("agent_session_failed")
		})
	}
}

func TestWhatACommandLeavesHasAMomentToFinishAndIsNamedIfStopped(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, longGrace)
	f.write("job", `exec > >(sleep 0.3; cat >> "$1"); seq 30`)
	f.add("filtered")
	for i, wrapper := range []string{"muster run --agent w --", "muster work serve --agent w --idle 0 --"} {
		_, stderr := f.sh(0, fmt.Sprint(wrapper, " bash job out", i))
		rig.Same(t, "the lines that were filtered", strings.Count(f.read(fmt.Sprint("out", i)), "\n"), 30)
		rig.Same(t, "a word of leftovers", strings.Contains(stderr, "left running"), false)
	}

	_, stderr := f.sh(0, `muster run --agent w -- sh -c 'sleep 600 &'`)
	rig.HasLine(t, stderr, "stopped what the command left running", "sleep (")
}

func TestAnAttemptHasTheWholeOfItsLimit(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, longGrace)
	id := f.add("slow --attempt-timeout 3s --max-failures 1")
	f.serve(`trap 'touch stopped; exit' TERM; sleep 600 & wait`)

	attempt := f.reaches(id, "failed after timed_out").Item.Attempts[0]

	stopped := rig.Must(os.Stat(filepath.Join(f.dir, "stopped")))(t).ModTime()
	const tick = 20 * time.Millisecond // Of the clock that stamps files.
	if ran := stopped.Sub(attempt.StartedAt); ran < 3*time.Second-tick {
		t.Fatalf("it was stopped after %v", ran)
	}
}

func TestAReloadThatFailsIsACrash(t *testing.T) {
	f := start(t, longGrace)
	script := f.script(`trap 'exit 3' HUP; echo started >> log; while :; do sleep 0.05 || :; done`)
	run := f.Shell().Args("run", "--agent", "w", "--restart", "--").Start(script...)
	f.logged("started\n")

	run.Signal(syscall.SIGHUP)

	f.logged("started\nstarted\n")
	rig.Same(t, "the first session's exit code", *f.SessionsOf("w")[1].ExitCode, 3)
	f.WantAlarms("agent_session_failed")
}

func TestEachCommandFindsItsDirectoryByThePathThatItWasStartedIn(t *testing.T) {
	for _, wrapper := range []string{"run --restart", "work serve --limit 2"} {
		t.Run(wrapper, func(t *testing.T) {
			f := start(t, longGrace)
			f.add("deploy --backoff 0")
			f.ok(`mkdir old new; ln -s old current
				printf '#!/bin/sh\ncd -P ..; rm -r current old; ln -s new current; exit 3\n' > old/job
				printf '#!/bin/sh\necho the new release\n' > new/job; chmod +x */job`)

			rig.Same(t, "the output", f.ok("cd current; muster "+wrapper+" --agent w -- ./job"), "the new release")
		})
	}
}
