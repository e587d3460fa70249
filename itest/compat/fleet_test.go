//go:build unix

package compat

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// fleet is an operator's connection. Its requests are JSON text, so they stay those
// of the release whatever today's SDK sends, and can act in a session of long ago.
type fleet struct {
	t       *testing.T
	name    wire.Fleet
	url     string
	conn    *nats.Conn
	webhook *receiver
}

// connect returns once every role is served.
func connect(t *testing.T, url string, name wire.Fleet, webhook *receiver, options ...nats.Option) *fleet {
	t.Helper()
	f := &fleet{t: t, name: name, url: url, webhook: webhook}
	rig.Eventually(t, "NATS answers", func() (err error) {
		f.conn, err = nats.Connect(url, options...)
		return err
	})
	t.Cleanup(f.conn.Close)
	rig.Until(f.t, "every role is served", func() bool {
		status := f.status()
		live := 0
		for _, role := range status.Roles {
			if role.Live {
				live++
			}
		}
		return !status.Stale && live >= len(releasedServices)
	})
	return f
}

var releasedServices = []wire.Service{"leases", "sweeper", "presence", "edges", "snapshot", "work", "inbox", "notify"}

// client returns a client of today's SDK.
func (f *fleet) client(creds string) (*muster.Client, error) {
	client, err := muster.Connect(f.t.Context(), muster.Config{Server: f.url, Fleet: f.name, Creds: creds})
	if err == nil {
		f.t.Cleanup(client.Close)
	}
	return client, err
}

// reply has the fields of any reply.
type reply struct {
	raw []byte

	Error    *wire.Error          `json:"error"`
	Session  wire.Session         `json:"session"`
	Sessions []wire.Session       `json:"sessions"`
	Live     bool                 `json:"live"`
	Lost     []wire.Fence         `json:"lost"`
	Retiring *wire.Retirement     `json:"retiring"`
	Lease    wire.Lease           `json:"lease"`
	Leases   []wire.Lease         `json:"leases"`
	Record   wire.Record          `json:"record"`
	Edges    []wire.Edge          `json:"edges"`
	Alarms   []wire.Alarm         `json:"alarms"`
	Item     wire.Item            `json:"item"`
	Items    []wire.Item          `json:"items"`
	Attempt  wire.Attempt         `json:"attempt"`
	Handoff  wire.Handoff         `json:"handoff"`
	Effect   wire.Effect          `json:"effect"`
	Monitor  wire.Monitor         `json:"monitor"`
	Budget   wire.Budget          `json:"budget"`
	Message  wire.Letter          `json:"message"`
	Messages []wire.Letter        `json:"messages"`
	Reply    wire.Letter          `json:"reply"`
	Webhooks []wire.WebhookStatus `json:"webhooks"`
}

// send sends the same bytes until they are answered, which a refusal does too unless it says to try again.
func (f *fleet) send(endpoint wire.Endpoint, agent wire.Agent, fields ...string) (r reply) {
	f.t.Helper()
	body := strings.Join(fields, ",")
	if !isRead(endpoint) && !strings.Contains(body, "request_id") {
		body = strings.TrimSuffix(field("request_id", nuid.Next())+","+body, ",")
	}
	rig.Eventually(f.t, string(endpoint)+" is answered", func() error {
		msg, err := f.conn.Request(endpoint.Subject(f.name, agent), []byte("{"+body+"}"), 2*time.Second)
		if err != nil {
			return err
		}
		r = reply{raw: msg.Data}
		rig.Check(f.t, wire.Unmarshal(msg.Data, &r))
		if r.Error != nil && r.Error.Code == wire.CodeUnavailable {
			return r.Error
		}
		return nil
	})
	return r
}

func isRead(endpoint wire.Endpoint) bool {
	readsMail := endpoint == wire.AdminInboxList || endpoint == wire.AdminInboxShow
	return readsMail || strings.HasPrefix(string(endpoint), "query.")
}

// field returns one field of a request.
func field[T any](name string, value T) string {
	encoded, err := wire.Marshal(value)
	if err != nil {
		panic(err)
	}
	return fmt.Sprintf("%q:%s", name, encoded)
}

func (f *fleet) accepted(r reply) reply {
	f.t.Helper()
	if r.Error != nil {
		f.t.Fatalf("refused: %s", r.raw)
	}
	return r
}

func (f *fleet) refused(code wire.Code, r reply) {
	f.t.Helper()
	if r.Error == nil || r.Error.Code != code {
		f.t.Fatalf("got %s, want a refusal with %s", r.raw, code)
	}
}

// ask sends a query or an order, which must be accepted.
func (f *fleet) ask(endpoint wire.Endpoint, fields ...string) reply {
	f.t.Helper()
	return f.accepted(f.send(endpoint, "", fields...))
}

func (f *fleet) status() (status wire.FleetStatus) {
	f.t.Helper()
	rig.Check(f.t, wire.Unmarshal(f.ask(wire.QueryStatus).raw, &status))
	return status
}

// ledger asks again if it finds no responder. For two seconds after a start or a change of credentials, `up --auth`
// updates the fleet's account, and NATS takes JetStream's API from an account for a moment at each update.
func (f *fleet) ledger() *jetstream.StreamInfo {
	f.t.Helper()
	js := rig.Must(jetstream.New(f.conn))(f.t)
	var stream jetstream.Stream
	var err error
	rig.Until(f.t, "JetStream answers", func() bool {
		stream, err = js.Stream(f.t.Context(), f.name.LedgerStream())
		return !errors.Is(err, nats.ErrNoResponders)
	})
	rig.Check(f.t, err)
	return stream.CachedInfo()
}

// session sends requests that begin with its fields.
type session struct {
	wire.Session
	f      *fleet
	fields string
}

func (f *fleet) actAs(s wire.Session) session {
	return session{Session: s, f: f, fields: field("session", s.ID)}
}

// open starts a session that outlasts any test without beating.
func (f *fleet) open(agent wire.Agent, fields ...string) session {
	f.t.Helper()
	return f.actAs(f.accepted(f.send(wire.SessionOpen, agent, append(fields, `"interval_ms":3600000`)...)).Session)
}

// history returns an agent's sessions, newest first.
func (f *fleet) history(agent wire.Agent) []wire.Session {
	f.t.Helper()
	return f.ask(wire.QueryHistory, field("agent", agent)).Sessions
}

// resume returns the first session that an agent opened.
func (f *fleet) resume(agent wire.Agent) session {
	f.t.Helper()
	sessions := f.history(agent)
	if len(sessions) == 0 {
		f.t.Fatalf("%s has had no session", agent)
	}
	return f.actAs(sessions[len(sessions)-1])
}

func (s session) send(endpoint wire.Endpoint, fields ...string) reply {
	s.f.t.Helper()
	return s.f.send(endpoint, s.Agent, append(fields, s.fields)...)
}

func (s session) ask(endpoint wire.Endpoint, fields ...string) reply {
	s.f.t.Helper()
	return s.f.accepted(s.send(endpoint, fields...))
}

// at returns the session as it acts under the fence of an attempt or an observation.
func (s session) at(item wire.ItemID, fence wire.Fence) session {
	s.fields += "," + field("item", item) + "," + field("fence", fence)
	return s
}
