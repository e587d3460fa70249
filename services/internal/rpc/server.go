package rpc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

// maxPending and maxPendingBytes bound what NATS holds for each endpoint.
const maxPending, maxPendingBytes = 1 << 17, 64 << 20

// Server is a service's endpoints for one term. It joins no queue group, because a
// paused member would stay subscribed and swallow its share of the requests.
type Server struct {
	env       role.Env
	ctx       context.Context
	fail      context.CancelCauseFunc
	service   micro.Service
	handlers  map[wire.Endpoint]handler
	backstage []*nats.Subscription
	closing   sync.RWMutex
	intakes   sync.WaitGroup
}

type handler func(conn *nats.Conn, subject, reply string, body []byte)

// Start registers the service with `nats micro`. The context that it returns
// ends if the server fails; close the server in any case.
func Start(ctx context.Context, env role.Env) (context.Context, *Server, error) {
	s := &Server{env: env, handlers: map[wire.Endpoint]handler{}}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	var err error
	s.service, err = micro.AddService(env.Conn, micro.Config{
		Name: "muster-" + string(env.Service), Version: "1.0.0", QueueGroupDisabled: true,
		Metadata: map[string]string{"fleet": string(env.Fleet()), "instance": env.Instance},
		ErrorHandler: func(_ micro.Service, err *micro.NATSError) {
			// What was dropped is asked again, and a flood must not end a term.
			if !errors.Is(err, nats.ErrSlowConsumer) {
				s.fail(err)
			}
		},
	})
	return s.ctx, s, err
}

// Close drops the backlog unanswered, and returns once no handler is running.
func (s *Server) Close() {
	s.fail(context.Canceled)
	s.intakes.Wait()
	s.closing.Lock()
	defer s.closing.Unlock()
	for _, subscription := range s.backstage {
		_ = subscription.Unsubscribe() // As below.
	}
	if s.service != nil {
		_ = s.service.Stop() // It fails only on a closed connection.
	}
}

// Handle has each well-formed request for an endpoint passed to handle, one at a time, from [Server.Listen] on. It
// refuses the rest. The handler must not wait on anything slow.
//
// It panics unless the table of endpoints gives the service that endpoint, with that request.
func Handle[R any, P interface {
	*R
	wire.Request
}](s *Server, endpoint wire.Endpoint, handle func(Asker, P)) {
	s.handle(endpoints.Served[R](s.env.Service, endpoint),
		func() wire.Request { return P(new(R)) },
		func(a Asker, request wire.Request) { handle(a, request.(P)) })
}

// HandleChecked is [Handle] for a public endpoint whose types the caller has checked against the table.
func (s *Server) HandleChecked(endpoint wire.Endpoint, handle func(Asker, wire.Request)) {
	entry, _ := endpoints.Find(endpoint)
	s.handle(entry, entry.NewRequest, handle)
}

func (s *Server) handle(entry endpoints.Entry, newRequest func() wire.Request, handle func(Asker, wire.Request)) {
	read := func(asker Asker, body []byte) {
		s.closing.RLock()
		defer s.closing.RUnlock()
		if s.ctx.Err() != nil {
			return
		}
		request := newRequest()
		err := asker.checkAgent()
		if err == nil {
			err = wire.ParseRequest(body, request)
		}
		if err != nil {
			asker.Refuse(err)
			return
		}
		handle(asker, request)
	}
	accept := read
	if !entry.Trusted() {
		in := newIntake()
		s.intakes.Go(func() { in.run(s.ctx, read) })
		accept = func(asker Asker, body []byte) { in.add(time.Now(), asker, body) }
	}
	s.handlers[entry.Name] = func(conn *nats.Conn, subject, reply string, body []byte) {
		if s.ctx.Err() != nil {
			return
		}
		asker, _ := NewAsker(conn, subject, reply) // A bad name is refused in its turn.
		asker.Bytes, asker.Trusted = len(body), entry.Trusted()
		accept(asker, body)
	}
}

// Listen subscribes to the service's endpoints in the table, or fails the server. It panics if one has no handler.
func (s *Server) Listen() {
	own := endpoints.Of(s.env.Service)
	for _, entry := range own {
		if s.handlers[entry.Name] == nil {
			panic(fmt.Sprintf("%s has no handler for %s, which pkg/wire/endpoints/table.go gives it",
				s.env.Service, entry.Name))
		}
	}
	if s.env.FewSubscriptions {
		own = s.share(own)
	}
	for i := range own {
		if err := s.subscribe(own[(i+1)%len(own)]); err != nil { // The first goes last, for readiness.
			s.fail(err)
			return
		}
	}
}

// share returns the entries with each set of siblings as one wildcard, to which it gives a handler.
func (s *Server) share(own []endpoints.Entry) (shared []endpoints.Entry) {
	handlers := maps.Clone(s.handlers) // Without the wildcards, or a request to one would be passed to itself.
	for _, entry := range own {
		name := entry.Siblings()
		parent, wild := strings.CutSuffix(string(name), "*")
		if wild && s.handlers[name] != nil {
			continue
		}
		if wild {
			s.handlers[name] = func(conn *nats.Conn, subject, reply string, body []byte) {
				asked := wire.Endpoint(parent + subject[strings.LastIndexByte(subject, '.')+1:])
				if serve := handlers[asked]; serve != nil { // Others get no answer, since no intake would ration that.
					serve(conn, subject, reply, body)
				}
			}
		}
		entry.Name = name
		shared = append(shared, entry)
	}
	return shared
}

func (s *Server) subscribe(entry endpoints.Entry) error {
	subject, serve := entry.Name.Subject(s.env.Fleet(), "*"), s.handlers[entry.Name]
	if entry.Internal() {
		subscription, err := s.env.Backstage.Subscribe(subject, func(msg *nats.Msg) {
			serve(s.env.Backstage, msg.Subject, msg.Reply, msg.Data)
		})
		s.backstage = append(s.backstage, subscription)
		return err
	}
	receive := func(msg micro.Request) {
		body := msg.Data()
		if len(msg.Headers()) > 0 {
			body = bytes.Clone(body) // Else a waiting body would keep its headers in memory, uncounted.
		}
		serve(s.env.Conn, msg.Subject(), msg.Reply(), body)
	}
	name := strings.NewReplacer(".", "-", "*", "all").Replace(string(entry.Name))
	return s.service.AddEndpoint(name, micro.HandlerFunc(receive),
		micro.WithEndpointSubject(subject), micro.WithEndpointPendingLimits(maxPending, maxPendingBytes))
}
