//go:build unix

package secure

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestAnAgentCannotHaveAnyonePublishWhereItMayNot(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	creds := g.Issue(t, "--agent", "alice")
	alice, service := g.conn(t, creds), g.conn(t, g.Issue(t, "--service"))
	session := rig.Must(g.client(t, creds).Open(rig.Context(t), muster.SessionConfig{Agent: "alice"}))(t)
	const target = "muster.default.sys.target"
	heard, inbox := rig.Overhear(t, service, target), alice.NewInbox()
	replies := rig.Must(alice.SubscribeSync(inbox))(t)

	mine := `{"session":"` + string(session.ID()) + `"}`
	for endpoint, body := range map[wire.Endpoint]string{
		wire.SessionOpen: "{}", wire.Beat: mine, wire.EdgePrompt: "bad", wire.WorkTake: mine, wire.QueryStatus: "",
		wire.QueryItems: "",
	} {
		subject := endpoint.Subject(wire.DefaultFleet, "alice")
		rig.Check(t, alice.PublishRequest(subject, target, []byte(body)))
		// The server itself would publish a trace of the message there.
		rig.Check(t, alice.PublishMsg(&nats.Msg{
			Subject: subject, Data: []byte(body), Header: nats.Header{"Nats-Trace-Dest": {target}},
		}))
		// Once a later request is answered, so would those have been.
		rig.Check(t, alice.PublishRequest(subject, inbox, []byte(body)))
		rig.Next(t, replies)
	}
	rig.Check(t, service.Publish(target, []byte("ours")))
	if first := rig.Next(t, heard); string(first.Data) != "ours" {
		t.Errorf("alice had this published: %s", first.Data)
	}
}

func TestAnAgentCannotActInAnothersSessionUnderItsOwnName(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	operator := g.client(t, g.Issue(t, "--operator"))
	bob := rig.Must(g.client(t, g.Issue(t, "--agent", "bob")).Open(rig.Context(t),
		muster.SessionConfig{Agent: "bob"}))(t)
	lease := rig.Must(bob.Acquire(rig.Context(t), "src"))(t)
	rig.Must(operator.AddItem(rig.Context(t), wire.AdminAddRequest{ItemSpec: wire.ItemSpec{Title: "bob's"}}))(t)
	attempt := rig.Must(bob.Take(rig.Context(t), ""))(t)
	alice := g.conn(t, g.Issue(t, "--agent", "alice"))
	for endpoint, rest := range map[wire.Endpoint]string{
		wire.Beat: `,"status":"done"`, wire.SessionClose: "", wire.LeaseRelease: `,"fence":` + lease.Fence().String(),
		wire.RecordPut:    `,"resource":"src","value":1,"fence":` + lease.Fence().String(),
		wire.WorkComplete: `,"item":"` + string(attempt.Item()) + `","fence":` + attempt.Fence().String(),
		wire.InboxReceive: "",
	} {
		body := `{"session":"` + string(bob.ID()) + `"` + rest + "}"
		if reply := rig.Must(alice.Request(endpoint.Subject(wire.DefaultFleet, "alice"), []byte(body),
			rig.Patience))(t); !strings.Contains(string(reply.Data), `"not_live"`) {
			t.Errorf("%s in bob's session gave %s", endpoint, reply.Data)
		}
	}
	rig.Must(attempt.Complete(rig.Context(t), ""))(t)
}

func TestTwoFleetsOnOneServerDoNotSeeEachOther(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	awaitUp(t, rig.Muster(t, "serve", "--server", g.URL, "--fleet", "other", "--creds",
		g.Issue(t, "--service", "--fleet", "other")), 1)
	for _, fleet := range []wire.Fleet{wire.DefaultFleet, "other"} {
		creds := g.Issue(t, "--operator", "--fleet", string(fleet))
		client := connect(t, muster.Config{Server: g.URL, Fleet: fleet, Creds: creds})
		rig.Must(rig.Must(client.Open(rig.Context(t), muster.SessionConfig{Agent: "alice"}))(t).Acquire(rig.Context(t),
			"src"))(t)
		if sessions := rig.Must(client.View(rig.Context(t)))(t).Sessions(); len(sessions) != 1 {
			t.Errorf("fleet %s has %d sessions", fleet, len(sessions))
		}
		// As the nats CLI would ask, with no inbox prefix.
		names := string(rig.Must(dial(t, g.URL, nats.UserCredentials(creds)).Request("$JS.API.STREAM.NAMES", nil,
			rig.Patience))(t).Data)
		if strings.Count(names, "_LEDGER") != 1 || !strings.Contains(names, fleet.LedgerStream()) {
			t.Errorf("the operator of fleet %s sees %s", fleet, names)
		}
	}
}
