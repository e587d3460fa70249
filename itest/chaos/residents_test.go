//go:build unix

package chaos_test

import (
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// roamerInterval leaves the SDK time to find another server, and gives a grace that a long partition outlasts.
	roamerInterval  = 3 * time.Second
	settlerInterval = time.Second
)

// house starts the residents, which keep a session from before the first fault until after the last.
// There is a roamer for each server, and in a cluster also a settler that knows no other.
func (r *run) house(players, opened *sync.WaitGroup) {
	start := func(reside func(opened func())) {
		opened.Add(1)
		done := sync.OnceFunc(opened.Done)
		players.Go(func() {
			defer done()
			for !r.closing.Load() && r.sleep(pace) {
				reside(done)
			}
		})
	}
	for i, server := range r.servers {
		conn, sdk := r.connectRoamer()
		r.roamers = append(r.roamers, conn)
		start(func(opened func()) { r.roam(sdk, opened) })
		if len(r.servers) > 1 {
			c := r.connectTo(r.servers[i:i+1], wire.Agent("settler-"+server.Name))
			start(func(opened func()) { c.settle(server.Name, opened) })
		}
	}
}

func (r *run) connectRoamer() (*nats.Conn, *muster.Client) {
	conn, err := nats.Connect(r.servers.URLs(), append(link.Options("roamer"), nats.RetryOnFailedConnect(true))...)
	if err != nil {
		r.t.Fatal(err)
	}
	sdk, err := muster.Connect(r.ctx, muster.Config{Conn: conn, Fleet: wire.DefaultFleet})
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(sdk.Close)
	return conn, sdk
}

// spreadRoamers brings each to its own server. Faults leave them anywhere, and a cut might then find none.
func (r *run) spreadRoamers() {
	for i, conn := range r.roamers {
		r.until("a roamer is on its own server", func() bool {
			name := conn.ConnectedServerName()
			if name != "" && name != r.servers[i].Name {
				_ = conn.ForceReconnect() // It fails only on a closed connection.
			}
			return name == r.servers[i].Name
		})
	}
}

// roam keeps a session through the SDK, which beats and moves between servers by itself.
func (r *run) roam(sdk *muster.Client, opened func()) {
	open := check.Call{Endpoint: wire.SessionOpen, Agent: "roamer", Span: check.Span{From: r.now()}}
	s, err := sdk.Open(r.ctx, muster.SessionConfig{Agent: open.Agent, Interval: roamerInterval})
	open.To, open.Code, open.InDoubt = r.now(), codeOf(err), err != nil
	if err == nil {
		open.Reply.Session = new(s.Info())
	}
	r.record(func(e *check.Evidence) { e.Calls = append(e.Calls, open) })
	if err != nil {
		return
	}
	r.stay(check.Resident{Session: s.Info().ID}, opened)
	_ = s.Close(r.ctx) // The ledger says how it ended.
}

// settle keeps a session on the client's one server.
func (c *client) settle(server string, opened func()) {
	s, ok := c.open(check.Call{Interval: settlerInterval})
	if !ok {
		return
	}
	defer s.keepAlive()()
	c.stay(check.Resident{Session: s.id, Server: server}, opened)
	s.close(0)
}

// stay waits until the faults are over, or the resident's session is.
func (r *run) stay(resident check.Resident, opened func()) {
	r.record(func(e *check.Evidence) { e.Residents = append(e.Residents, resident) })
	opened()
	for !r.closing.Load() && r.watcher.ending(resident.Session) == nil && r.sleep(pace) {
		continue
	}
}
