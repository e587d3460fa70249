package rpc

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// maxPending and maxPendingBytes bound the requests that wait to be read, at each endpoint.
const maxPending, maxPendingBytes = 1 << 17, 64 << 20

// Server is a service's endpoints for one term. It joins no queue group, because a
// paused member would stay subscribed and swallow its share of the requests.
type Server struct {
	env       role.Env
	ctx       context.Context
	fail      context.CancelCauseFunc
	service   micro.Service
	backstage []*nats.Subscription
	closing   sync.RWMutex
}

// Start registers the service with `nats micro`. The context that it returns
// ends if the server fails; close the server in any case.
func Start(ctx context.Context, env role.Env) (context.Context, *Server, error) {
	s := &Server{env: env}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	var err error
	s.service, err = micro.AddService(env.Conn, micro.Config{
		Name: "muster-" + string(env.Service), Version: "1.0.0", QueueGroupDisabled: true,
		Metadata: map[string]string{"fleet": string(env.Fleet()), "instance": env.Instance},
		ErrorHandler: func(_ micro.Service, err *micro.NATSError) {
			if !errors.Is(err, nats.ErrSlowConsumer) { // What was dropped is asked again, and a flood must not end a term.
				s.fail(err)
			}
		},
	})
	return s.ctx, s, err
}

// Close drops the backlog unanswered, and returns once no handler is running.
func (s *Server) Close() {
	s.fail(context.Canceled)
	s.closing.Lock()
	defer s.closing.Unlock()
	for _, subscription := range s.backstage {
		_ = subscription.Unsubscribe() // As below.
	}
	if s.service != nil {
		_ = s.service.Stop() // It fails only on a closed connection.
	}
}

// Handle passes each well-formed request for an endpoint to handler, one at a
// time, and refuses the rest. The handler must not wait on anything slow.
func Handle[R any, P interface {
	*R
	wire.Request
}](s *Server, endpoint wire.Endpoint, handler func(Asker, P)) {
	trusted := !strings.HasPrefix(string(endpoint), "agent.") && !strings.HasPrefix(string(endpoint), "query.")
	var throttle Throttle
	serve := func(conn *nats.Conn, subject, reply string, body []byte) {
		s.closing.RLock()
		defer s.closing.RUnlock()
		if s.ctx.Err() != nil {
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
	if err := s.listen(endpoint, serve); err != nil {
		s.fail(err)
	}
}

func (s *Server) listen(endpoint wire.Endpoint, serve func(conn *nats.Conn, subject, reply string, body []byte)) error {
	subject := endpoint.Subject(s.env.Fleet(), "*")
	if strings.HasPrefix(string(endpoint), "sys.") {
		subscription, err := s.env.Backstage.Subscribe(subject, func(msg *nats.Msg) { serve(s.env.Backstage, msg.Subject, msg.Reply, msg.Data) })
		s.backstage = append(s.backstage, subscription)
		return err
	}
	return s.service.AddEndpoint(strings.ReplaceAll(string(endpoint), ".", "-"),
		micro.HandlerFunc(func(msg micro.Request) { serve(s.env.Conn, msg.Subject(), msg.Reply(), msg.Data()) }),
		micro.WithEndpointSubject(subject), micro.WithEndpointPendingLimits(maxPending, maxPendingBytes))
}
