//go:build linux || darwin

package run

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

// stubborn is a command and a child that only KILL ends.
const stubborn = `trap '' TERM; sleep 60 & echo "tree=$$ $!."; wait`

// rival waits for the lease, and fails if any of the holder's processes is left when it gets it.
func (f *fleet) rival(holder *proctest.Child) *proctest.Child {
	f.t.Helper()
	script := fmt.Sprintf(`for pid in %s; do if kill -0 $pid 2>/dev/null; then echo overlap; exit 1; fi; done`, holder.Expect(`tree=(.*)\.`))
	rival := f.run("rival", script, "--lease", "deploy/prod", "--wait", "forever")
	f.awaitWaiting("rival")
	return rival
}

func TestHeldLeaseIsNoFailure(t *testing.T) {
	f := newFleet(t, longGrace)
	f.run("holder", "echo ready; read line", "--lease", "deploy", "--lease", "db").Expect("ready")
	for _, wait := range []string{"0", "300ms"} {
		rival := f.run("rival", "exit 1", "--lease", "db/users", "--wait", wait)
		rival.ExpectExit(75)
		rival.Expect("holder")
		f.awaitEnding("rival", wire.ReasonSignedOut)
	}
	f.expectAlarms()
}

func TestCutOffHolderStopsBeforeItsSuccessorStarts(t *testing.T) {
	f := newFleet(t, shortGrace)
	link := proxy.Start(t, f.url)
	holder := f.run("holder", stubborn, "--lease", "deploy", "--server", link.URL(), "--stop-timeout", "1h")
	rival := f.rival(holder)
	link.Cut()
	rival.ExpectExit(0)
	holder.ExpectExit(76)
	holder.Expect("lapsed")
}

func TestPausedHolderStopsBeforeItsSuccessorStarts(t *testing.T) {
	f := newFleet(t, shortGrace)
	holder := f.run("holder", stubborn, "--lease", "deploy", "--stop-timeout", "1h")
	rival := f.rival(holder)
	holder.Signal(syscall.SIGSTOP)
	rival.ExpectExit(0)
	holder.Signal(syscall.SIGCONT)
	holder.ExpectExit(76)
}

func TestExpiringHolderStopsBeforeItsSuccessorStarts(t *testing.T) {
	f := newFleet(t, shortGrace)
	holder := f.run("holder", stubborn, "--lease", "deploy", "--lifetime", "3s", "--stop-timeout", "1h")
	began := time.Now()
	f.rival(holder).ExpectExit(0)
	holder.ExpectExit(76)
	if ran := time.Since(began); ran < shortGrace {
		t.Errorf("stopped after %v, so beats did not move the deadline", ran)
	}
	f.expectAlarms()
}

func TestLeftoversStopBeforeTheLeaseIsFreed(t *testing.T) {
	f := newFleet(t, longGrace)
	holder := f.run("holder", `trap '' TERM; sleep 60 & echo "tree=$!."; read line`, "--lease", "deploy", "--stop-timeout", "300ms")
	rival := f.rival(holder)
	holder.Type("\n")
	rival.ExpectExit(0)
	holder.ExpectExit(0)
}

func TestRevokingALeaseStopsTheChildToo(t *testing.T) {
	f := newFleet(t, longGrace)
	holder := f.run("holder", "sleep 60 & echo fence=$MUSTER_FENCE; wait", "--lease", "deploy")
	_, err := f.client.RevokeLease(t.Context(), wire.RevokeLeaseRequest{Fence: wire.Fence(holder.ExpectNumber("fence"))})
	f.must(err)
	holder.ExpectExit(76)
	holder.ExpectEOF()
	holder.Expect("revoked")
	f.awaitEnding("holder", wire.ReasonSignedOut)
	f.expectAlarms()
}

func TestRevokedHolderGetsItsWholeStopTimeout(t *testing.T) {
	f := newFleet(t, shortGrace)
	cleanUp := fmt.Sprintf("sleep %.1f; echo cleaned; exit", (shortGrace + interval).Seconds())
	holder := f.run("holder", "trap '"+cleanUp+"' TERM; sleep 60 & echo fence=$MUSTER_FENCE; wait", "--lease", "deploy")
	_, err := f.client.RevokeLease(t.Context(), wire.RevokeLeaseRequest{Fence: wire.Fence(holder.ExpectNumber("fence"))})
	f.must(err)
	holder.ExpectExit(76)
	holder.Expect("cleaned")
}

func TestInterruptedWaiterSignsOutQuietly(t *testing.T) {
	f := newFleet(t, longGrace)
	rival := f.rival(f.run("holder", stubborn, "--lease", "deploy"))
	rival.Signal(syscall.SIGINT)
	rival.ExpectExit(130)
	f.awaitEnding("rival", wire.ReasonSignedOut)
	f.expectAlarms()
}

func TestKilledWaiterNeverStarts(t *testing.T) {
	f := newFleet(t, longGrace)
	rival := f.rival(f.run("holder", stubborn, "--lease", "deploy"))
	_, err := f.client.Kill(t.Context(), wire.KillRequest{Session: f.history("rival")[0].ID})
	f.must(err)
	rival.ExpectExit(76)
	rival.Expect("did not start")
}

func TestWaitOutlastsItsSession(t *testing.T) {
	f := newFleet(t, shortGrace)
	holder := f.run("holder", `echo "tree=$$."; read line`, "--lease", "deploy")
	rival := f.rival(holder)
	rival.Signal(syscall.SIGSTOP)
	f.awaitEnding("rival", wire.ReasonAbandoned)
	rival.Signal(syscall.SIGCONT)
	f.awaitWaiting("rival")
	holder.Type("\n")
	rival.ExpectExit(0)
}
