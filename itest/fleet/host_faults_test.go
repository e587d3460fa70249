//go:build linux || darwin

package fleet

import (
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/wire"
)

const hostTwoKinds = "[agent.sleeper]\n" + hostSleeper + "replicas = 2\n" +
	"[agent.worker]\ncommand = [\"true\"]\nqueue = \"jobs\"\nreplicas = 2\n"

// hostPair starts two hosts, each behind a proxy, and lets them reach the mesh together.
func hostPair(s *hostSite) (hosts [2]*rig.Process, proxies [2]*proxy.Proxy) {
	for i := range hosts {
		proxies[i] = proxy.Start(s.T, s.URL)
		proxies[i].Keep(0)
		hosts[i] = s.host("--server", proxies[i].URL())
		hosts[i].Await("waiting for the mesh")
	}
	proxies[0].Heal()
	proxies[1].Heal()
	return hosts, proxies
}

func TestHostsMoveTheReplicasOfOneThatFailsAndUseItAgainLater(t *testing.T) {
	rig.Long(t, "it waits out graces")
	t.Parallel()
	for name, fail := range map[string]func(*testing.T, *rig.Process, *proxy.Proxy) (mend func()){
		"killed": func(t *testing.T, host *rig.Process, _ *proxy.Proxy) func() {
			started := hostDescendants(t, host.PID())
			host.Kill()
			hostAwaitGone(t, started...)
			return host.Start
		},
		"paused": func(_ *testing.T, host *rig.Process, _ *proxy.Proxy) func() {
			host.Pause()
			return host.Resume
		},
		"paused with its descendants": func(t *testing.T, host *rig.Process, _ *proxy.Proxy) func() {
			all := append([]int{host.PID()}, hostDescendants(t, host.PID())...)
			hostSignal(syscall.SIGSTOP, all...)
			resume := sync.OnceFunc(func() { hostSignal(syscall.SIGCONT, all...) })
			t.Cleanup(resume)
			return resume
		},
		"cut off": func(_ *testing.T, _ *rig.Process, link *proxy.Proxy) func() {
			link.Cut()
			return link.Heal
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := hostFleet(t, hostShortGrace, hostTwoKinds)
			hosts, proxies := hostPair(s)
			replicas := s.settle(4, hosts[:]...)
			s.awaitSleepers(2)
			failing := slices.IndexFunc(hosts[:], func(host *rig.Process) bool {
				return slices.Contains(hostShare(replicas, host), "sleeper/0")
			})
			other := hosts[1-failing]

			mend := fail(t, hosts[failing], proxies[failing])
			s.settle(4, other)
			s.awaitDone(s.add("while it is away"))
			mend()
			s.awaitSleepers(2)
			s.settle(4, other)

			rig.Same(t, "the exit code", other.Stop(), 0)
			s.settle(4, hosts[failing])
			s.awaitSleepers(2)
			s.awaitDone(s.add("once it is back"))
			s.Audit()
		})
	}
}

func TestHostsThatStartTogetherShareAndOneThatStopsHandsOverWithoutAGrace(t *testing.T) {
	rig.Long(t, "it starts many processes")
	s := hostFleet(t, hostLongGrace, "[agent.sleeper]\n"+hostSleeper+"replicas = 6\n"+
		"[agent.pinned]\n"+hostSleeper+"hosts = [\"special\"]\n")
	hosts, _ := hostPair(s)
	replicas := s.settle(6, hosts[:]...)
	if share := len(hostShare(replicas, hosts[0])); share < 2 || share > 4 {
		t.Errorf("one host runs %d of 6", share)
	}
	rig.Same(t, "the exit code", hosts[0].Stop(), 0)
	kept := s.settle(6, hosts[1])
	for _, name := range hostShare(replicas, hosts[1]) {
		rig.Same(t, "the session of "+name, kept[name].ID, replicas[name].ID)
	}
	special := s.host("--name", "special")
	rig.Same(t, "a late host's share", hostShare(s.settle(7, hosts[1], special), special), []string{"pinned/0"})
	s.WantAlarms()
}

