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
func newShippedFleet(t testing.TB) *fleet {
	t.Helper()
	shipped := rig.StartShipped(t)
	return &fleet{t: t, servers: shipped.Cluster, shipped: shipped, client: rig.Connect(t, shipped.As("operator"))}
}

// serverOf returns the server that has the only connection of that name, or -1.
func (f *fleet) serverOf(name string) int {
	return slices.IndexFunc(f.servers, func(s *rig.Server) bool {
		reply, err := http.Get(s.Monitor + "/connz")
		check(f.t, err)
		defer reply.Body.Close() //nolint:errcheck // It was only read.
		var listed struct{ Connections []struct{ Name string } }
		check(f.t, json.NewDecoder(reply.Body).Decode(&listed))
		return slices.Contains(listed.Connections, struct{ Name string }{name})
	})
}

func (f *fleet) index(process *rig.Process) int {
	return slices.IndexFunc(f.servers, func(s *rig.Server) bool { return s.Process == process })
}

func (f *fleet) verify() {
	f.t.Helper()
	if command := rig.Muster(f.t, "verify", "--server", f.as("operator", f.servers.URLs())); command.Exit() != 0 {
		f.t.Errorf("muster verify said: %s", command.Output())
	}
}

func TestPartitionCostsNoAgentAnything(t *testing.T) {
	if !long() {
		t.Skip("set MUSTER_LONG=1 to run it")
	}
	t.Parallel()
	// Each returns the server to cut off. It is called with one copy running, which then holds every role.
	victims := map[string]func(*fleet) int{
		"the ledger's leader":      func(f *fleet) int { return f.index(f.leader()) },
		"the active copy's server": func(f *fleet) int { return f.serverOf("muster-backstage") },
	}
	for who, victim := range victims {
		for how, cut := range cuts {
			t.Run(who+" "+how, func(t *testing.T) {
				inTurn(t)
				f := newShippedFleet(t)
				f.serve("--replicas", "3", "--log-level", "debug")
				f.ready()
				server := victim(f)
				f.serve("--replicas", "3", "--log-level", "debug")
				f.ready()
				f.whole()
				c := startCrew(t, f.clientOnEachServer())
				// A holder has the least trust left just before a beat.
				first := c.sessions[0].Info()
				time.Sleep(time.Until(first.StartedAt.Add(first.Interval.Duration() - 200*time.Millisecond)))

				cut(f.servers, server)
				time.Sleep(*cutFor)
				for _, session := range c.sessions {
					awaitBeatSince(t, session, time.Now().Add(-2*first.Interval.Duration()))
				}
				c.awaitRound()
				c.logSlowest("during the cut")
				f.servers.Heal()

				f.verify()
				f.whole()
				c.finish(f.client)
				f.verify()
				stillRunning(t, f.copies...)
				c.logSlowest("after the heal")
			})
		}
	}
}

func TestPartitionOfOneRouteBetweenTwoCopiesCostsNoAgentAnything(t *testing.T) {
	if !long() {
		t.Skip("set MUSTER_LONG=1 to run it")
	}
	inTurn(t)
	f := newShippedFleet(t)
	f.serve("--replicas", "3")
	f.ready()
	leader := f.index(f.leader())
	f.copies[0].Kill()
	f.copies = nil
	// Each copy starts on a follower, and can go on to the leader.
	one, other := (leader+1)%3, (leader+2)%3
	for _, follower := range []int{one, other} {
		detour := proxy.Start(t, f.servers[leader].URL)
		detour.Keep(0)
		urls := f.as("service", f.servers[follower].URL+","+detour.URL())
		f.serve("--server", urls, "--log-level", "debug")
		f.ready()
		detour.Heal()
	}
	c := startCrew(t, f.clientOnEachServer())
	before := f.whole().Roles[wire.ServiceLeases].Fence

	f.servers.Cut(one, other)
	f.servers.Cut(other, one)
	time.Sleep(*cutFor)

	c.finish(f.client)
	takeovers := slices.DeleteFunc(allFacts(t, f.client, wire.FactRoleGranted), func(fact wire.Fact) bool {
		return fact.N <= before || fact.Key != wire.KindRole.Key(string(wire.ServiceLeases))
	})
	// Each of JetStream's elections may move the role. Copies that fought would do so several times a second.
	const electionTime = 4 * time.Second
	if len(takeovers) > int(*cutFor/electionTime) {
		t.Errorf("leases changed hands %d times", len(takeovers))
	}
	f.servers.Heal()
	f.verify()
	c.logSlowest("during the cut")
}

