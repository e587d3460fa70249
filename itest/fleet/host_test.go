//go:build linux || darwin

package fleet

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func TestHostRunsEachKindOfAgentAndKeepsEnvPrivate(t *testing.T) {
	const secret = "a-value-of-env"
	s := hostFleet(t, hostLongGrace, `
[agent.talker]
command = ["sh", "-c", """
echo "$MUSTER_REPLICA in ${PWD##*/} has $TOKEN and [$MUSTER_ITEM$MUSTER_OTHER]"
printf '\\033]0;title\\007'; read -r line; echo "read $line"; exec sleep 600"""]
replicas = 2
dir = "tree{replica}"
env = { TOKEN = "`+secret+`{replica}", XDG_STATE_HOME = "/nowhere" }

[agent.worker]
command = ["muster", "work", "note", "by the host's own binary"]
queue = "jobs"

[agent.shouter]
command = ["tr", "a-z", "A-Z"]
listen = true

[agent.absent]
command = ["not-on-this-machine"]
hosts = ["another"]
`)
	for _, dir := range []string{"tree0", "tree1"} {
		rig.Check(t, os.Mkdir(s.path(dir), 0o700))
	}
	outer := s.Session("outer")
	host := s.launch(s.shell().In(outer).With("PATH=/usr/bin:/bin", "MUSTER_ITEM=x", "MUSTER_OTHER=y"), "host")
	host.Await("talker/0 | 0 in tree0 has " + secret + "0 and []\n")
	host.Await("talker/1 | 1 in tree1 has " + secret + "1 and []\n")
	rig.Check(t, outer.Close(s.Ctx))
	before := s.settle(4, host)
	rig.Same(t, "the parent of a replica", s.SessionsOf("talker")[0].Parent, "")

	s.shell().Fails(1, "name one: talker/0, talker/1", "logs", "talker")
	s.shell().Fails(1, "no host runs replica talker/2", "logs", "talker/2")
	s.shell().Fails(64, "AGENT/NUMBER", "retire", "talker/x")
	s.shell().Reading("typed\r\035").OK("attach", "talker/1")
	host.Await("talker/1 | read typed\n")
	rig.Says(t, s.shell().OK("logs", "talker/1"), "1 in tree1", "read typed")
	rig.Says(t, s.shell().OK("send", "shouter", "hello", "--wait"), "HELLO")
	s.awaitDone(s.add("one"))
	s.awaitDone(s.add("two"))
	rig.Same(t, "the worker, which keeps its place", s.settle(4, host)["worker/0"].ID, before["worker/0"].ID)

	for where, text := range map[string]string{
		"the ledger":     string(rig.Encode(t, s.Facts())),
		"a command line": string(rig.Must(exec.Command("ps", "-A", "-ww", "-o", "args=").Output())(t)),
	} {
		if strings.Contains(text, secret) {
			t.Errorf("a value of env is in %s", where)
		}
	}
	if strings.Contains(host.Output(), "\033") {
		t.Errorf("a control sequence reached the host's output: %q", host.Output())
	}
	rig.Same(t, "the exit code", host.Stop(), 0)
	s.settle(0)
	s.WantAlarms()
}

// hostGatedWorker finishes an item once there is a file named open.
const hostGatedWorker = `
[agent.worker]
command = ["sh", "-c", "echo began >> trail; until [ -e open ]; do sleep 0.02; done"]
queue = "jobs"
`

func TestHostLetsARunningAttemptFinishOnTermAndTakesNoOther(t *testing.T) {
	rig.Long(t, "it starts and stops replicas")
	s := hostFleet(t, hostLongGrace, hostGatedWorker+`stop_timeout = "5m"`)
	first, second := s.add("first"), s.add("second")
	host := s.host()
	s.awaitFile("trail", "began")
	host.Signal(syscall.SIGTERM)
	host.Await("worker/0 | muster: waiting up to 5m")
	rig.WriteFile(t, s.path("open"), "")
	host.Exits(0)
	rig.Same(t, "the first item", s.Show(first).Item.State, wire.ItemDone)
	rig.Same(t, "the attempts at the second", len(s.Show(second).Item.Attempts), 0)
	s.WantAlarms()
}

