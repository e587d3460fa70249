//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// clusterFault is one process of a cluster killed or paused, or one server cut off.
type clusterFault struct {
	name   string
	victim func(*rig.Fleet) *rig.Process
	pause  bool
	cut    func(rig.Cluster, int)
	long   bool
}

var clusterFaults = []clusterFault{
	{name: "leader killed", victim: leader, long: true},
	{name: "leader paused", victim: leader, pause: true},
	{name: "follower killed", victim: follower, long: true},
	{name: "follower paused", victim: follower, pause: true, long: true},
	{name: "active copy killed", victim: activeCopy, long: true},
	{name: "active copy paused", victim: activeCopy, pause: true},
}

// strike starts the fault, and returns what ends it.
func (c clusterFault) strike(f *rig.Fleet, victim *rig.Process) (heal func()) {
	if c.cut != nil {
		c.cut(f.Servers, index(f, victim))
		return f.Servers.Heal
	}
	if c.pause {
		victim.Pause()
		return victim.Resume
	}
	victim.Kill()
	return victim.Start
}

// newCluster starts two copies of every service on three servers.
func newCluster(t testing.TB, servers rig.Cluster) *rig.Fleet {
	t.Helper()
	f := servers.Fleet(t)
	for range 2 {
		f.Serve("--replicas", "3", "--nats-monitor", servers.Monitors())
	}
	f.Ready()
	whole(f)
	return f
}

// whole waits until all three replicas of the ledger are current.
func whole(f *rig.Fleet) (status wire.FleetStatus) {
	f.T.Helper()
	rig.Eventually(f.T, "the ledger has three current replicas", func() error {
		status = rig.Ready(f.T, f.Client)
		if l := status.Ledger; l == nil || len(l.Servers) != 3 ||
			slices.ContainsFunc(l.Servers, func(s wire.ServerStatus) bool { return !s.Current || s.Name == "" }) {
			return fmt.Errorf("it has %+v", l)
		}
		return nil
	})
	return status
}

func leader(f *rig.Fleet) *rig.Process   { return replica(f, true) }
func follower(f *rig.Fleet) *rig.Process { return replica(f, false) }

func replica(f *rig.Fleet, leads bool) *rig.Process {
	replicas := whole(f).Ledger.Servers
	name := replicas[slices.IndexFunc(replicas, func(s wire.ServerStatus) bool { return s.Leader == leads })].Name
	return f.Servers[slices.IndexFunc(f.Servers, func(s *rig.Server) bool { return s.Name == name })].Process
}

func activeCopy(f *rig.Fleet) *rig.Process {
	process, _ := f.Serving(wire.ServiceLeases)
	return process
}

// clientOnEachServer makes sure that whichever server fails has a client on it.
func clientOnEachServer(f *rig.Fleet) (clients []*muster.Client) {
	f.T.Helper()
	for i := range f.Servers {
		urls := slices.Concat(f.Servers[i:], f.Servers[:i]).URLs()
		clients = append(clients, rig.Connect(f.T, f.Login("operator", urls), nats.DontRandomize()))
	}
	return clients
}

func TestClusterLosesNothingToOneFault(t *testing.T) {
	t.Parallel()
	for _, fault := range clusterFaults {
		t.Run(fault.name, func(t *testing.T) {
			switch {
			case !fault.long:
				t.Parallel()
			case rig.IsLong():
				inTurn(t)
			default:
				t.Skip("set MUSTER_LONG=1 to run it")
			}
			losesNothingTo(t, fault)
		})
	}
}

