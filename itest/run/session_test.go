//go:build linux || darwin

package run

import (
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/wire"
)

func TestKillAndFreezeStopTheWholeTree(t *testing.T) {
	f := newFleet(t, longGrace)
	killed := startRun(f, "killed", stubborn, "--stop-timeout", "100ms")
	frozen := startRun(f, "frozen", stubborn, "--stop-timeout", "100ms", "--lease", "deploy")
	killed.Expect("tree")
	frozen.Expect("tree")
	_, err := f.Kill(t.Context(), wire.KillRequest{Session: f.SessionsOf("killed")[0].ID})
	rig.Check(t, err)
	_, err = f.Freeze(t.Context(), wire.FreezeRequest{Agent: "frozen"})
	rig.Check(t, err)

	killed.ExpectExit(76)
	killed.ExpectEOF()
	frozen.ExpectExit(76)
	frozen.ExpectEOF()
	if sessions := f.SessionsOf("killed"); len(sessions) != 1 {
		t.Errorf("a killed session was renewed: %+v", sessions)
	}
	f.WantAlarms()
}

func TestKillBetweenTheLastBeatAndExpiryIsNotRenewed(t *testing.T) {
	f := newFleet(t, longGrace)
	run := startRun(f, "alice", "read line", "--interval", "1h", "--lifetime", "3s")
	_, err := f.Kill(t.Context(), wire.KillRequest{Session: f.AwaitStatus("alice", wire.StatusWorking).ID})
	rig.Check(t, err)
	run.ExpectExit(76)
}

func TestNothingOutlivesAKilledRun(t *testing.T) {
	f := newFleet(t, shortGrace)
	run := startRun(f, "alice", stubborn)
	run.Expect("tree")
	rig.Check(t, syscall.Kill(-run.PID(), syscall.SIGKILL))
	run.ExpectEOF()
	f.AwaitEnding("alice", wire.ReasonAbandoned)
	f.WantAlarms(wire.AlarmSessionSilent)
}

func TestCutOffCommandCarriesOnInAFreshSession(t *testing.T) {
	f := newFleet(t, shortGrace)
	link := proxy.Start(t, f.URL)
	run := startRun(f, "parent", `muster run --agent alice --server `+link.URL()+
		` -- sh -c 'muster beat --status blocked; echo ready; read line; muster beat --status done; read line'`)
	run.Expect("ready")
	first := f.AwaitStatus("alice", wire.StatusBlocked)
	link.Cut()
	f.AwaitEnding("alice", wire.ReasonAbandoned)
	link.Heal()

	second := f.AwaitStatus("alice", wire.StatusBlocked)
	if second.ID == first.ID || second.Seat != first.Seat || second.Parent != f.SessionsOf("parent")[0].ID {
		t.Fatalf("got %+v after %+v", second, first)
	}
	run.Type("\n")
	f.AwaitStatus("alice", wire.StatusDone)
	run.Type("\n")
	run.ExpectExit(0)
}

func TestCommandOutlivesItsLifetimeAndChildrenFindItsNewSession(t *testing.T) {
	f := newFleet(t, longGrace)
	run := startRun(f, "alice", "read line; muster run --agent child true; exit 3", "--lifetime", "1s")
	var first wire.Session
	f.AwaitSession("alice", "renewed", func(wire.Session) bool {
		sessions := f.SessionsOf("alice")
		first = sessions[len(sessions)-1]
		return len(sessions) > 1
	})
	if first.Reason != wire.ReasonExpired {
		t.Errorf("the first session ended as %q", first.Reason)
	}
	run.Type("\n")
	run.ExpectExit(3)
	if parent := f.SessionsOf("child")[0].Parent; parent == "" || parent == first.ID {
		t.Errorf("the child's parent is %q, not a renewal of %s", parent, first.ID)
	}
	f.WantAlarms(wire.AlarmSessionFailed)
}

func TestFailureBetweenTwoSessionsSaysSoIfItCannotBeReported(t *testing.T) {
	f := newFleet(t, longGrace)
	f.Mesh.StopService(t, wire.ServiceSnapshot)
	lookups := rig.Overhear(t, f.Conn, wire.QuerySession.Subject(wire.DefaultFleet, ""))
	run := startRun(f, "alice", "read line; exit 3", "--lifetime", "1s", "--timeout", "1s")
	rig.Next(t, lookups)
	run.Type("\n")
	run.ExpectExit(3)
	run.Expect("could not report the failure")
}

func TestFreezeWhileAbandonedStopsTheCommand(t *testing.T) {
	f := newFleet(t, shortGrace)
	run := startRun(f, "alice", "echo ready; read line")
	run.Expect("ready")
	run.Signal(syscall.SIGSTOP)
	f.AwaitEnding("alice", wire.ReasonAbandoned)
	_, err := f.Freeze(t.Context(), wire.FreezeRequest{Agent: "alice"})
	rig.Check(t, err)
	run.Signal(syscall.SIGCONT)
	run.ExpectExit(76)
	run.Expect("frozen")
}

func TestOutageStopsOnlyTheLeaseHolder(t *testing.T) {
	f := newFleet(t, shortGrace)
	plain := startRun(f, "plain", "read line")
	holder := startRun(f, "holder", "read line", "--lease", "deploy")
	id := f.AwaitStatus("plain", wire.StatusWorking).ID
	f.AwaitStatus("holder", wire.StatusWorking)
	f.Mesh.Stop(t)
	holder.ExpectExit(76)
	f.Mesh.Restart(t)

	plain.Type("\n")
	plain.ExpectExit(0)
	if s := f.AwaitEnding("plain", wire.ReasonSignedOut); s.ID != id {
		t.Errorf("the outage cost the command its session: %+v", f.SessionsOf("plain"))
	}
}
