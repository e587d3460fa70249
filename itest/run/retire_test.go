//go:build linux || darwin

package run

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestRetireFromAnotherMachineLeavesNothingBehindAndSparesTheRest(t *testing.T) {
	f := newFleet(t, longGrace)
	here, there := newMachine(f), newMachine(f)
	// With beats an hour apart, only a push can tell these runs in time.
	flags := []string{"--restart", "--interval", "1h", "--stop-timeout", "100ms"}
	run := here.detach("alice", `trap '' TERM HUP; sleep 60 & echo "child=$!"; wait`,
		append(flags, "--lease", "deploy")...)
	plain, waiter := startRun(f, "alice", stubborn, flags...),
		startRun(f, "waiter", "true", append(flags, "--lease", "deploy", "--wait", "forever")...)
	here.detach("bob", echoer)
	viewer := here.attach("alice")
	child := viewer.ExpectNumber("child")
	plain.Expect("tree")

	there.do(0, "retire", awaitWaiting(f, "waiter").ID.Short()).Expect("Retired session")
	waiter.ExpectExit(76)
	there.do(0, "retire", "alice", "--by", "ops", "--note", "moving").Expect(`(?s)Retired session.*Retired session`)
	viewer.Expect(`retired by "ops" \("moving"\)`)
	viewer.ExpectExit(0)
	plain.ExpectExit(76)
	plain.ExpectEOF()
	run.awaitNoProcess(child)

	sessions := f.SessionsOf("alice")
	for _, s := range sessions {
		if len(sessions) != 2 || s.Reason != wire.ReasonSignedOut || s.ExitCode != nil || s.EndedBy != "ops" {
			t.Errorf("one of %d sessions ended as %+v", len(sessions), s)
		}
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(run.record), "socket")); !os.IsNotExist(err) {
		t.Errorf("the socket is left: %v", err)
	}
	f.WantAlarms()
	spared := here.attach("bob")
	spared.Type("hello\r")
	spared.Expect("got <hello>")
	here.detach("alice", "true")
}

func TestRetiringCommandKeepsItsLeaseForAsLongAsItTakesToStop(t *testing.T) {
	m := newMachine(newFleet(t, shortGrace))
	run := startRun(m.Fleet, "alice",
		`trap 'sleep 2.2; muster record put deploy "\"saved\"" && echo saved; exit 1' TERM; echo ready; while :; `+
			`do read line; done`, "--lease", "deploy")
	run.Expect("ready")
	m.do(0, "retire", "alice")
	run.Expect("saved\n")
	run.ExpectExit(76)
	m.WantAlarms()
}

func TestRetireReachesARunThatIsBetweenCommands(t *testing.T) {
	f := newFleet(t, longGrace)
	here, there := newMachine(f), newMachine(f)
	looping := here.detach("looping", "exit 3", "--restart")
	far, near := here.detach("far", crasher, "--restart"), here.detach("near", crasher, "--restart")
	looping.follow().Expect("restarting in 500ms")
	f.AwaitSession("looping", "between commands", func(s wire.Session) bool {
		return s.Live() && s.Status == wire.StatusStarting
	})
	there.do(0, "retire", "looping")
	looping.awaitEnd()

	for _, run := range []*managed{far, near} {
		there.do(0, "freeze", string(run.session.Agent))
		run.follow().Expect("waiting to restart")
	}
	there.do(1, "retire", far.session.ID.Short()).Expect("use: muster retire far")
	there.do(0, "retire", "far").Expect("no live session")
	far.follow().Expect("did not restart .*retired")
	here.do(0, "retire", near.session.ID.Short()).Expect("Retired a run of near")
	if near.Supervisor.Running() {
		t.Error("retire returned before the supervisor had exited")
	}
}

func TestRetireWhileCutOffIsNotUndoneByARenewal(t *testing.T) {
	m := newMachine(newFleet(t, shortGrace))
	link := proxy.Start(t, m.URL)
	run := startRun(m.Fleet, "alice", "echo ready; read line", "--server", link.URL())
	run.Expect("ready")
	link.Cut()
	m.do(0, "retire", "alice").Expect("ended as abandoned before it could retire|no live session")
	link.Heal()
	run.ExpectExit(76)
	run.Expect("retired")
}

func TestRetireSaysWhenItIsIgnoredOrMatchesNothing(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	deaf, err := m.Open(t.Context(), muster.SessionConfig{Agent: "deaf"})
	rig.Check(t, err)
	id := deaf.ID().Short()
	m.do(1, "retire", id[len(id)-2:]).Expect("no agent or session matches")
	m.do(1, "retire", "deaf", "--wait", "50ms").Expect("muster kill " + id)
	m.do(0, "retire", id, "--wait", "0", "--json").Expect(`"retiring":`)
	if deaf.Context().Err() != nil {
		t.Error("the session was ended for its owner")
	}
}

func TestRetireWithoutAMeshStopsThisMachinesRun(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	run := m.detach("alice", stubborn, "--restart", "--stop-timeout", "100ms", "--timeout", "2s")
	run.follow().Expect("tree")
	m.Mesh.Stop(t)
	m.do(69, "retire", "alice").Expect("stopped what ran detached as alice on this machine")
	run.awaitNoProcess()
}