func losesNothingTo(t *testing.T, fault clusterFault) {
	f := newCluster(t, rig.StartNATS(t, 3, syncAlways))
	var quick, holders []*muster.Session
	var leases []*muster.Lease
	for i, client := range clientOnEachServer(f) {
		holder, lease := hold(t, client, wire.Agent(fmt.Sprint("holder-", i)))
		_, err := put(rig.Context(t), lease, `"before"`)
		rig.Check(t, err)
		quick = append(quick, open(t, client, wire.Agent(fmt.Sprint("quick-", i))))
		holders = append(holders, holder)
		leases = append(leases, lease)
	}
	victim := fault.victim(f)
	if rig.IsLong() { // A holder has the least trust left just before a beat.
		time.Sleep(
			time.Until(holders[0].Info().StartedAt.Add(holders[0].Info().Interval.Duration() - 200*time.Millisecond)))
	}
	heal, struck := fault.strike(f, victim), time.Now()

	for _, lease := range leases {
		if record, err := put(rig.Context(t), lease, `"during"`); err != nil || record.Version != 2 {
			t.Fatalf("the second write gave version %d: %v", record.Version, err)
		}
	}
	survive(t, f.Servers.URLs(), quick...)
	for i, holder := range holders {
		awaitBeatSince(t, holder, struck)
		stillHeld(t, f.Client, leases[i])
	}

	heal()
	whole(f)
	stillLive(t, f.Client, slices.Concat(quick, holders)...)
	for _, lease := range leases {
		if record, err := put(rig.Context(t), lease, `"after"`); err != nil || record.Version != 3 {
			t.Fatalf("the third write gave version %d: %v", record.Version, err)
		}
		stillHeld(t, f.Client, lease)
	}
	rig.StillRunning(t, f.Copies...)
}

// awaitBeatSince waits until a session trusts its leases on a beat sent after that time.
func awaitBeatSince(t testing.TB, session *muster.Session, since time.Time) {
	t.Helper()
	rig.Eventually(t, "a beat is answered", func() error {
		if session.TrustedUntil().Before(since.Add(session.Info().Grace.Duration() - session.Margin())) {
			return errors.Join(errors.New("none was"), context.Cause(session.Context()))
		}
		return nil
	})
}

func TestWholeClusterRestartResumesTheSameLife(t *testing.T) {
	t.Parallel()
	f := newCluster(t, rig.StartNATS(t, 3, syncAlways))
	survivesRestartOfNATS(t, f)
}

func TestFleetRaisedToThreeReplicasOutlivesItsFirstServer(t *testing.T) {
	rig.Long(t, "it takes a minute or more")
	inTurn(t)
	f := rig.StartNATS(t, 3, syncAlways).Fleet(t)
	single := f.Serve()
	f.Ready()
	session, lease := hold(t, f.Client, "alice")
	single.Kill()
	f = newCluster(t, f.Servers)
	f.Servers.AwaitReplicas(t)

	leader(f).Kill()

	survive(t, f.Servers.URLs(), session)
	stillHeld(t, f.Client, lease)
}

func TestStatusShowsTheClusterAndNamesTheServerThatDoesNotSync(t *testing.T) {
	inTurn(t)
	f := newCluster(t, rig.StartUnlikeNATS(t, syncAlways, "", syncAlways))

	var status wire.FleetStatus
	rig.Eventually(t, "every monitoring port has answered and no role lags", func() error {
		status = whole(f)
		for service, role := range status.Roles {
			if role.Lag != 0 {
				return fmt.Errorf("%s lags by %d", service, role.Lag)
			}
		}
		if len(status.Warnings) != 1 || !strings.Contains(status.Warnings[0], `server "n1" does not sync every write`) {
			return fmt.Errorf("the warnings are %q", status.Warnings)
		}
		return nil
	})
	for service, role := range status.Roles {
		if !f.Copies[0].Holds(role.Role) && !f.Copies[1].Holds(role.Role) {
			t.Errorf("%s is held by %q, which is neither copy", service, role.Instance)
		}
	}

	rig.Eventually(t, "muster status prints it", func() error {
		command := rig.Muster(t, "status", "--server", f.Servers.URLs())
		code, text := command.Exit(), command.Output()
		for _, want := range []string{
			"3 replicas", "LAG", "leader", "n0", "n2", `server "n1" does not sync`,
			whole(f).Roles[wire.ServiceSweeper].Instance,
		} {
			if code != 0 || !strings.Contains(text, want) {
				return fmt.Errorf("it exited with %d, and %q is not in:\n%s", code, want, text)
			}
		}
		return nil
	})
}
