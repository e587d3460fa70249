package protocol

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

func TestEveryServiceCanBeDiscoveredWithItsEndpoints(t *testing.T) {
	t.Parallel()
	f := start(t)
	var subjects []string
	for _, service := range wire.Services() {
		name := "muster-" + string(service)
		var info micro.Info
		rig.Check(t, json.Unmarshal(rig.Must(f.Conn.Request("$SRV.INFO."+name, nil, rig.Patience))(t).Data, &info))
		rig.SameJSON(t, "name", info.Name, name)
		subjects = append(subjects, each(info.Endpoints, func(e micro.EndpointInfo) string { return e.Subject })...)
	}
	for _, entry := range endpoints.Public() {
		endpoint := entry.Name
		// Beats have a plain subscription, which presence can drain and count the drops of.
		// So has the sweep, on a connection that no agent can flood.
		if subject := endpoint.Subject(wire.DefaultFleet, "*"); endpoint != wire.Beat && endpoint != wire.Sweep &&
			!slices.Contains(subjects, subject) {
			t.Errorf("no service lists %s", subject)
		}
	}
}

func TestServicesReplyOnlyToInboxes(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	elsewhere := rig.Must(f.Conn.SubscribeSync("elsewhere.>"))(t)
	calls := []call[json.RawMessage]{
		call[json.RawMessage](f.opening("bob")), call[json.RawMessage](alice.beat()),
		call[json.RawMessage](alice.prompt(alice)), call[json.RawMessage](f.snapshot()),
	}
	for _, entry := range endpoints.Public() {
		endpoint := entry.Name
		calls = append(calls, call[json.RawMessage]{f, endpoint, "alice", `{"typo":1}`})
	}
	for _, c := range calls {
		rig.Check(t, f.Conn.PublishRequest(c.subject(), "elsewhere._INBOX."+string(c.endpoint), []byte(c.body)))
		_, _ = c.try() // An answer to the first would come before the answer to this.
	}
	for _, msg := range f.tap.received(elsewhere) {
		t.Errorf("a reply went to %s", msg.Subject)
	}

	private := rig.Must(f.Conn.SubscribeSync("_INBOX_default.alice.1"))(t)
	rig.Check(t, f.Conn.PublishRequest(alice.beat().subject(), private.Subject, []byte(alice.beat().body)))
	rig.SameJSON(t, "reply to an agent's own inbox", pending[wire.BeatReply]{alice.beat(), private}.ok().Live, true)
}
