//go:build linux || darwin

package fleet

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/wire"
)

func TestHostsWaitAGraceAfterAnOrderAndOnlyAFreezeKeepsAnAgentDown(t *testing.T) {
	rig.Long(t, "it waits out graces")
	s := hostFleet(t, hostShortGrace, "[agent.sleeper]\n"+hostSleeper+"replicas = 2")
	hosts := []*rig.Process{s.host(), s.host()}
	replicas := s.settle(2, hosts...)
	for _, order := range []func(wire.Session){
		func(wire.Session) {
			rig.Says(t, s.shell().OK("retire", "sleeper/1"), "Retired", "muster freeze sleeper")
		},
		func(session wire.Session) { s.KillSession(session.ID) },
		func(wire.Session) {
			place := rig.Must(s.Holders(s.Ctx, "replica/sleeper/1"))(t).Leases[0]
			rig.Must(s.RevokeLease(s.Ctx, wire.RevokeLeaseRequest{Fence: place.Fence}))(t)
		},
	} {
		before := s.settle(2, hosts...)["sleeper/1"]
		ordered := time.Now()
		order(before)
		next := s.successor("sleeper/1", before)
		ended := rig.Must(s.FindSession(s.Ctx, wire.SessionRequest{Session: before.ID}))(t)
		if pause := next.StartedAt.Sub(ordered); ended.Live() || pause < hostShortGrace {
			t.Errorf("it started again %v after the order for %+v", pause, ended)
		}
		s.awaitSleepers(2)
	}
	rig.Says(t, hosts[0].Output(), "sleeper/1 was retired, and starts again in 2s", "sleeper/1 was killed")
	rig.Same(t, "the other replica", s.settle(2, hosts...)["sleeper/0"].ID, replicas["sleeper/0"].ID)

	s.shell().OK("freeze", "sleeper")
	s.awaitSleepers(0)
	late := s.host()
	late.Await("sleeper is frozen")
	s.letPass()
	if strings.Contains(late.Output(), "starting") {
		t.Error("a host tried to start a frozen agent")
	}
	s.shell().OK("unfreeze", "sleeper")
	s.settle(2, append(hosts, late)...)
	s.awaitSleepers(2)
}

func TestNoHostRestartsAReplicaThatSucceededOrHasNoRestart(t *testing.T) {
	rig.Long(t, "it waits out a grace")
	agents := `
[agent.succeeds]
command = ["sh", "-c", "echo ran >> succeeds; until [ -e open ]; do sleep 0.02; done"]
[agent.fails]
command = ["sh", "-c", "echo ran >> fails; until [ -e open ]; do sleep 0.02; done; exit 3"]
restart = false
`
	s := hostFleet(t, hostShortGrace, agents)
	first := s.host()
	s.settle(2, first)
	s.declare(agents + "[agent.marker]\n" + hostSleeper)
	second := s.host()
	s.settle(3, first, second)
	rig.WriteFile(t, s.path("open"), "")
	for _, host := range []*rig.Process{first, second} {
		host.Await("succeeds/0 exited with 0, and stays down")
		host.Await("fails/0 exited with 3, and stays down")
	}
	first.Signal(syscall.SIGHUP)
	first.Await("reloaded")
	s.letPass()
	rig.Same(t, "the runs", rig.Peek(s.path("succeeds"))+rig.Peek(s.path("fails")), "ran\nran\n")

	s.declare(agents + "env = { FIXED = \"1\" }\n")
	first.Signal(syscall.SIGHUP)
	s.awaitFile("fails", "ran\nran\n")
}

func TestHostedServersHoldTheirLeaseBetweenJobs(t *testing.T) {
	rig.Long(t, "it waits out a grace")
	s := hostFleet(t, hostShortGrace, `
[agent.worker]
command = ["sh", "-c", "echo $MUSTER_FENCE/$MUSTER_SLOT >> fences"]
queue = "jobs"
replicas = 2
lease = "printer"
slots = 1
[agent.reader]
command = ["sh", "-c", "echo fence $MUSTER_FENCE"]
listen = true
lease = "book"
shared = true
`)
	s.host()
	holder := func(resource wire.Resource, not wire.Fence) (lease wire.Lease) {
		rig.Until(t, string(resource)+" is held", func() bool {
			for _, lease = range rig.Must(s.Holders(s.Ctx, resource))(t).Leases {
				return lease.Fence != not
			}
			return false
		})
		return lease
	}
	first := holder("printer", 0)
	s.AwaitSession("worker", "in line", func(w wire.Session) bool {
		return strings.Contains(w.Note, "waiting for the")
	})
	s.awaitDone(s.add("one"))
	s.awaitDone(s.add("two"))
	rig.Same(t, "the fences", rig.Peek(s.path("fences")), fmt.Sprintf("%d/0\n%[1]d/0\n", first.Fence))
	rig.Says(t, s.shell().OK("send", "reader", "hello", "--wait"), "fence "+holder("book", 0).Fence.String())

	rig.Must(s.RevokeLease(s.Ctx, wire.RevokeLeaseRequest{Fence: first.Fence}))(t)
	second := holder("printer", first.Fence)
	rig.Until(t, "the first has stopped", func() bool {
		return !rig.Must(s.FindSession(s.Ctx, wire.SessionRequest{Session: first.Session}))(t).Live()
	})
	s.awaitDone(s.add("three"))
	s.awaitFile("fences", second.Fence.String()+"/0\n")
}

func TestHostedWorkerStallsOnlyInAJob(t *testing.T) {
	rig.Long(t, "it waits for a stall")
	s := hostFleet(t, hostLongGrace, hostGatedWorker+`stall = "1s"`)
	s.settle(1, s.host())
	s.add("silent")
	s.AwaitAlarm(wire.AlarmAgentStalled)
	rig.WriteFile(t, s.path("open"), "")
	s.AwaitSession("worker", "idle", func(w wire.Session) bool { return w.Status == wire.StatusIdle && !w.Stalled })
}

func TestHostKeepsTryingAReplicaWhoseDirectoryHasGone(t *testing.T) {
	rig.Long(t, "it waits out a grace")
	s := hostFleet(t, hostShortGrace, "[agent.sleeper]\n"+hostSleeper+`dir = "tree"`)
	rig.Check(t, os.Mkdir(s.path("tree"), 0o700))
	host := s.host()
	before := s.settle(1, host)["sleeper/0"]
	rig.Check(t, os.Rename(s.path("tree"), s.path("away")))
	s.KillSession(before.ID)
	host.Await("cannot start sleeper/0")
	rig.Check(t, os.Rename(s.path("away"), s.path("tree")))
	s.successor("sleeper/0", before)
}

func TestHostedCommandsFindTheRunningBinaryWhateverBecameOfItsFile(t *testing.T) {
	rig.Long(t, "it copies the binary")
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can run a program whose file has been removed")
	}
	s := hostFleet(t, hostLongGrace, "[agent.worker]\ncommand = [\"muster\", \"version\"]\nqueue = \"jobs\"")
	program := s.path("another-name")
	rig.NewShell(t).Program("cp").OK(binary.Path(), program)
	s.settle(1, s.launch(s.shell().Program(program).With("PATH=/usr/bin:/bin"), "host"))
	rig.Check(t, os.Remove(program))
	s.awaitDone(s.add("one"))
}
