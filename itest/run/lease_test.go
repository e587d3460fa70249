//go:build linux || darwin

package run

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

// stubborn is a command and a child that only KILL ends.
const stubborn = `trap '' TERM; sleep 60 & echo "tree=$$ $!."; wait`

// startRival waits for the lease, and fails if any of the holder's processes is left when it gets it.
func startRival(f *rig.Fleet, holder *proctest.Child) *proctest.Child {
	f.T.Helper()
	script := fmt.Sprintf(`for pid in %s; do if kill -0 $pid 2>/dev/null; then echo overlap; exit 1; fi; done`,
		holder.Expect(`tree=(.*)\.`))
	rival := startRun(f, "rival", script, "--lease", "deploy/prod", "--wait", "forever")
	awaitWaiting(f, "rival")
	return rival
}

func TestHeldLeaseIsNoFailure(t *testing.T) {
	f := newFleet(t, longGrace)
	startRun(f, "holder", "echo ready; read line", "--lease", "deploy", "--lease", "db").Expect("ready")
	for _, wait := range []string{"0", "300ms"} {
		rival := startRun(f, "rival", "exit 1", "--lease", "db/users", "--wait", wait)
		rival.ExpectExit(75)
		rival.Expect("holder")
		f.AwaitEnding("rival", wire.ReasonSignedOut)
	}
	f.WantAlarms()
}

func TestEachRunGetsItsOwnSlotAndTheNextWaitsForOne(t *testing.T) {
	f := newFleet(t, longGrace)
	inSlot := func(agent string, flags ...string) *proctest.Child {
		return startRun(f, agent, `echo "slot=$MUSTER_SLOT."; read line`, append(flags, "--lease", "gpu")...)
	}
	inSlot("first", "--slots", "2").Expect(`slot=0\.`)
	second := inSlot("second", "--slots", "2")
	second.Expect(`slot=1\.`)
	inSlot("plain").ExpectExit(75)
	inSlot("other", "--slots", "3").ExpectExit(1)
	third := inSlot("third", "--slots", "2", "--wait", "forever")
	awaitWaiting(f, "third")
	second.Signal(syscall.SIGTERM)
	third.Expect(`slot=1\.`)
}

func TestCutOffHolderStopsBeforeItsSuccessorStarts(t *testing.T) {
	f := newFleet(t, shortGrace)
	link := proxy.Start(t, f.URL)
	holder := startRun(f, "holder", stubborn, "--lease", "deploy", "--server", link.URL(), "--stop-timeout", "1h")
	rival := startRival(f, holder)
	link.Cut()
	rival.ExpectExit(0)
	holder.ExpectExit(76)
	holder.Expect("lapsed")
}

func TestPausedHolderStopsBeforeItsSuccessorStarts(t *testing.T) {
	f := newFleet(t, shortGrace)
	holder := startRun(f, "holder", stubborn, "--lease", "deploy", "--stop-timeout", "1h")
	rival := startRival(f, holder)
	holder.Signal(syscall.SIGSTOP)
	rival.ExpectExit(0)
	holder.Signal(syscall.SIGCONT)
	holder.ExpectExit(76)
}

func TestExpiringHolderStopsBeforeItsSuccessorStarts(t *testing.T) {
	f := newFleet(t, shortGrace)
	holder := startRun(f, "holder", stubborn, "--lease", "deploy", "--lifetime", "3s", "--stop-timeout", "1h")
	began := time.Now()
	startRival(f, holder).ExpectExit(0)
	holder.ExpectExit(76)
	if ran := time.Since(began); ran < shortGrace {
		t.Errorf("stopped after %v, so beats did not move the deadline", ran)
	}
	f.WantAlarms()
}

func TestLeftoversStopBeforeTheLeaseIsFreed(t *testing.T) {
	f := newFleet(t, longGrace)
	holder := startRun(f, "holder", `trap '' TERM; sleep 60 & echo "tree=$!."; read line`, "--lease", "deploy",
		"--stop-timeout", "300ms")
	rival := startRival(f, holder)
	holder.Type("\n")
	rival.ExpectExit(0)
	holder.ExpectExit(0)
}

func TestRevokingALeaseStopsTheChildToo(t *testing.T) {
	f := newFleet(t, longGrace)
	holder := startRun(f, "holder", "sleep 60 & echo fence=$MUSTER_FENCE; wait", "--lease", "deploy")
	_, err := f.RevokeLease(t.Context(), wire.RevokeLeaseRequest{Fence: wire.Fence(holder.ExpectNumber("fence"))})
	rig.Check(t, err)
	holder.ExpectExit(76)
	holder.ExpectEOF()
	holder.Expect("revoked")
	f.AwaitEnding("holder", wire.ReasonSignedOut)
	f.WantAlarms()
}

func TestRevokedHolderGetsItsWholeStopTimeout(t *testing.T) {
	f := newFleet(t, shortGrace)
	cleanUp := fmt.Sprintf("sleep %.1f; echo cleaned; exit", (shortGrace + interval).Seconds())
	holder := startRun(f, "holder", "trap '"+cleanUp+"' TERM; sleep 60 & echo fence=$MUSTER_FENCE; wait",
		"--lease", "deploy")
	_, err := f.RevokeLease(t.Context(), wire.RevokeLeaseRequest{Fence: wire.Fence(holder.ExpectNumber("fence"))})
	rig.Check(t, err)
	holder.ExpectExit(76)
	holder.Expect("cleaned")
}

func TestInterruptedWaiterSignsOutQuietly(t *testing.T) {
	f := newFleet(t, longGrace)
	rival := startRival(f, startRun(f, "holder", stubborn, "--lease", "deploy"))
	rival.Signal(syscall.SIGINT)
	rival.ExpectExit(130)
	f.AwaitEnding("rival", wire.ReasonSignedOut)
	f.WantAlarms()
}

func TestKilledWaiterNeverStarts(t *testing.T) {
	f := newFleet(t, longGrace)
	rival := startRival(f, startRun(f, "holder", stubborn, "--lease", "deploy"))
	_, err := f.Kill(t.Context(), wire.KillRequest{Session: f.SessionsOf("rival")[0].ID})
	rig.Check(t, err)
	rival.ExpectExit(76)
	rival.Expect("did not start")
}

func TestWaitOutlastsItsSession(t *testing.T) {
	f := newFleet(t, shortGrace)
	holder := startRun(f, "holder", `echo "tree=$$."; read line`, "--lease", "deploy")
	rival := startRival(f, holder)
	rival.Signal(syscall.SIGSTOP)
	f.AwaitEnding("rival", wire.ReasonAbandoned)
	rival.Signal(syscall.SIGCONT)
	awaitWaiting(f, "rival")
	holder.Type("\n")
	rival.ExpectExit(0)
}
