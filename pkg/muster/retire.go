package muster

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Retire asks a session, or all of an agent's, to stop and sign out. It returns
// those that were asked, and does not wait for them.
func (c *Client) Retire(ctx context.Context, request wire.RetireRequest) (wire.SessionsReply, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.SessionsReply{}, err
	}
	return order[wire.SessionsReply](ctx, c, wire.SessionRetire, &request.Order, &request)
}

// UntilRetired returns a context that ends with the session or, before that, when
// an operator retires it. Its [context.Cause] then matches [ErrRetired], and the
// session and its leases are still good: stop working, call [Session.Close], and open no other.
func (s *Session) UntilRetired() context.Context {
	s.listening.Do(func() {
		// Without the subscription, or while it is cut off, the next beat brings the news.
		sub, err := s.client.conn.Subscribe(s.client.fleet.RetiringSubject(s.agent, s.id), func(msg *nats.Msg) {
			var retirement wire.Retirement
			if wire.Unmarshal(msg.Data, &retirement) == nil {
				s.retire(&retirement)
			}
		})
		if err == nil {
			context.AfterFunc(s.ctx, func() { _ = sub.Unsubscribe() }) // It fails only on a closed connection.
		}
		s.beatNow() // It may have been sent already.
	})
	return s.wanted
}

func (s *Session) retire(retirement *wire.Retirement) { s.unwant(link.Ordered(ErrRetired, retirement)) }

// retiredBefore is the mesh's refusal of a successor to a retired session.
type retiredBefore struct{ refusal *wire.Error }

func (e retiredBefore) Error() string   { return e.refusal.Error() }
func (e retiredBefore) Unwrap() []error { return []error{ErrRetired, e.refusal} }