func TestHostTakesItsReplicasAndTheirItemsBackWithoutAGrace(t *testing.T) {
	rig.Long(t, "it starts a host twice")
	s := hostFleet(t, hostLongGrace, hostGatedWorker)
	item, host := s.add("interrupted"), s.host()
	s.awaitFile("trail", "began\n")
	host.Kill()
	host.Start()
	s.awaitFile("trail", "began\nbegan\n")

	supervisor := rig.Must(strconv.Atoi(s.settle(1, host)["worker/0"].Labels["pid"]))(t)
	hostSignal(syscall.SIGKILL, supervisor)
	s.awaitFile("trail", "began\nbegan\nbegan\n")
	rig.WriteFile(t, s.path("open"), "")
	rig.Same(t, "the item's crashes", s.awaitDone(item).Crashes, 2)
	s.WantAlarms(wire.AlarmSessionFailed)
}

func TestHostLeavesAPlaceAloneWhileItsOldCommandMayStillRun(t *testing.T) {
	rig.Long(t, "it waits for a host to give up")
	s := hostFleet(t, hostLongGrace, "[agent.sleeper]\n"+hostSleeper)
	host := s.host()
	before := s.settle(1, host)["sleeper/0"]
	s.awaitSleepers(1)
	// Any holder of the lock stands for a process that has outlived its supervisor.
	lock := flock.New(rig.Must(filepath.Glob(filepath.Join(s.state, "muster", "runs", "*", "alive")))(t)[0])
	started := hostDescendants(t, host.PID())
	host.Kill()
	hostAwaitGone(t, started...)
	rig.Check(t, lock.Lock())
	s.declare("[agent.sleeper]\n" + hostSleeper + "replicas = 2")
	host.Start()
	s.successor("sleeper/1", wire.Session{})
	rig.Same(t, "the first replica's session", rig.Must(s.replicas())(t)["sleeper/0"].ID, before.ID)

	rig.Check(t, lock.Unlock())
	s.successor("sleeper/0", before)
}

func TestReplicaRunsOnThroughAnOutageUnlessItDeclaresALease(t *testing.T) {
	rig.Long(t, "it waits out a grace")
	s := hostFleet(t, hostShortGrace, "[agent.free]\n"+hostSleeper+`
[agent.holder]
command = ["sh", "-c", "echo began >> trail; trap 'echo stopped >> trail; exit' TERM; sleep 600 & wait"]
lease = "thing"
[agent.worker]
command = ["true"]
queue = "jobs"
lease = "other"
`)
	link := proxy.Start(t, s.URL)
	host := s.host("--server", link.URL())
	s.settle(3, host)
	commands := s.awaitSleepers(1)
	s.awaitFile("trail", "began\n")
	link.Cut()
	s.awaitFile("trail", "began\nstopped\n")
	s.settle(0)
	link.Heal()
	s.settle(3, host)
	s.awaitFile("trail", "began\nstopped\nbegan\n")
	s.awaitDone(s.add("afterwards"))
	rig.Same(t, "the command that has no lease", s.sleepers(), commands)
}

func TestIdleHostsAppendNothing(t *testing.T) {
	rig.Long(t, "it lets time pass")
	s := hostFleet(t, hostLongGrace, hostTwoKinds+"stall = \"2s\"\n")
	first := s.host()
	s.settle(4, first)
	s.declare(hostTwoKinds + "stall = \"2s\"\n[agent.late]\n" + hostSleeper)
	second := s.host()
	s.settle(5, first, second)

	frames := rig.Must(s.Conn.SubscribeSync("muster.default.sys.ledger.*"))(t)
	rig.Until(t, "the ledger rests for longer than a poll or a stall", func() bool {
		_, err := frames.NextMsg(5 * time.Second)
		return errors.Is(err, nats.ErrTimeout)
	})
	s.settle(5, first, second)
	rig.Must(frames.NextMsg(rig.Patience))(t) // That query shows that a frame would have been noticed.
	s.WantAlarms()
	if strings.Count(second.Output(), "starting") != 1 {
		t.Error("the second host started something for places that were held")
	}
}
