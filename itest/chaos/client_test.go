//go:build unix

package chaos_test

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/itest/internal/proxy"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// pace is the least time between one client's calls.
	pace           = 30 * time.Millisecond
	attemptTimeout = 600 * time.Millisecond
)

// client speaks the raw protocol, through proxies of its own, and records every
// call. It does not use the SDK, which would stop a holder from misbehaving.
type client struct {
	*run
	agent   wire.Agent
	conn    *nats.Conn
	proxies []*proxy.Proxy
	// random belongs to the goroutine that plays the client's part.
	random *rand.Rand
}

func (r *run) connect(agent wire.Agent) *client {
	r.clients++
	c := &client{run: r, agent: agent, random: rand.New(rand.NewPCG(r.evidence.Seed, 1+r.clients))}
	var urls []string
	for _, server := range r.servers {
		p := proxy.Start(r.t, server.URL)
		c.proxies, urls = append(c.proxies, p), append(urls, p.URL())
	}
	quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	var err error
	if c.conn, err = nats.Connect(strings.Join(urls, ","), append(link.Options(string(agent)), nats.RetryOnFailedConnect(true), quiet)...); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(c.conn.Close)
	return c
}

// try makes a call, and leaves it unanswered if a second attempt is too.
func (c *client) try(call check.Call) check.Call {
	c.sleep(pace)
	return c.send(call, 2)
}

// insist makes a call until it is answered.
func (c *client) insist(call check.Call) check.Call {
	c.sleep(pace)
	return c.send(call, -1)
}

// send makes that many attempts at most, or any number if it is negative, under one request id.
func (c *client) send(call check.Call, attempts int) check.Call {
	body, err := wire.Marshal(request(call))
	if err != nil {
		c.fail(err)
	}
	for call.From = c.now(); ; attempts-- {
		call.Reply, err = link.Ask[check.Reply](c.ctx, c.conn, call.Endpoint.Subject(wire.DefaultFleet, call.Agent), body, attemptTimeout+call.Wait)
		call.Code, call.Reason = codeOf(err), ""
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			call.Reason = refusal.Reason
		}
		undelivered := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, nats.ErrReconnectBufExceeded)
		call.InDoubt = err != nil && (call.InDoubt || call.Code == wire.CodeUnavailable && !undelivered)
		if call.Code != wire.CodeUnavailable || attempts == 1 || !c.sleep(2*pace) {
			break
		}
	}
	call.To = c.now()
	c.record(func(e *check.Evidence) { e.Calls = append(e.Calls, call) })
	return call
}

func codeOf(err error) wire.Code {
	if code, ok := errors.AsType[wire.Code](err); ok || err == nil {
		return code
	}
	return wire.CodeUnavailable
}

func request(c check.Call) wire.Request {
	id := wire.Mutation{RequestID: wire.RequestID(nuid.Next())}
	order := wire.Order{Mutation: id, By: "chaos"}
	switch c.Endpoint {
	case wire.SessionOpen:
		open := &wire.OpenRequest{Mutation: id, Interval: new(wire.ToMillis(c.Interval))}
		if c.Lifetime != 0 {
			open.Lifetime = new(wire.ToMillis(c.Lifetime))
		}
		return open
	case wire.Beat:
		return &wire.BeatRequest{Session: c.Session}
	case wire.SessionClose:
		return &wire.CloseRequest{Mutation: id, Session: c.Session, ExitCode: c.ExitCode}
	case wire.LeaseAcquire:
		wanted := wire.ResourcesRequest{Mutation: id, Session: c.Session, Resources: []wire.Resource{c.Resource}}
		return &wire.AcquireRequest{ResourcesRequest: wanted, Wait: wire.ToMillis(c.Wait)}
	case wire.LeaseRelease:
		return &wire.ReleaseRequest{Mutation: id, Session: c.Session, Fence: c.Fence}
	case wire.RecordPut:
		value := strconv.AppendInt(nil, c.Value, 10)
		return &wire.PutRequest{Mutation: id, Session: c.Session, Fence: c.Fence, Resource: c.Resource, Value: value, IfVersion: c.IfVersion}
	case wire.QueryRecord:
		return &wire.RecordRequest{Resource: c.Resource}
	case wire.QuerySession:
		return &wire.SessionRequest{Session: c.Session}
	case wire.SessionKill:
		return &wire.KillRequest{Order: order, Session: c.Session}
	case wire.AgentFreeze, wire.AgentUnfreeze:
		return &wire.FreezeRequest{Order: order, Agent: c.Agent}
	case wire.SettingsSet:
		return &wire.SettingsRequest{Order: order, SettingsChange: c.Settings}
	case wire.Sweep:
		return &wire.SweepRequest{Fence: c.Fence, Endings: []wire.Ending{{Session: c.Session, Reason: wire.ReasonAbandoned}}}
	}
	panic("no client calls " + c.Endpoint)
}
