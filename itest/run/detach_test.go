//go:build linux || darwin

package run

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

func TestDetachedRunOutlivesItsTerminalAndTheMesh(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	shell := proctest.Shell(t, m.env())
	// The substitution returns only when nothing has the pipe open, under any number.
	shell.Type(`echo "$(muster run --detach --agent alice -- sh -c '` + echoer + `' 3>&1 9>&1)"` + "\n")
	printed := shell.Expect(`Started alice in session (\w+)`)
	run := m.adopt(m.SessionsOf("alice")[0])
	shell.Signal(syscall.SIGHUP)
	shell.ExpectEOF()
	m.Mesh.Stop(t)

	viewer := m.attach(printed)
	pid := viewer.ExpectNumber("pid")
	viewer.Type("no mesh\r")
	viewer.Expect(fmt.Sprint(pid, " got <no mesh>"))
	m.do(0, "logs", "alice").Expect("got <no mesh>\n")

	m.Mesh.Restart(t)
	viewer.Type("\x04")
	viewer.Expect("the run has ended with exit code 0")
	viewer.ExpectExit(0)
	if ended := m.AwaitEnding("alice", wire.ReasonSignedOut); ended.ID != run.session.ID {
		t.Errorf("the outage cost the run its session: %+v", m.SessionsOf("alice"))
	}
	run.awaitNoProcess()
	m.do(0, "logs", "alice").Expect("got <no mesh>\n")
	m.do(1, "attach", "alice").Expect("has ended; .* muster logs alice")
	m.do(69, "logs", "alice", "--server", nowhere(t)).Expect("no detached run on this machine")
}

func TestDetachFailsJustAsAPlainRunDoes(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	startRun(m.Fleet, "holder", "echo ready; read line", "--lease", "deploy").Expect("ready")
	_, err := m.Freeze(t.Context(), wire.FreezeRequest{Agent: "frozen"})
	rig.Check(t, err)
	for code, args := range map[int][]string{
		69:  {"--agent", "a", "--server", nowhere(t), "true"},
		75:  {"--agent", "a", "--lease", "deploy", "true"},
		77:  {"--agent", "frozen", "true"},
		127: {"--agent", "a", "no-such-command"},
	} {
		plain := m.do(code, append([]string{"run"}, args...)...).String()
		detached := m.do(code, append([]string{"run", "--detach", "--restart"}, args...)...).String()
		if code == 69 { // The rest of the first line is the system's, which varies.
			_, plain, _ = strings.Cut(plain, "\n")
			_, detached, _ = strings.Cut(detached, "\n")
		}
		if plain != detached || plain == "" {
			t.Errorf("a plain run says %q, and a detached one %q", plain, detached)
		}
	}

	waiter := m.start("run", "--detach", "--agent", "waiter", "--lease", "deploy", "--wait", "forever", "true")
	waiter.Expect("waiting for the lease")
	waiter.Signal(os.Interrupt)
	waiter.ExpectExit(130)
	m.AwaitEnding("waiter", wire.ReasonSignedOut)
	if left := m.records(); len(left) > 0 {
		t.Errorf("runs that never started left %v", left)
	}
}

func TestLogIsBoundedPrivateAndOnlyText(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	const hostile = `\033]0;title\007\033[2J\033[31mred\033[m \302\233 end\n`
	run := m.detach("alice",
		`echo first; dd if=/dev/zero bs=1024 count=8300 2>/dev/null | tr '\0' x; printf '\n`+hostile+`'`)
	run.awaitEnd()

	log := m.do(0, "logs", "alice").String()
	if want := "\nred \\u009b end\nmuster: the run has ended with exit code 0\n"; !strings.HasSuffix(log, want) {
		t.Errorf("the log ends %q, not %q", log[max(len(log)-100, 0):], want)
	}
	if len(log) < 7<<20 || len(log) > 8<<20 || strings.Contains(log, "first") ||
		!strings.Contains(log[:100], "earlier output is gone") {
		t.Errorf("the log has %d bytes, and begins %.100q", len(log), log)
	}
	if raw := m.do(0, "logs", "--raw", "alice").String(); !strings.Contains(raw, "\x1b]0;title\a\x1b[2J") {
		t.Error("the raw log lacks the sequences")
	}
	rig.Check(t, filepath.Walk(filepath.Join(m.home, ".local/state/muster"),
		func(path string, info os.FileInfo, err error) error {
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			return err
		}))
}

