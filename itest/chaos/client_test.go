//go:build unix

package chaos_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// pace is the least time between one client's calls.
	pace           = 30 * time.Millisecond
	attemptTimeout = 600 * time.Millisecond
	// moveAfter is how long a client keeps asking a server that may be cut off. It is longer
	// than the SDK's, so that a minority has its chance to answer wrongly.
	moveAfter = 2 * time.Second
)

// client speaks the raw protocol, through proxies of its own, and records every
// call. It does not use the SDK, which would stop a holder from misbehaving.
type client struct {
	*run
	agent   wire.Agent
	conn    *nats.Conn
	proxies relays
	mover   *link.Mover
	// random belongs to the goroutine that plays the client's part.
	random *rand.Rand
	// loss is a reply that the plan has it lose, which its next change takes.
	loss atomic.Pointer[step]
}

// connect returns a client that knows every server.
func (r *run) connect(agent wire.Agent) *client { return r.connectTo(r.servers, agent) }

func (r *run) connectTo(servers rig.Cluster, agent wire.Agent) *client {
	r.clients++
	c := &client{run: r, agent: agent, random: rand.New(rand.NewPCG(r.evidence.Seed, 1+r.clients))}
	c.proxies = startRelays(r.t, servers)
	quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	options := append(link.Options(string(agent)), nats.RetryOnFailedConnect(true), quiet)
	var err error
	c.conn, err = nats.Connect(c.proxies.urls(), options...)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(c.conn.Close)
	c.mover = link.NewMover(c.conn, moveAfter)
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
	subject := call.Endpoint.Subject(wire.DefaultFleet, call.Agent)
	call.From = c.now()
	if attempts != 1 && changes(call.Endpoint) {
		c.loseReply(&call, subject, body)
	}
	for ; ; attempts-- {
		sent := time.Now()
		call.Reply, err = link.Ask[check.Reply](c.ctx, c.conn, subject, body, attemptTimeout+call.Wait)
		c.moveIfUnserved(call.Endpoint, sent, err)
		call.Code, call.Reason, call.Denied = codeOf(err), "", false
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			call.Reason, call.Denied = refusal.Reason, refusal.Denied
		}
		undelivered := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, nats.ErrReconnectBufExceeded)
		call.InDoubt = err != nil && (call.InDoubt || call.Code == wire.CodeUnavailable && !undelivered)
		if call.Code != wire.CodeUnavailable || attempts == 1 || !c.sleep(2*pace) {
			break
		}
	}
	call.To, call.Part = c.now(), nil
	if call.Reply.Item != nil {
		call.Reply.Item.Body = "" // It is only ballast.
	}
	c.record(func(e *check.Evidence) { e.Calls = append(e.Calls, call) })
	return call
}

// changes reports whether requests to the endpoint carry a request id.
func changes(endpoint wire.Endpoint) bool {
	reads := []wire.Endpoint{wire.Beat, wire.Sweep}
	return !slices.Contains(reads, endpoint) && !strings.HasPrefix(string(endpoint), "query.")
}

// loseReply makes a first attempt and throws its answer away, if the call or the plan says so.
// The plan also has the client wait, so that others' changes come between that attempt and the next.
func (c *client) loseReply(call *check.Call, subject string, body []byte) {
	planned := c.loss.Swap(nil)
	if planned == nil && !call.LostReply {
		return
	}
	_, err := link.Ask[struct{}](c.ctx, c.conn, subject, body, attemptTimeout+call.Wait)
	call.LostReply = true
	call.InDoubt = err == nil || !link.Final(err)
	if planned != nil {
		fault := check.Fault{Harm: check.LoseReply, Target: check.OneClient, Victim: string(call.Agent)}
		c.during(fault, func() { c.sleep(planned.hold) })
	}
}

// moveIfUnserved takes the outcome of each attempt, and in time leaves a server through which there is no answer.
func (c *client) moveIfUnserved(endpoint wire.Endpoint, sent time.Time, err error) {
	switch {
	case err == nil || link.Final(err):
		c.mover.Answered(endpoint)
	case link.Unserved(err) && len(c.proxies) > 1:
		c.mover.Failed(endpoint, sent)
	}
}

func codeOf(err error) wire.Code {
	if code, ok := errors.AsType[wire.Code](err); ok || err == nil {
		return code
	}
	return wire.CodeUnavailable
}
