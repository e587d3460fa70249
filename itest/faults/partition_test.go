//go:build unix

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

var cutFor = flag.Duration("partition.time", time.Minute, "how long a server stays cut off")

// cuts are the ways in which one server can be parted from the others.
var cuts = map[string]func(rig.Cluster, int){
	"both ways":      rig.Cluster.Isolate,
	"cannot receive": rig.Cluster.Deafen,
	"cannot send":    rig.Cluster.Mute,
}

// newShippedFleet starts three servers that run deploy/nats/nats.conf, and no service. Its clients are operators.
func newShippedFleet(t testing.TB) *rig.Fleet {
	t.Helper()
	shipped := rig.StartShipped(t)
	return shipped.Fleet(t)
}

// serverOf returns the server that has the only connection of that name, or -1.
func serverOf(f *rig.Fleet, name string) int {
	return slices.IndexFunc(f.Servers, func(s *rig.Server) bool {
		reply, err := http.Get(s.Monitor + "/connz")
		rig.Check(f.T, err)
		defer reply.Body.Close() //nolint:errcheck // It was only read.
		var listed struct{ Connections []struct{ Name string } }
		rig.Check(f.T, json.NewDecoder(reply.Body).Decode(&listed))
		return slices.Contains(listed.Connections, struct{ Name string }{name})
	})
}

func index(f *rig.Fleet, process *rig.Process) int {
	return slices.IndexFunc(f.Servers, func(s *rig.Server) bool { return s.Process == process })
}

func verify(f *rig.Fleet) {
	f.T.Helper()
	if command := rig.Muster(f.T, "verify", "--server", f.Login("operator", f.Servers.URLs())); command.Exit() != 0 {
		f.T.Errorf("muster verify said: %s", command.Output())
	}
}

func TestPartitionCostsNoAgentAnything(t *testing.T) {
	rig.Long(t, "it takes a minute or more")
	t.Parallel()
	// Each returns the server to cut off. It is called with one copy running, which then holds every role.
	victims := map[string]func(*rig.Fleet) int{
		"the ledger's leader":      func(f *rig.Fleet) int { return index(f, leader(f)) },
		"the active copy's server": func(f *rig.Fleet) int { return serverOf(f, "muster-backstage") },
	}
	for who, victim := range victims {
		for how, cut := range cuts {
			t.Run(who+" "+how, func(t *testing.T) {
				inTurn(t)
				f := newShippedFleet(t)
				f.Serve("--replicas", "3", "--log-level", "debug")
				f.Ready()
				server := victim(f)
				f.Serve("--replicas", "3", "--log-level", "debug")
				f.Ready()
				whole(f)
				c := startCrew(t, clientOnEachServer(f))
				// A holder has the least trust left just before a beat.
				first := c.sessions[0].Info()
				time.Sleep(time.Until(first.StartedAt.Add(first.Interval.Duration() - 200*time.Millisecond)))

				cut(f.Servers, server)
				time.Sleep(*cutFor)
				for _, session := range c.sessions {
					awaitBeatSince(t, session, time.Now().Add(-2*first.Interval.Duration()))
				}
				c.awaitRound()
				c.logSlowest("during the cut")
				f.Servers.Heal()

				verify(f)
				whole(f)
				c.finish(f.Client)
				verify(f)
				rig.StillRunning(t, f.Copies...)
				c.logSlowest("after the heal")
			})
		}
	}
}

func TestPartitionOfOneRouteBetweenTwoCopiesCostsNoAgentAnything(t *testing.T) {
	rig.Long(t, "it takes a minute or more")
	inTurn(t)
	f := newShippedFleet(t)
	f.Serve("--replicas", "3")
	f.Ready()
	leader := index(f, leader(f))
	f.Copies[0].Kill()
	f.Copies = nil
	// Each copy starts on a follower, and can go on to the leader.
	one, other := (leader+1)%3, (leader+2)%3
	for _, follower := range []int{one, other} {
		detour := proxy.Start(t, f.Servers[leader].URL)
		detour.Keep(0)
		urls := f.Login("service", f.Servers[follower].URL+","+detour.URL())
		f.Serve("--server", urls, "--log-level", "debug")
		f.Ready()
		detour.Heal()
	}
	c := startCrew(t, clientOnEachServer(f))
	before := whole(f).Roles[wire.ServiceLeases].Fence

	f.Servers.Cut(one, other)
	f.Servers.Cut(other, one)
	time.Sleep(*cutFor)

	c.finish(f.Client)
	takeovers := slices.DeleteFunc(allFacts(t, f.Client, wire.FactRoleGranted), func(fact wire.Fact) bool {
		return fact.N <= before || fact.Key != wire.KindRole.Key(string(wire.ServiceLeases))
	})
	// Each of JetStream's elections may move the role. Copies that fought would do so several times a second.
	const electionTime = 4 * time.Second
	if len(takeovers) > int(*cutFor/electionTime) {
		t.Errorf("leases changed hands %d times", len(takeovers))
	}
	f.Servers.Heal()
	verify(f)
	c.logSlowest("during the cut")
}

