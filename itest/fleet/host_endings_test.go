//go:build linux || darwin

package fleet

import (
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/muster/muster/itest/rig"
)

func TestReplicaThatEndsInAnOutageIsNotRunAgain(t *testing.T) {
	rig.Long(t, "it waits out an outage and a grace")
	s := hostFleet(t, hostShortGrace, `
[agent.migrates]
command = ["sh", "-c", "echo ran >> migrates; until [ -e open ]; do sleep 0.02; done"]
[agent.holds]
command = ["sh", "-c", "echo ran >> holds; trap 'echo stopped >> holds; exit' TERM; sleep 600 & wait"]
lease = "thing"
restart = false
`)
	host := s.host("--timeout", "500ms")
	s.awaitFile("migrates", "ran\n")
	s.awaitFile("holds", "ran\n")
	s.Mesh.Stop(t)
	rig.WriteFile(t, s.path("open"), "")
	s.awaitFile("holds", "ran\nstopped\n")
	time.Sleep(time.Second) // The outage outlasts the timeout.
	s.Mesh.Restart(t)
	host.Await("migrates/0 exited with 0, and stays down")
	host.Await("holds/0 was stopped, and stays down")
	rig.Same(t, "the runs", rig.Peek(s.path("migrates"))+rig.Peek(s.path("holds")), "ran\nran\nstopped\n")
}

func TestSupervisorThatWaitsToReportItsEndingObeysTerm(t *testing.T) {
	rig.Long(t, "it waits out an outage")
	s := hostFleet(t, hostLongGrace, `
[agent.brief]
command = ["sh", "-c", "echo $$ >> pids; until [ -e open ]; do sleep 0.02; done"]
`)
	host := s.host("--timeout", "500ms")
	supervisor := rig.Must(strconv.Atoi(s.settle(1, host)["brief/0"].Labels["pid"]))(t)
	command := s.awaitSleepers(1)
	s.Mesh.Stop(t)
	rig.WriteFile(t, s.path("open"), "")
	hostAwaitGone(t, command...)
	rig.Until(t, "it ends", func() bool {
		hostSignal(syscall.SIGTERM, supervisor) // The first may still be passed on to the command's guard.
		return hostProcesses(t)[supervisor] == 0
	})
}

func TestReplicaWithALeaseWaitsForACommandThatOutlivedItsGuard(t *testing.T) {
	rig.Long(t, "it waits out a grace")
	s := hostFleet(t, hostShortGrace, "[agent.sleeper]\nlease = \"thing\"\n"+hostSleeper)
	host := s.host()
	s.awaitSleepers(1)
	// Any holder of the lock stands for that command.
	lock := flock.New(rig.Must(filepath.Glob(filepath.Join(s.state, "muster", "runs", "*", "alive")))(t)[0])
	started := hostDescendants(t, host.PID())
	host.Kill()
	hostAwaitGone(t, started...)
	rig.Check(t, lock.Lock())
	host.Start()
	host.Await("waiting for the last copy's command")
	rig.Same(t, "commands", len(s.sleepers()), 0)
	rig.Check(t, lock.Unlock())
	s.awaitSleepers(1)
}

func TestNewNumberOfSlotsWaitsForTheOldHolders(t *testing.T) {
	rig.Long(t, "it waits to ask again")
	// Its sleeps are short, since one that is forked just as TERM comes misses that, and holds the slot until it ends.
	const agent = `
[agent.pooled]
replicas = 2
restart = false
lease = "pool"
command = ["sh", "-c", """
trap 'until [ $MUSTER_REPLICA = 0 -o -e open ]; do sleep 0.02; done; exit' TERM
echo ran >> ran.$MUSTER_REPLICA; while :; do sleep 0.1; done"""]
stop_timeout = "5m"
`
	s := hostFleet(t, hostLongGrace, agent+"slots = 2")
	host := s.host()
	s.awaitFile("ran.0", "ran\n")
	s.awaitFile("ran.1", "ran\n")
	s.declare(agent + "slots = 3")
	host.Signal(syscall.SIGHUP)
	rig.Appears(t, func() string { return s.Shell().OK("ls", "--json") }, "set its slots to 2")
	rig.WriteFile(t, s.path("open"), "")
	s.awaitFile("ran.0", "ran\nran\n")
	s.awaitFile("ran.1", "ran\nran\n")
}
