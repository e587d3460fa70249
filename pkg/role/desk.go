package role

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/pkg/wire"
)

// Desk is a service's endpoints for one term. It joins no queue group, because a
// paused member would stay subscribed and swallow its share of the requests.
type Desk struct {
	env     Env
	ctx     context.Context
	fail    context.CancelCauseFunc
	service micro.Service
	closing sync.RWMutex
}

// OpenDesk registers the service with `nats micro`. The context that it returns
// ends if the desk fails; close the desk in any case.
func OpenDesk(ctx context.Context, env Env) (context.Context, *Desk, error) {
	d := &Desk{env: env}
	d.ctx, d.fail = context.WithCancelCause(ctx)
	var err error
	d.service, err = micro.AddService(env.Conn, micro.Config{
		Name: "muster-" + string(env.Service), Version: "1.0.0", QueueGroupDisabled: true,
		Metadata:     map[string]string{"fleet": string(env.Fleet()), "instance": env.Instance},
		ErrorHandler: func(_ micro.Service, err *micro.NATSError) { d.fail(err) },
	})
	return d.ctx, d, err
}

// Close drops the backlog unanswered, and returns once no handler is running.
func (d *Desk) Close() {
	d.fail(context.Canceled)
	d.closing.Lock()
	defer d.closing.Unlock()
	if d.service != nil {
		_ = d.service.Stop() // It fails only on a closed connection.
	}
}

// Handle passes each well-formed request for an endpoint to handler, one at a
// time, and refuses the rest. The handler must not wait on anything slow.
func Handle[R any, P interface {
	*R
	wire.Request
}](d *Desk, endpoint wire.Endpoint, handler func(Asker, P)) {
	serve := func(msg micro.Request) {
		d.closing.RLock()
		defer d.closing.RUnlock()
		if d.ctx.Err() != nil {
			return
		}
		asker, err := NewAsker(d.env.Conn, msg.Subject(), msg.Reply())
		asker.Bytes = len(msg.Data())
		request := P(new(R))
		if err == nil {
			err = wire.ParseRequest(msg.Data(), request)
		}
		if err != nil {
			asker.Refuse(err)
			return
		}
		handler(asker, request)
	}
	name := strings.ReplaceAll(string(endpoint), ".", "-")
	if err := d.service.AddEndpoint(name, micro.HandlerFunc(serve),
		micro.WithEndpointSubject(endpoint.Subject(d.env.Fleet(), "*")),
		micro.WithEndpointPendingLimits(1<<20, 512<<20)); err != nil {
		d.fail(err)
	}
}

// Asker is whoever sent a request.
type Asker struct {
	// Agent is set for a request on an agent's own subjects.
	Agent wire.Agent
	// Bytes is the size of the request.
	Bytes int
	conn  *nats.Conn
	inbox string
}

// NewAsker reads a request's subjects. It refuses a bad agent name.
func NewAsker(conn *nats.Conn, subject, reply string) (Asker, error) {
	asker := Asker{conn: conn}
	// A reply is published with our permissions, so it must go nowhere but an inbox.
	if strings.HasPrefix(reply, "_INBOX") {
		asker.inbox = reply
	}
	_, rest, _ := strings.Cut(strings.TrimPrefix(subject, "muster."), ".")
	rest, ok := strings.CutPrefix(rest, "agent.")
	if !ok {
		return asker, nil
	}
	name, _, _ := strings.Cut(rest, ".")
	asker.Agent = wire.Agent(name)
	return asker, asker.Agent.Check()
}

// Listening reports whether a reply would go anywhere.
func (a Asker) Listening() bool { return a.inbox != "" }

// Send replies with an encoded body. A reply that is lost is asked for again.
func (a Asker) Send(body []byte) {
	if a.inbox != "" {
		_ = a.conn.Publish(a.inbox, body)
	}
}

// Refuse replies with a refusal. An error that is not one is unavailable.
func (a Asker) Refuse(err error) {
	if a.inbox == "" {
		return
	}
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok {
		refusal = wire.Errorf(wire.CodeUnavailable, "%v", err)
	}
	body, _ := wire.Marshal(wire.Refusal{Error: refusal})
	// A header is one line, and the body has the whole message.
	summary := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, refusal.Message[:min(len(refusal.Message), 300)])
	_ = a.conn.PublishMsg(&nats.Msg{Subject: a.inbox, Data: body, Header: nats.Header{
		micro.ErrorHeader:     {summary},
		micro.ErrorCodeHeader: {strconv.Itoa(refusal.Code.Status())},
	}})
}

// Answer replies with a result, or refuses if there is an error.
func Answer[Reply any](a Asker, reply Reply, err error) {
	if !a.Listening() {
		return
	}
	var body []byte
	if err == nil {
		body, err = wire.Marshal(reply)
	}
	if err != nil {
		a.Refuse(err)
		return
	}
	a.Send(body)
}