func TestCopyAndAgentsLeaveAServerThatIsCutOff(t *testing.T) {
	t.Parallel()
	f := fleetOn(t, rig.StartNATS(t, 3, syncAlways))
	only := f.serve("--replicas", "3")
	f.ready()
	// A copy picks its servers at random.
	for f.serverOf("muster-front") == f.serverOf("muster-backstage") {
		only.Kill()
		only.Start()
		rig.Eventually(t, "the copy has connected", func() error {
			if f.serverOf("muster-front") < 0 || f.serverOf("muster-backstage") < 0 {
				return errors.New("it has not")
			}
			return nil
		})
	}
	f.whole()
	var holders []*muster.Session
	var leases []*muster.Lease
	for i, client := range f.clientOnEachServer() {
		holder, lease := hold(t, client, wire.Agent(fmt.Sprint("holder-", i)))
		holders, leases = append(holders, holder), append(leases, lease)
	}
	victim := f.serverOf("muster-front")
	majority := slices.Delete(slices.Clone(f.servers), victim, victim+1).URLs()
	quick := open(t, rig.Connect(t, majority), "quick")

	f.servers.Isolate(victim)
	struck := time.Now()

	survive(t, majority, quick)
	for i, holder := range holders {
		awaitBeatSince(t, holder, struck)
		stillHeld(t, f.client, leases[i])
	}
	stillRunning(t, only)
}

func TestCopyThatAgentsCannotReachGivesUpItsRoles(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	relay := proxy.Start(t, f.servers[0].URL)
	f.serve("--server", relay.URL())
	before := f.ready().Roles
	standby := f.serve()
	f.ready()
	session, lease := hold(t, f.client, "alice")

	relay.Keep(1) // Backstage is opened first.

	for _, service := range wire.Services() {
		if next := awaitSuccessor(t, f.client, before[service].Role); !runs(standby, next) {
			t.Errorf("%s went to %s", service, next.Instance)
		}
	}
	stillLive(t, f.client, session)
	stillHeld(t, f.client, lease)
}

func TestServicesGoOnWhileEveryReplyFromLeasesIsLate(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	relay := proxy.Start(t, f.servers[0].URL)
	f.serve("leases", "--server", relay.URL())
	f.serveAllBut(wire.ServiceLeases)
	f.ready()
	session, _ := hold(t, f.client, "alice")

	relay.Delay(600 * time.Millisecond) // Once for the frame and once for the reply is more than a service waits.
	_, err := session.AddItem(patient(t), wire.ItemSpec{Title: "slow"})

	check(t, err)
}

func TestReplicaThatIsCutOffAndBehindProvesNoDamage(t *testing.T) {
	if !long() {
		t.Skip("set MUSTER_LONG=1 to run it")
	}
	inTurn(t)
	f := newCluster(t, rig.StartNATS(t, 3, syncAlways))
	follower := f.index(f.follower())
	behind := ledger.NewStore(dial(t, f.servers[follower].URL), wire.DefaultFleet, 3)
	ahead := ledger.NewStore(dial(t, f.servers[(follower+1)%3].URL), wire.DefaultFleet, 3)

	f.servers.Isolate(follower)
	hold(t, f.client, "alice")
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
	server := f.serve()
	f.ready()
	session, _ := hold(t, f.client, "alice")
	server.Kill()
	conn := dial(t, f.servers.URLs())
	store := ledger.NewStore(conn, wire.DefaultFleet, 1)
	// No real replica can be made to lag and yet be the one that answers, so this plays its part.
	info, err := store.Info(t.Context())
	check(t, err)
	info.Config.AllowDirect = false
	_, err = store.JetStream().UpdateStream(t.Context(), info.Config)
	check(t, err)
	_, err = conn.Subscribe("$JS.API.DIRECT.GET."+store.Name, func(msg *nats.Msg) {
		_ = msg.RespondMsg(&nats.Msg{Header: nats.Header{"Status": {"404"}}})
	})
	check(t, err)

	state, err := store.Load(t.Context(), ledger.Position{}, slog.New(slog.DiscardHandler))

	if err != nil || state.Session(session.ID()) == nil {
		t.Errorf("the session was not read: %v", err)
	}
}