func TestHostGivesAnAttemptBackAfterTheStopTimeoutOrASecondSignal(t *testing.T) {
	rig.Long(t, "it starts and stops replicas")
	t.Parallel()
	for timeout, hurried := range map[string]bool{"100ms": false, "5m": true} {
		t.Run(timeout, func(t *testing.T) {
			s := hostFleet(t, hostLongGrace, hostGatedWorker+`stop_timeout = "`+timeout+`"`)
			item, host := s.add("slow"), s.host()
			s.awaitFile("trail", "began")
			host.Signal(syscall.SIGINT)
			host.Await("worker/0 | muster: waiting up to")
			if hurried {
				host.Signal(syscall.SIGINT)
			}
			host.Exits(0)
			rig.Same(t, "the attempt", s.Show(item).Item.Attempts[0].Outcome, wire.OutcomeReleased)
			s.WantAlarms()
		})
	}
}

func TestHostRestartsOnlyWhatChangedOnHupAndNothingForABadFile(t *testing.T) {
	rig.Long(t, "it starts and stops replicas")
	agents := func(replicas, version, last string) string {
		return "[agent.same]\n" + hostSleeper + "replicas = " + replicas + "\n" +
			"[agent.changed]\n" + hostSleeper + "env = { VERSION = \"" + version + "\" }\n" +
			"[agent." + last + "]\n" + hostSleeper
	}
	s := hostFleet(t, hostLongGrace, agents("2", "1", "removed"))
	host := s.host()
	before, commands := s.settle(4, host), s.awaitSleepers(4)

	for bad, complaint := range map[string]string{
		"[agent.same": "muster.toml:2", "[agent.same]\ncommand = [\"no-such-program\"]": "no-such-program",
		"[agent.same]\n" + hostSleeper + `creds = "muster.toml"`: "not a NATS credentials file",
	} {
		refusals := strings.Count(host.Output(), "did not reload")
		s.declare(bad)
		host.Signal(syscall.SIGHUP)
		host.Await(complaint)
		rig.Until(t, "it is refused", func() bool { return strings.Count(host.Output(), "did not reload") > refusals })
	}
	rig.Same(t, "the commands after bad files", s.sleepers(), commands)

	s.declare(agents("3", "2", "added"))
	host.Signal(syscall.SIGHUP)
	s.successor("changed/0", before["changed/0"])
	s.AwaitEnding("removed", wire.ReasonSignedOut)
	after := s.settle(5, host)
	rig.Same(t, "the replicas", hostShare(after, host), []string{"added/0", "changed/0", "same/0", "same/1", "same/2"})
	for _, name := range []string{"same/0", "same/1"} {
		rig.Same(t, "the session of "+name, after[name].ID, before[name].ID)
	}
	s.awaitSleepers(5)
	s.WantAlarms()
}

func TestHostsBackOffACrashLoopWithOneAlarm(t *testing.T) {
	rig.Long(t, "it waits for the delays to grow")
	noDedupe := func(c *mesh.Config) { c.Settings.AlarmDedupe = new(wire.Millis(0)) }
	s := hostFleet(t, hostLongGrace, "[agent.crasher]\ncommand = [\"sh\", \"-c\", \"exit 3\"]", noDedupe)
	first := s.host()
	first.Await("restarting in 250ms")
	second := s.host()
	first.Await("restarting in 500ms")
	first.Await("restarting in 2s")
	s.WantAlarms(wire.AlarmSessionFailed)
	if strings.Contains(second.Output(), "restarting") {
		t.Error("the other host ran it too")
	}
}

func TestHostRefusesABadFileOrNone(t *testing.T) {
	t.Parallel()
	s := hostFiles(t, "[agent.a]\ncommand = [\"no-such-program\"]")
	s.URL = "nats://" + rig.FreeAddr(t)
	s.shell().Fails(64, "-f FILE", "host")
	s.shell().Fails(64, "no-such-program", "host", "-f", s.path("muster.toml"))
	s.shell().Fails(64, "--name", "host", "-f", s.path("muster.toml"), "--name", "")
}