func TestOldRunsArePrunedButNotOneThatIsRunning(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	running, old, recent := m.detach("running", echoer), m.detach("old", "true"), m.detach("recent", "true")
	running.follow().Expect("pid=")
	old.awaitEnd()
	recent.awaitEnd()
	for _, run := range []*managed{running, old} {
		rig.Check(t, filepath.Walk(filepath.Dir(run.record), func(path string, _ os.FileInfo, _ error) error {
			return os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -8))
		}))
	}
	want := []string{running.record, recent.record, m.detach("new", "true").record}
	slices.Sort(want)
	if !slices.Equal(m.records(), want) {
		t.Errorf("got %v, want %v", m.records(), want)
	}
}

func TestNothingOutlivesAKilledSupervisor(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	run := m.detach("alice", "trap '' HUP; "+stubborn, "--restart")
	viewer := m.attach("alice")
	viewer.Expect("tree")
	run.kill9()
	run.awaitNoProcess()
	viewer.Expect("supervisor is gone")
	viewer.ExpectExit(1)
	m.do(0, "logs", "-f", "alice").Expect("tree")
}

func TestRecordThatPointsAtAnUnrelatedProcessIsTakenForGone(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	run := m.detach("alice", "true")
	run.awaitEnd()
	stranger := proctest.Start(t, exec.Command("sh", "-c",
		`trap 'echo signalled' TERM CONT; echo ready; while :; do read line && echo "got $line"; done`))
	stranger.Expect("ready")
	// This one's id and start time will be right, but from another boot.
	twin := m.detach("twin", echoer)
	record, err := os.ReadFile(run.record)
	rig.Check(t, err)
	for _, forged := range []proc.ID{
		{PID: stranger.PID(), Started: run.Supervisor.Started - 1, Boot: run.Supervisor.Boot},
		{PID: twin.Supervisor.PID, Started: twin.Supervisor.Started, Boot: "another"},
	} {
		was, _ := wire.Marshal(run.Supervisor)
		now, _ := wire.Marshal(forged)
		if !bytes.Contains(record, was) {
			t.Fatalf("%s is not in %s", was, record)
		}
		rig.Check(t, os.WriteFile(run.record, bytes.Replace(record, was, now, 1), 0o600))
		m.do(0, "retire", "alice").Expect("no live session")
		m.do(1, "attach", "alice").Expect("has ended")
		m.do(0, "logs", "-f", "alice")
	}
	stranger.Type("still here\n")
	stranger.Expect("got still here")
	if strings.Contains(stranger.String(), "signalled") {
		t.Error("the stranger was signalled")
	}
	viewer := m.attach("twin")
	viewer.Type("still here\r")
	viewer.Expect("got <still here>")
}

func TestNestedRunIsAChildThatInheritsNothingOfItsParentsSession(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	parent := m.detach("parent", `muster beat --status blocked --note mine; export MUSTER_ITEM=i MUSTER_ITEM_FENCE=7
		muster run --detach -- sh -c 'muster beat --status done
			echo "leaked <$MUSTER_ITEM$MUSTER_ITEM_FENCE$MUSTER_FENCE>"; read line'
		read line`, "--lease", "deploy")
	child := m.adopt(m.AwaitStatus("parent", wire.StatusDone))
	child.follow().Expect("leaked <>")
	if sessions := m.SessionsOf("parent"); child.session.Parent != parent.session.ID ||
		sessions[1].Status != wire.StatusBlocked || sessions[1].Note != "mine" {
		t.Errorf("got %+v", sessions)
	}
	m.do(1, "attach", "parent").Expect("matches 2 detached runs.*" + child.session.ID.Short())

	m.do(0, "retire", parent.session.ID.Short())
	if runtime.GOOS == "linux" { // Elsewhere, an orphan is out of its parent's reach.
		child.awaitNoProcess()
		m.AwaitEnding("parent", wire.ReasonSignedOut)
	}
	m.WantAlarms()
}

func TestRunOnAnotherMachineIsRefusedWithItsHost(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	far, err := m.Open(t.Context(), muster.SessionConfig{
		Agent: "alice", Labels: map[string]string{"host": "build-7", "detached": "true"},
	})
	rig.Check(t, err)
	m.detach("alice", "echo an old log").awaitEnd()
	m.do(1, "attach", "alice").Expect("started on host build-7")
	m.do(1, "logs", far.ID().Short()).Expect("started on host build-7")

	startRun(m.Fleet, "plain", "echo ready; read line").Expect("ready")
	m.do(1, "attach", "plain").Expect("not started by run --detach")
	m.do(1, "logs", "nobody").Expect("no agent or session matches")
}
