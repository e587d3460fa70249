package role

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/pkg/wire"
)

// maxPending and maxPendingBytes bound the requests that wait to be read, at each endpoint.
const maxPending, maxPendingBytes = 1 << 17, 64 << 20

// Desk is a service's endpoints for one term. It joins no queue group, because a
// paused member would stay subscribed and swallow its share of the requests.
type Desk struct {
	env       Env
	ctx       context.Context
	fail      context.CancelCauseFunc
	service   micro.Service
	backstage []*nats.Subscription
	closing   sync.RWMutex
}

// OpenDesk registers the service with `nats micro`. The context that it returns
// ends if the desk fails; close the desk in any case.
func OpenDesk(ctx context.Context, env Env) (context.Context, *Desk, error) {
	d := &Desk{env: env}
	d.ctx, d.fail = context.WithCancelCause(ctx)
	var err error
	d.service, err = micro.AddService(env.Conn, micro.Config{
		Name: "muster-" + string(env.Service), Version: "1.0.0", QueueGroupDisabled: true,
		Metadata: map[string]string{"fleet": string(env.Fleet()), "instance": env.Instance},
		ErrorHandler: func(_ micro.Service, err *micro.NATSError) {
			if !errors.Is(err, nats.ErrSlowConsumer) { // What was dropped is asked again, and a flood must not end a term.
				d.fail(err)
			}
		},
	})
	return d.ctx, d, err
}

// Close drops the backlog unanswered, and returns once no handler is running.
func (d *Desk) Close() {
	d.fail(context.Canceled)
	d.closing.Lock()
	defer d.closing.Unlock()
	for _, subscription := range d.backstage {
		_ = subscription.Unsubscribe() // As below.
	}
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
	trusted := !strings.HasPrefix(string(endpoint), "agent.") && !strings.HasPrefix(string(endpoint), "query.")
	var throttle Throttle
	serve := func(conn *nats.Conn, subject, reply string, body []byte) {
		d.closing.RLock()
		defer d.closing.RUnlock()
		if d.ctx.Err() != nil {
			return
		}
		asker, err := NewAsker(conn, subject, reply)
		asker.Bytes = len(body)
		read := func() {
			request := P(new(R))
			if err == nil {
				err = wire.ParseRequest(body, request)
			}
			if err != nil {
				asker.Refuse(err)
				return
			}
			handler(asker, request)
		}
		if trusted {
			read()
		} else {
			throttle.Serve(asker, read)
		}
	}
	if err := d.listen(endpoint, serve); err != nil {
		d.fail(err)
	}
}

func (d *Desk) listen(endpoint wire.Endpoint, serve func(conn *nats.Conn, subject, reply string, body []byte)) error {
	subject := endpoint.Subject(d.env.Fleet(), "*")
	if strings.HasPrefix(string(endpoint), "sys.") {
		subscription, err := d.env.Backstage.Subscribe(subject, func(msg *nats.Msg) { serve(d.env.Backstage, msg.Subject, msg.Reply, msg.Data) })
		d.backstage = append(d.backstage, subscription)
		return err
	}
	return d.service.AddEndpoint(strings.ReplaceAll(string(endpoint), ".", "-"),
		micro.HandlerFunc(func(msg micro.Request) { serve(d.env.Conn, msg.Subject(), msg.Reply(), msg.Data()) }),
		micro.WithEndpointSubject(subject), micro.WithEndpointPendingLimits(maxPending, maxPendingBytes))
}