func TestCopyAndAgentsLeaveAServerThatIsCutOff(t *testing.T) {
	t.Parallel()
	f := rig.StartNATS(t, 3, syncAlways).Fleet(t)
	only := f.Serve("--replicas", "3")
	f.Ready()
	// A copy picks its servers at random.
	for serverOf(f, "muster-front") == serverOf(f, "muster-backstage") {
		only.Kill()
		only.Start()
		rig.Eventually(t, "the copy has connected", func() error {
			if serverOf(f, "muster-front") < 0 || serverOf(f, "muster-backstage") < 0 {
				return errors.New("it has not")
			}
			return nil
		})
	}
	whole(f)
	var holders []*muster.Session
	var leases []*muster.Lease
	for i, client := range clientOnEachServer(f) {
		holder, lease := hold(t, client, wire.Agent(fmt.Sprint("holder-", i)))
		holders, leases = append(holders, holder), append(leases, lease)
	}
	victim := serverOf(f, "muster-front")
	majority := slices.Delete(slices.Clone(f.Servers), victim, victim+1).URLs()
	quick := open(t, rig.Connect(t, majority), "quick")

	f.Servers.Isolate(victim)
	struck := time.Now()

	survive(t, majority, quick)
	for i, holder := range holders {
		awaitBeatSince(t, holder, struck)
		stillHeld(t, f.Client, leases[i])
	}
	rig.StillRunning(t, only)
}

func TestCopyThatAgentsCannotReachGivesUpItsRoles(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	relay := proxy.Start(t, f.Servers[0].URL)
	f.Serve("--server", relay.URL())
	before := f.Ready().Roles
	standby := f.Serve()
	f.Ready()
	session, lease := hold(t, f.Client, "alice")

	relay.Keep(1) // Backstage is opened first.

	for _, service := range wire.Services() {
		if next := awaitSuccessor(t, f.Client, before[service].Role); !standby.Holds(next) {
			t.Errorf("%s went to %s", service, next.Instance)
		}
	}
	stillLive(t, f.Client, session)
	stillHeld(t, f.Client, lease)
}

func TestServicesGoOnWhileEveryReplyFromLeasesIsLate(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	relay := proxy.Start(t, f.Servers[0].URL)
	f.Serve("leases", "--server", relay.URL())
	serveAllBut(f, wire.ServiceLeases)
	f.Ready()
	session, _ := hold(t, f.Client, "alice")

	relay.Delay(600 * time.Millisecond) // Once for the frame and once for the reply is more than a service waits.
	_, err := session.AddItem(rig.Context(t), wire.ItemSpec{Title: "slow"})

	rig.Check(t, err)
}

func TestReplicaThatIsCutOffAndBehindProvesNoDamage(t *testing.T) {
	rig.Long(t, "it takes a minute or more")
	inTurn(t)
	f := newCluster(t, rig.StartNATS(t, 3, syncAlways))
	follower := index(f, follower(f))
	behind := ledger.NewStore(rig.Dial(t, f.Servers[follower].URL), wire.DefaultFleet, 3)
	ahead := ledger.NewStore(rig.Dial(t, f.Servers[(follower+1)%3].URL), wire.DefaultFleet, 3)

	f.Servers.Isolate(follower)
	hold(t, f.Client, "alice")
	mirror := ledger.NewMirror(behind, load(t, ahead), slog.New(slog.DiscardHandler))
	rig.Eventually(t, "the follower describes its own short copy", func() error {
		info, err := behind.Info(t.Context())
		if err == nil && info.State.LastSeq >= mirror.Position().Seq {
			t.Fatal("it is not behind")
		}
		return err
	})

	ctx, cancel := context.WithTimeout(t.Context(), behind.DamageGrace()+3*time.Second)
	defer cancel()
	if err := mirror.Run(ctx); err != nil {
		t.Errorf("a mirror that had read further stopped: %v", err)
	}
}

func load(t *testing.T, store ledger.Store) (state *ledger.State) {
	t.Helper()
	rig.Eventually(t, "the ledger is read", func() (err error) {
		state, err = store.Load(t.Context(), ledger.Position{}, slog.New(slog.DiscardHandler))
		return err
	})
	return state
}

func TestLedgerIsReadFromItsLeaderWhenTheReplicaThatAnswersLacksIt(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	server := f.Serve()
	f.Ready()
	session, _ := hold(t, f.Client, "alice")
	server.Kill()
	conn := rig.Dial(t, f.Servers.URLs())
	store := ledger.NewStore(conn, wire.DefaultFleet, 1)
	// No real replica can be made to lag and yet be the one that answers, so this plays its part.
	info, err := store.Info(t.Context())
	rig.Check(t, err)
	info.Config.AllowDirect = false
	_, err = store.JetStream().UpdateStream(t.Context(), info.Config)
	rig.Check(t, err)
	_, err = conn.Subscribe("$JS.API.DIRECT.GET."+store.Name, func(msg *nats.Msg) {
		_ = msg.RespondMsg(&nats.Msg{Header: nats.Header{"Status": {"404"}}})
	})
	rig.Check(t, err)

	state, err := store.Load(t.Context(), ledger.Position{}, slog.New(slog.DiscardHandler))

	if err != nil || state.Session(session.ID()) == nil {
		t.Errorf("the session was not read: %v", err)
	}
}
