//go:build linux || darwin

package run

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

func TestCommandRunsInALabelledSession(t *testing.T) {
	f := newFleet(t, longGrace)
	cmd := command(f.URL, "--agent", "Alice", "sh", "-c",
		`echo "$MUSTER_AGENT $MUSTER_SESSION $MUSTER_SEAT $MUSTER_FLEET ${MUSTER_FENCE-none}."; read line`)
	cmd.Env = append(cmd.Env, "MUSTER_FENCE=7")
	run := proctest.Start(t, cmd)
	s := f.AwaitStatus("alice", wire.StatusWorking)
	run.Expect(fmt.Sprintf(`^alice %s %s default none\.`, s.ID, s.Seat))
	host, _ := os.Hostname()
	if s.Labels["host"] != host || s.Labels["pid"] != strconv.Itoa(run.PID()) ||
		!strings.HasPrefix(s.Title, "sh -c 'echo") {
		t.Errorf("got labels %v and title %q", s.Labels, s.Title)
	}

	run.Type("\n")
	run.ExpectExit(0)
	s = f.SessionsOf("alice")[0]
	if s.Reason != wire.ReasonSignedOut || s.ExitCode == nil || *s.ExitCode != 0 {
		t.Errorf("got %+v, want it signed out with 0", s)
	}
	f.WantAlarms()
}

func TestFailureIsPassedOnAndRaisesAnAlarm(t *testing.T) {
	f := newFleet(t, longGrace)
	var alarms []wire.AlarmKind
	for code, args := range map[int][]string{
		3:   {"sh", "-c", "exit 3"},
		126: {t.TempDir()},
		127: {"no-such-\x1b[2Jcommand"},
		137: {"sh", "-c", "kill -KILL $$"},
	} {
		agent := fmt.Sprint("exit-", code)
		run := proctest.Start(t, command(f.URL, append([]string{"--agent", agent, "--"}, args...)...))
		run.ExpectExit(code)
		run.ExpectEOF()
		if s := f.SessionsOf(wire.Agent(agent))[0]; s.ExitCode == nil || *s.ExitCode != code {
			t.Errorf("got %+v, want exit code %d", s, code)
		}
		if strings.Contains(run.String(), "\x1b") {
			t.Errorf("an escape reached the output: %q", run)
		}
		alarms = append(alarms, wire.AlarmSessionFailed)
	}
	f.WantAlarms(alarms...)
}

func TestForwardedStopRaisesNoAlarm(t *testing.T) {
	f := newFleet(t, longGrace)
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		run := startRun(f, "alice", "ulimit -c 0; echo ready; read line")
		run.Expect("ready")
		run.Signal(sig)
		run.ExpectExit(128 + int(sig))
		f.AwaitEnding("alice", wire.ReasonSignedOut)
	}
	f.WantAlarms()
}

func TestUserSignalsReachTheCommand(t *testing.T) {
	f := newFleet(t, longGrace)
	run := startRun(f, "alice",
		"trap 'echo one' USR1; trap 'echo two; exit 0' USR2; sleep 60 & echo ready; while :; do wait; done")
	run.Expect("ready")
	run.Signal(syscall.SIGUSR1)
	run.Expect("one")
	run.Signal(syscall.SIGUSR2)
	run.Expect("two")
	run.ExpectExit(0)
}

func TestBeatsLeaveTheCommandsStatusAlone(t *testing.T) {
	f := newFleet(t, longGrace)
	startRun(f, "alice", "muster beat --status blocked; read line")
	id := f.AwaitStatus("alice", wire.StatusBlocked).ID
	var beats []int64
	proctest.Eventually(t, "three more beats", func() bool {
		roster, err := f.Snapshot(t.Context(), wire.SnapshotRequest{})
		rig.Check(t, err)
		s := roster.Sessions[0]
		if s.ID != id || s.Status != wire.StatusBlocked {
			t.Fatalf("got %+v, want it still blocked", s)
		}
		beats = slices.Compact(append(beats, s.LastBeatAt.UnixNano()))
		return len(beats) > 3
	})
}

func TestNestedRunIsAChildWithASeatOfItsOwn(t *testing.T) {
	f := newFleet(t, longGrace)
	run := startRun(f, "alice", `muster run -- sh -c 'muster beat --status idle; echo ready; read line'`)
	run.Expect("ready")
	child := f.AwaitStatus("alice", wire.StatusIdle)
	parent := f.SessionsOf("alice")[1]
	if child.Parent != parent.ID || child.Seat == parent.Seat || parent.Status != wire.StatusWorking {
		t.Fatalf("got parent %+v and child %+v", parent, child)
	}

	run.Signal(syscall.SIGTERM)
	run.ExpectExit(143)
	if sessions := f.SessionsOf("alice"); slices.ContainsFunc(sessions, wire.Session.Live) {
		t.Errorf("a session outlived the outer run: %+v", sessions)
	}
	f.WantAlarms()
}

func TestSessionOfAnotherFleetIsNoParent(t *testing.T) {
	f := newFleet(t, longGrace)
	cmd := command(f.URL, "--agent", "alice", "--fleet", "default", "true")
	cmd.Env = append(cmd.Env, "MUSTER_FLEET=other", "MUSTER_SESSION=5f0c3a52-6f3e-4c0b-9a52-0e7d1c2b3a49")
	proctest.Start(t, cmd).ExpectExit(0)
	if parent := f.SessionsOf("alice")[0].Parent; parent != "" {
		t.Fatalf("got parent %s", parent)
	}
}
