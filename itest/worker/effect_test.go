//go:build linux || darwin

package worker

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestACommittedEffectPrintsItsReceiptAndDoesNotRunAgain(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("deliver --backoff 0")
	output := f.drain(`
		printf 'in\tput\n"two"\n' | muster effect send -- sh -c 'echo ran >> log; cat' >> receipts
		muster effect long -- seq 3000 | tail -n 1 >> long
		[ -e again ] || { touch again; exit 1; }
		muster effect send -- echo other || echo "exit $?" >> log`)
	f.reaches(id, "done after failed completed")
	rig.Same(t, "the log", f.read("log"), "ran\nexit 1\n")
	rig.Same(t, "the receipts", f.read("receipts"), strings.Repeat("in\tput\n\"two\"\n", 2))
	rig.HasLine(t, output, `"send"`, "another intent")
	rig.HasLine(t, output, "only the first 4KiB")
	if long := f.read("long"); !strings.HasPrefix(long, "3000\n") || !strings.HasSuffix(long, "…\n") {
		t.Errorf("a long output must pass whole and be kept cut, but its last lines were %q", long)
	}
}

func TestAnIntentTellsLongCommandsApartAndCanBeGiven(t *testing.T) {
	f := start(t, longGrace)
	f.add("deliver")
	f.drain(`long=$(seq 2000)
		for end in a a b; do muster effect long -- true "$long" $end && echo 0 >> log || echo $? >> log; done
		for word in first second; do muster effect named --intent greet -- echo $word >> log; done`)
	rig.Same(t, "the log", f.read("log"), "0\n0\n1\nfirst\nfirst\n")
}

func TestTheReadbackDecidesAnUnknownEffect(t *testing.T) {
	for readback, want := range map[string]string{
		"echo found": "ran\nexit 3\nfound\nexit 0\n",
		"exit 1":     "ran\nexit 3\nran\nexit 0\n",
		"exit 2":     "ran\nexit 3\nexit 1\n",
	} {
		t.Run(readback, func(t *testing.T) {
			f := start(t, longGrace)
			f.add("deliver --max-failures 1")
			f.drain(`set +e; for code in 3 0; do code=$code muster effect send --readback '` + readback +
				`' -- sh -c 'echo ran; exit $code'; echo "exit $?"; done > log`)
			rig.Same(t, "the log", f.read("log"), want)
		})
	}
}

func TestAnUnknownEffectHoldsItsItemUntilAnOperatorResolvesIt(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("deliver --key item --max-failures 1")
	f.drain(`muster effect send -- false || true; muster effect other -- touch log || true`)
	rig.HasLine(t, f.reaches(id, "failed after failed").Item.Why, "exited with 0, but it is unknown", `"send"`)
	f.sh(1, "test -e log")
	rig.HasLine(t, f.ok("muster work ls --unknown"), id.Short())

	const script = `muster work wait --effect; muster effect send -- false > log`
	f.ok("muster work retry item")
	f.drain(script)
	f.reaches(id, "waiting:effect after failed waited")
	rig.HasLine(t, f.ok("muster work resolve item send committed --receipt 'PR 512'"), "send", "committed")
	f.reaches(id, "ready after failed waited")
	f.drain(script)
	f.reaches(id, "done after failed waited completed")
	rig.Same(t, "the receipt", f.read("log"), "PR 512\n")
}

func TestAnEffectThatCannotStartIsAbsent(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("deliver")
	f.drain(`muster effect send -- ./missing || echo $? > log`)
	rig.Same(t, "the exit code", f.read("log"), "127\n")
	rig.Same(t, "the effect", f.reaches(id, "done after completed").Effects[0].State, wire.EffectAbsent)
}

func TestACommandDiesWithAKilledEffect(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("deliver --max-failures 1")
	f.drain(`muster effect send -- sh -c 'sleep 600 & echo $! > new; mv new pid; wait' &
		await pid; kill -9 $!
		while kill -0 "$(cat pid)"; do sleep 0.05; done`)
	f.reaches(id, "failed after failed")
	rig.Appears(t, func() string { return string(f.Show(wire.ItemRef(id)).Effects[0].State) }, "unknown")
}

func TestAnAttemptsCommandsWaitOutAnOutageUnlessGivenATimeout(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, longGrace)
	id := f.add("deliver --max-failures 1")
	worker := f.serve(`
		muster effect send -- sh -c 'echo started >> log; until [ -e down ]; do sleep 0.05; done; echo sent' &
		await down
		muster work note impatient --timeout 100ms || echo "exit $?" >> log
		muster work note patient
		wait $!`)
	f.logged("started")
	f.Mesh.Stop(t)
	f.write("down", "")
	f.logged("exit 69")
	f.ok("sleep 5.5") // Longer than the default of --timeout.
	rig.HasLine(t, worker.Output(), "sent")
	f.Mesh.Restart(t)
	detail := f.reaches(id, "done after completed")
	rig.Same(t, "the receipt", detail.Effects[0].Receipt, "sent")
	rig.Same(t, "the progress", detail.Handoff.Progress, "patient")
}
