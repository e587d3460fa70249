//go:build linux || darwin

package run

import (
	"slices"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

// crasher exits with whatever it is told to.
const crasher = `echo "up in $MUSTER_SESSION."; read code; exit $code`

func TestCrashLoopIsOneAlarmAndEveryCrashIsInHistory(t *testing.T) {
	f := newFleet(t, longGrace)
	_, err := f.ChangeSettings(t.Context(), wire.SettingsRequest{
		SettingsChange: wire.SettingsChange{AlarmDedupe: new(wire.Millis(1))},
	})
	rig.Check(t, err)
	run := startRun(f, "alice", crasher, "--restart", "--lease", "deploy")
	var seen []string
	for _, step := range []struct{ code, delay string }{{"3", "250ms"}, {"4", "500ms"}, {"5", "1s"}} {
		seen = append(seen, run.Expect(`up in (\S+)\.`))
		run.Type(step.code + "\n")
		run.Expect("exited with " + step.code + "; restarting in " + step.delay)
	}
	seen = append(seen, run.Expect(`up in (\S+)\.`))
	run.Type("0\n")
	run.ExpectExit(0)

	sessions := f.SessionsOf("alice")
	slices.Reverse(sessions)
	if len(sessions) != 4 {
		t.Fatalf("got %+v", sessions)
	}
	for i, code := range []int{3, 4, 5, 0} {
		if s := sessions[i]; string(s.ID) != seen[i] || s.Seat != sessions[0].Seat || s.ExitCode == nil ||
			*s.ExitCode != code {
			t.Errorf("run %d, in session %s, ended as %+v", i, seen[i], s)
		}
	}
	f.WantAlarms(wire.AlarmSessionFailed)
}

func TestRestartWaitsOutAFreezeButNotAKill(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	run := m.detach("alice", crasher, "--restart")
	log := run.follow()
	log.Expect("up in")
	m.do(0, "freeze", "alice")
	log.Expect("waiting to restart: .*frozen")
	m.do(0, "unfreeze", "alice")
	second := log.Expect(`up in (\S+)\.`)

	// This freeze is over before the run can have seen it.
	rig.Check(t, syscall.Kill(run.Supervisor.PID, syscall.SIGSTOP))
	m.do(0, "freeze", "alice")
	m.do(0, "unfreeze", "alice")
	rig.Check(t, syscall.Kill(run.Supervisor.PID, syscall.SIGCONT))
	third := log.Expect(`up in (\S+)\.`)

	m.do(0, "kill", third)
	log.Expect("did not restart .*killed")
	log.ExpectExit(0)
	if sessions := m.SessionsOf("alice"); len(sessions) != 3 || string(sessions[1].ID) != second {
		t.Errorf("got %+v", sessions)
	}
	m.WantAlarms()
}

func TestLeaseHolderIsRestartedAfterItsExpiryButNotAfterARevoke(t *testing.T) {
	f := newFleet(t, longGrace)
	expiring := startRun(f, "expiring", `echo "fence=$MUSTER_FENCE"; read line`, "--restart", "--lease", "a",
		"--lifetime", "3s")
	revoked := startRun(f, "revoked", `echo "fence=$MUSTER_FENCE"; read line`, "--restart", "--lease", "b")
	_, err := f.RevokeLease(t.Context(), wire.RevokeLeaseRequest{Fence: wire.Fence(revoked.ExpectNumber("fence"))})
	rig.Check(t, err)
	revoked.ExpectExit(76)
	if first, second := expiring.ExpectNumber("fence"), expiring.ExpectNumber("fence"); second <= first {
		t.Errorf("fence %d came after %d", second, first)
	}
	f.WantAlarms()
}

func TestRestartAndItsReportWaitForTheMesh(t *testing.T) {
	f := newFleet(t, shortGrace)
	holder, crashed := startRun(f, "holder", crasher, "--restart", "--lease", "deploy"),
		startRun(f, "crashed", crasher, "--restart")
	holder.Expect("up in")
	crashed.Expect("up in")
	f.Mesh.Stop(t)
	crashed.Type("3\n")
	holder.Expect("trust in the lease lapsed")
	f.Mesh.Restart(t)
	holder.Expect("up in")
	crashed.Expect("up in")
	if !slices.ContainsFunc(f.SessionsOf("crashed"), func(s wire.Session) bool {
		return s.ExitCode != nil && *s.ExitCode == 3
	}) {
		t.Errorf("the crash is not in %+v", f.SessionsOf("crashed"))
	}
}

func TestTerminatedRunIsNotRestarted(t *testing.T) {
	f := newFleet(t, longGrace)
	run := startRun(f, "alice", `trap 'exit 9' TERM; echo ready; while :; do read line; done`, "--restart")
	run.Expect("ready")
	run.Signal(syscall.SIGTERM)
	run.ExpectExit(9)
	f.WantAlarms()
}

func TestAnInterruptWhileLeftoversFinishEndsTheRestarts(t *testing.T) {
	// The leftover speaks once its shell has gone, and well after any signal could have caused that.
	const script = `(while kill -0 $$ 2>/dev/null; do sleep 0.05; done; ` +
		`sleep 0.2; echo left=$((1+1)); sleep 600) & exit 3`
	t.Run("by a signal", func(t *testing.T) {
		run := startRun(newFleet(t, longGrace), "alice", script, "--restart")
		run.Expect("left=2")
		run.Signal(syscall.SIGINT)
		run.ExpectExit(3)
	})
	t.Run("by the key", func(t *testing.T) {
		shell := proctest.Shell(t, environment(newFleet(t, longGrace).URL))
		shell.Type(`muster run --agent alice --restart -- sh -c '` + script + "'\n")
		shell.Expect("left=2")
		shell.Type("\x03")
		shell.Expect(proctest.Prompt)
		shell.Type("echo code=$?\n")
		rig.Same(t, "the exit code", shell.ExpectNumber("code"), 3)
	})
}
