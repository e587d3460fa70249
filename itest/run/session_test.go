//go:build linux || darwin

package run

import (
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/wire"
)

func TestKillAndFreezeStopTheWholeTree(t *testing.T) {
	f := newFleet(t, longGrace)
	killed := f.run("killed", stubborn, "--stop-timeout", "100ms")
	frozen := f.run("frozen", stubborn, "--stop-timeout", "100ms", "--lease", "deploy")
	killed.Expect("tree")
	frozen.Expect("tree")
	_, err := f.client.Kill(t.Context(), wire.KillRequest{Session: f.history("killed")[0].ID})
	f.must(err)
	_, err = f.client.Freeze(t.Context(), wire.FreezeRequest{Agent: "frozen"})
	f.must(err)

	killed.ExpectExit(76)
	killed.ExpectEOF()
	frozen.ExpectExit(76)
	frozen.ExpectEOF()
	if sessions := f.history("killed"); len(sessions) != 1 {
		t.Errorf("a killed session was renewed: %+v", sessions)
	}
	f.expectAlarms()
}

func TestKillBetweenTheLastBeatAndExpiryIsNotRenewed(t *testing.T) {
	f := newFleet(t, longGrace)
	run := f.run("alice", "read line", "--interval", "1h", "--lifetime", "3s")
	_, err := f.client.Kill(t.Context(), wire.KillRequest{Session: f.awaitStatus("alice", wire.StatusWorking).ID})
	f.must(err)
	run.ExpectExit(76)
}

func TestNothingOutlivesAKilledRun(t *testing.T) {
	f := newFleet(t, shortGrace)
	run := f.run("alice", stubborn)
	run.Expect("tree")
	f.must(syscall.Kill(-run.PID(), syscall.SIGKILL))
	run.ExpectEOF()
	f.awaitEnding("alice", wire.ReasonAbandoned)
	f.expectAlarms(wire.AlarmSessionSilent)
}

func TestCutOffCommandCarriesOnInAFreshSession(t *testing.T) {
	f := newFleet(t, shortGrace)
	link := proxy.Start(t, f.url)
	run := f.run("parent", `muster run --agent alice --server `+link.URL()+
		` -- sh -c 'muster beat --status blocked; echo ready; read line; muster beat --status done; read line'`)
	run.Expect("ready")
	first := f.awaitStatus("alice", wire.StatusBlocked)
	link.Cut()
	f.awaitEnding("alice", wire.ReasonAbandoned)
	link.Heal()

	second := f.awaitStatus("alice", wire.StatusBlocked)
	if second.ID == first.ID || second.Seat != first.Seat || second.Parent != f.history("parent")[0].ID {
		t.Fatalf("got %+v after %+v", second, first)
	}
	run.Type("\n")
	f.awaitStatus("alice", wire.StatusDone)
	run.Type("\n")
	run.ExpectExit(0)
}

func TestCommandOutlivesItsLifetimeAndChildrenFindItsNewSession(t *testing.T) {
	f := newFleet(t, longGrace)
	run := f.run("alice", "read line; muster run --agent child true; exit 3", "--lifetime", "1s")
	var first wire.Session
	f.await("alice", "renewed", func(wire.Session) bool {
		sessions := f.history("alice")
		first = sessions[len(sessions)-1]
		return len(sessions) > 1
	})
	if first.Reason != wire.ReasonExpired {
		t.Errorf("the first session ended as %q", first.Reason)
	}
	run.Type("\n")
	run.ExpectExit(3)
	if parent := f.history("child")[0].Parent; parent == "" || parent == first.ID {
		t.Errorf("the child's parent is %q, not a renewal of %s", parent, first.ID)
	}
	f.expectAlarms(wire.AlarmSessionFailed)
}

func TestFreezeWhileAbandonedStopsTheCommand(t *testing.T) {
	f := newFleet(t, shortGrace)
	run := f.run("alice", "echo ready; read line")
	run.Expect("ready")
	run.Signal(syscall.SIGSTOP)
	f.awaitEnding("alice", wire.ReasonAbandoned)
	_, err := f.client.Freeze(t.Context(), wire.FreezeRequest{Agent: "alice"})
	f.must(err)
	run.Signal(syscall.SIGCONT)
	run.ExpectExit(76)
	run.Expect("frozen")
}

func TestOutageStopsOnlyTheLeaseHolder(t *testing.T) {
	f := newFleet(t, shortGrace)
	plain := f.run("plain", "read line")
	holder := f.run("holder", "read line", "--lease", "deploy")
	id := f.awaitStatus("plain", wire.StatusWorking).ID
	f.awaitStatus("holder", wire.StatusWorking)
	f.mesh.Stop(t)
	holder.ExpectExit(76)
	f.mesh.Restart(t)

	plain.Type("\n")
	plain.ExpectExit(0)
	if s := f.awaitEnding("plain", wire.ReasonSignedOut); s.ID != id {
		t.Errorf("the outage cost the command its session: %+v", f.history("plain"))
	}
}
