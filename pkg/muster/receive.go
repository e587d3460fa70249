package muster

import (
	"context"
	"errors"

	"github.com/muster/muster/pkg/wire"
)

// Receive waits through outages for the agent's next message, until ctx or the session ends.
// It returns the same one until that is accepted or closed, so call it from one goroutine.
func (s *Session) Receive(ctx context.Context) (wire.Letter, error) {
	return await(ctx, s, func(ctx context.Context) (wire.Letter, bool, error) {
		reply, err := s.receive(ctx, false)
		if reply.Message == nil {
			return wire.Letter{}, false, err
		}
		return *reply.Message, true, nil
	})
}

// Listen is [Session.Receive] for a member of channels. It returns also when [Session.Unread] has something, and then
// the reply has Posts, with or without a message.
func (s *Session) Listen(ctx context.Context) (wire.ReceiveReply, error) {
	return await(ctx, s, func(ctx context.Context) (wire.ReceiveReply, bool, error) {
		reply, err := s.receive(ctx, true)
		if errors.Is(err, ErrInvalid) { // The mesh is older than channels, and may not be so in the next round.
			reply, err = s.receive(ctx, false)
		}
		return reply, reply != wire.ReceiveReply{}, err
	})
}

// receive needs no id: whatever a lost or late copy is given, the next one is given too.
func (s *Session) receive(ctx context.Context, posts bool) (wire.ReceiveReply, error) {
	return call[wire.ReceiveReply](ctx, s.client, route{endpoint: wire.InboxReceive, agent: s.agent, wait: waitRound},
		&wire.ReceiveRequest{Acting: wire.Acting{Session: s.id}, Wait: wire.ToMillis(waitRound), Posts: posts})
}

// await asks round after round, and through outages, until something comes or ctx or the session ends.
func await[Reply any](
	ctx context.Context, s *Session, round func(context.Context) (_ Reply, came bool, _ error),
) (Reply, error) {
	ctx, cancel := s.within(ctx)
	defer cancel()
	for {
		reply, came, err := round(ctx)
		switch {
		case came:
			return reply, nil
		case ctx.Err() != nil:
			return reply, s.orEnded(ctx.Err())
		case err != nil && !errors.Is(err, ErrUnavailable):
			return reply, s.notice(err)
		}
	}
}

// Accept takes a received message on for the agent, and lets the next be delivered. It is not
// delivered again, even if this session ends. [ErrConflict] means that it is closed, or another session's by now.
func (s *Session) Accept(ctx context.Context, message wire.MessageID) (wire.Message, error) {
	return s.accept(ctx, message, false)
}

// AcceptWhileLive is [Session.Accept] for this session alone: if that ends before the message is
// closed, the next one gets it.
func (s *Session) AcceptWhileLive(ctx context.Context, message wire.MessageID) (wire.Message, error) {
	return s.accept(ctx, message, true)
}

func (s *Session) accept(ctx context.Context, message wire.MessageID, requeue bool) (wire.Message, error) {
	reply, err := call[wire.MessageReply](ctx, s.client, s.to(wire.InboxAccept), &wire.AcceptRequest{
		MessageRequest: s.about(message.Ref()), Requeue: requeue,
	})
	return reply.Message, s.notice(err)
}
