//go:build linux || darwin

package fleet

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// hostUp starts `up -f` with a grace that no test can wait out.
func hostUp(s *hostSite, flags ...string) *rig.Up {
	listen, data := rig.FreeAddr(s.T), s.path("data")
	s.URL = "nats://" + listen
	process := s.launch(s.shell(), append([]string{
		"up", "--http", "off", "--data", data, "--listen", listen, "--interval", hostInterval.String(),
		"--missed-beats", strconv.Itoa(int(hostLongGrace / hostInterval)),
	}, flags...)...)
	return &rig.Up{Process: process, URL: s.URL, Data: data}
}

func TestUpWithAFileCarriesOnAfterKill9AndStopsItsMeshLast(t *testing.T) {
	t.Parallel()
	s := hostFiles(t, hostGatedWorker+"stop_timeout = \"5m\"\n[queue.jobs]\nmax_running = 3\n")
	up := hostUp(s)
	s.Fleet = up.Fleet()
	item := s.add("interrupted")
	s.awaitFile("trail", "began\n")
	s.shell().OK("apply", "--check", "-f", s.path("muster.toml"))

	hostSignal(syscall.SIGKILL, append([]int{up.PID()}, hostDescendants(t, up.PID())...)...)
	up.Exit()
	up.Start()
	s.awaitFile("trail", "began\nbegan\n")

	up.Signal(syscall.SIGTERM)
	up.Await("worker/0 | muster: waiting up to")
	rig.WriteFile(t, s.path("open"), "")
	up.Exits(0)
	up.Start()
	s.settle(1, up.Process)
	rig.Same(t, "the attempts", len(s.awaitDone(item).Attempts), 2)
	rig.Same(t, "the session that TERM stopped", s.SessionsOf("worker")[1].Reason, wire.ReasonSignedOut)
}

func TestUpChecksItsFileBeforeItStartsAMesh(t *testing.T) {
	t.Parallel()
	s := hostFiles(t, "[agent.a]\ncommand = [\"no-such-program\"]")
	up := hostUp(s)
	rig.Says(t, up.Exits(64).Stdout, "muster.toml:3", "no-such-program")
	if _, err := os.Stat(up.Data); err == nil {
		t.Error("it made a data directory")
	}
}

func TestUpAppliesItsFileAgainOnHupUnlessTheMeshRefusesIt(t *testing.T) {
	rig.Long(t, "it starts a mesh")
	t.Parallel()
	s := hostFiles(t, "[agent.first]\n"+hostSleeper)
	up := hostUp(s, "--log-format", "json")
	s.Fleet = up.Fleet()
	before := s.settle(1, up.Process)["first/0"]
	other := rig.WriteFile(t, s.path("other.toml"), "name = \"other\"\n[queue.taken]\nmax_running = 1\n")
	s.shell().OK("apply", "-f", other)

	s.declare("[queue.taken]\nmax_running = 2\n")
	up.Signal(syscall.SIGHUP)
	up.Await("did not reload")
	s.declare("[agent.first]\n" + hostSleeper + "[agent.second]\ncommand = [\"sh\", \"-c\", \"echo hi; sleep 600\"]\n")
	up.Signal(syscall.SIGHUP)
	rig.Same(t, "the replica that stays", s.settle(2, up.Process)["first/0"].ID, before.ID)
	s.shell().OK("apply", "--check", "-f", s.path("muster.toml"))
	up.Await(`"replica":"second/0","line":"hi"`)
	rig.Same(t, "the exit code", up.Stop(), 0)
	rig.DecodeLines[map[string]any](t, up.Output())
}

func TestUpWithAuthGivesEachAgentOnlyItsOwnRights(t *testing.T) {
	rig.Long(t, "it starts a mesh twice")
	t.Parallel()
	const script = `command = ["sh", "-c", """
muster beat --status idle; echo beat $?; muster freeze a; echo freeze $?; sleep 600"""]`
	s := hostFiles(t, "[agent.a]\n"+script+"\n[agent.b]\n"+script+"\nhosts = [\"far\"]\ncreds = \"b.creds\"\n")
	up := hostUp(s, "--auth")
	operator := up.Issue(t, "--operator")
	s.Fleet = up.Fleet(nats.UserCredentials(operator))
	up.Await("a/0 | beat 0")
	up.Await("a/0 | freeze 77")
	before := s.settle(1, up.Process)["a/0"]
	up.Kill()
	up.Start()
	s.successor("a/0", before)
	rig.Same(t, "the agent's credentials", strings.Count(s.shell().OK("creds", "ls", "--data", up.Data), " a "), 1)

	// A separate host needs no credential but those of its agents, and one that is refused stops no other.
	rig.Check(t, os.Rename(up.Issue(t, "--agent", "b"), s.path("b.creds")))
	far := s.host("--name", "far")
	far.Await("cannot host a, and will keep trying: permission denied")
	far.Await("b/0 | freeze 77")
	s.settle(2, up.Process, far)
	s.shell().OK("retire", "b/0", "--creds", operator)
	far.Await("b/0 was retired")
	s.shell().Fails(77, "permission denied", "host", "-f", s.path("muster.toml"))
}
