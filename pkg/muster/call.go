package muster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
)

const (
	// retryFor is half the time for which the mesh remembers a request id.
	retryFor       = time.Minute
	attemptTimeout = 2 * time.Second
	maxBackoff     = 500 * time.Millisecond
)

// unanswered is [ErrUnavailable] with its cause.
type unanswered struct {
	what  string
	cause error
	// ended is the context's error, if that is not the cause.
	ended error
}

func (e unanswered) Error() string {
	if errors.Is(e.cause, context.DeadlineExceeded) {
		return e.what + "; gave up waiting"
	}
	return e.what + ": " + e.cause.Error()
}

func (e unanswered) Unwrap() []error {
	return []error{ErrUnavailable, e.cause, cmp.Or(e.ended, e.cause)}
}

func newMutation() wire.Mutation { return wire.Mutation{RequestID: wire.RequestID(nuid.Next())} }

// route says where a request goes, and for how long the mesh may rightly keep it.
type route struct {
	endpoint wire.Endpoint
	agent    wire.Agent
	wait     time.Duration
	// astray, if there is one, is set when a copy of the request goes unanswered.
	astray *bool
	// each is as in [link.Request].
	each func(body []byte)
}

// call sends the same bytes until they are answered.
func call[Reply any](ctx context.Context, c *Client, to route, request wire.Request) (Reply, error) {
	var reply Reply
	body, err := encode(request)
	if err != nil {
		return reply, err
	}
	first := time.Now()
	var delays backoff.BackOff
	for {
		reply, err = attempt[Reply](ctx, c, to, body)
		if err == nil || link.Final(err) {
			return reply, err
		}
		if to.astray != nil {
			*to.astray = true
		}
		if delays == nil {
			delays = link.Backoff(maxBackoff)
		}
		if !link.Sleep(ctx, delays.NextBackOff()) || tooLate(first) {
			return reply, c.gaveUp(ctx, to.endpoint, err)
		}
	}
}

// tooLate reports whether the mesh may soon forget a request that was first sent then. It
// asks both clocks, since the monotonic one stands still while the machine is suspended.
func tooLate(first time.Time) bool {
	return max(time.Since(first), time.Since(first.Round(0))) > retryFor
}

func encode(request wire.Request) ([]byte, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	body, err := wire.Marshal(request)
	if len(body) > wire.MaxBodyBytes {
		return nil, wire.Errorf(ErrTooLarge, "the request is %s; the limit is %s",
			units.Size(len(body)), units.Size(wire.MaxBodyBytes))
	}
	return body, err
}

func attempt[Reply any](ctx context.Context, c *Client, to route, body []byte) (Reply, error) {
	request := link.Request{Body: body, Timeout: to.wait + attemptTimeout, Each: to.each}
	if to.wait == 0 {
		request.Slow, request.SlowAfter = c.probe, probeAfter
	}
	return send[Reply](ctx, c, to, request)
}

// send sends one request, once, and tells the mover how it went.
func send[Reply any](ctx context.Context, c *Client, to route, request link.Request) (reply Reply, err error) {
	sent := time.Now()
	request.Subject = to.endpoint.Subject(c.fleet, to.agent)
	msg, err := c.exchange.Ask(ctx, request)
	if err == nil {
		reply, err = link.Read[Reply](request.Subject, msg)
	} else if errors.Is(err, nats.ErrConnectionClosed) && link.Refused(c.conn.LastError()) {
		err = refusedEntry{c.conn.LastError()}
	}
	_, refused := errors.AsType[*wire.Error](err)
	switch unserved := link.Unserved(err); {
	case unserved && ctx.Err() == nil:
		c.mover.Failed(to.endpoint, sent)
	case err == nil, refused && !unserved:
		c.mover.Answered(to.endpoint)
	}
	return reply, err
}

func (c *Client) gaveUp(ctx context.Context, endpoint wire.Endpoint, last error) error {
	what := fmt.Sprintf("fleet %q did not answer %s", c.fleet, endpoint)
	if errors.Is(last, nats.ErrNoResponders) {
		what = fmt.Sprintf("no mesh serves %s for fleet %q", endpoint, c.fleet)
	} else if refusal, ok := errors.AsType[*wire.Error](last); ok {
		return unanswered{what: fmt.Sprintf("fleet %q is unavailable", c.fleet), cause: refusal, ended: ctx.Err()}
	}
	if ctx.Err() != nil {
		last = ctx.Err()
	}
	return unanswered{what: what, cause: last}
}
