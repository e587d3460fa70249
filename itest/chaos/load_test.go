//go:build unix

package chaos_test

import (
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

const (
	// A flood fills a dozen frames, which is enough to back the writer up.
	floodWrites = 400
	floodBytes  = 16 << 10
	maxFloods   = 5
)

// beQuiet sends nothing but beats for a while, and reports whether no role changed
// hands meanwhile. Every other client must have stopped, and every other session ended.
func (c *client) beQuiet() bool {
	s, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return false
	}
	defer c.insist(s.call(wire.SessionClose))
	c.insist(s.call(wire.Beat)) // Presence may need a barrier to learn of the session.
	before := rig.Ready(c.t, c.sdk)
	spell := check.Spell{Before: c.head(), Span: check.Span{From: c.now()}}
	for range 3 * check.QuietBeats / 2 {
		c.insist(s.call(wire.Beat))
	}
	spell.To, spell.After = c.now(), c.head()
	spell.Failover = !maps.EqualFunc(before.Roles, rig.Ready(c.t, c.sdk).Roles, func(a, b wire.RoleStatus) bool {
		return a.Fence == b.Fence
	})
	c.record(func(e *check.Evidence) { e.Spells = append(e.Spells, spell) })
	return !spell.Failover
}

// flood publishes a session's writes without waiting, and behind them a kill of that
// session, a freeze and a sweep. It reports whether the kill overtook any write.
func (c *client) flood() bool {
	s, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return false
	}
	acquire := s.call(wire.LeaseAcquire)
	acquire.Resource = "flood"
	acquire = c.insist(acquire)
	if !acquire.OK() {
		return false
	}
	body, _ := wire.Marshal(wire.PutRequest{ // Its value is valid JSON.
		Session: s.id, Fence: acquire.Reply.Lease.Fence, Resource: acquire.Resource,
		Value: []byte(strconv.Quote(strings.Repeat("~", floodBytes))),
	})
	inbox, replies := c.conn.NewInbox(), make(chan *nats.Msg, 2*floodWrites)
	subscription, err := c.conn.ChanSubscribe(inbox, replies)
	if err != nil {
		c.t.Fatal(err)
	}
	defer subscription.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.

	flood := check.Flood{Span: check.Span{From: c.now()}}
	for range floodWrites {
		// Then it is not counted.
		_ = c.conn.PublishRequest(wire.RecordPut.Subject(wire.DefaultFleet, c.agent), inbox, body)
	}
	var orders sync.WaitGroup
	for _, order := range []check.Call{
		s.call(wire.SessionKill), {Endpoint: wire.AgentFreeze, Agent: "bystander"}, {
			Endpoint: wire.Sweep, Session: s.id, Fence: 1,
		},
	} {
		orders.Go(func() { c.send(order, -1) })
	}
	orders.Wait()
	tally(&flood, replies)
	flood.To = c.now()
	c.record(func(e *check.Evidence) { e.Floods = append(e.Floods, flood) })
	return flood.Overtaken > 0
}

// tally counts a flood's replies, until they stop: a failover would drop the rest.
func tally(flood *check.Flood, replies <-chan *nats.Msg) {
	for range floodWrites {
		var refusal wire.Refusal
		select {
		case reply := <-replies:
			if wire.Unmarshal(reply.Data, &refusal) != nil {
				continue
			}
		case <-time.After(5 * time.Second):
			return
		}
		switch {
		case refusal.Error == nil:
			flood.Applied++
		case refusal.Error.Code == wire.CodeOverloaded:
			flood.Shed++
		case refusal.Error.Reason == wire.ReasonKilled:
			flood.Overtaken++
		}
	}
}
