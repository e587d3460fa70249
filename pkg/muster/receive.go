package muster

import (
	"context"
	"errors"

	"github.com/muster/muster/pkg/wire"
)

// Receive waits through outages for the agent's next message, until ctx or the session ends.
// It returns the same one until that is accepted or closed, so call it from one goroutine.
func (s *Session) Receive(ctx context.Context) (wire.Letter, error) {
	ctx, cancel := s.within(ctx)
	defer cancel()
	to := route{endpoint: wire.InboxReceive, agent: s.agent, wait: waitRound}
	// It needs no id: whatever a lost or late copy is given, the next one is given too.
	request := &wire.ReceiveRequest{Acting: wire.Acting{Session: s.id}, Wait: wire.ToMillis(waitRound)}
	for {
		reply, err := call[wire.ReceiveReply](ctx, s.client, to, request)
		switch {
		case reply.Message != nil:
			return *reply.Message, nil
		case ctx.Err() != nil:
			return wire.Letter{}, s.orEnded(ctx.Err())
		case err != nil && !errors.Is(err, ErrUnavailable):
			return wire.Letter{}, s.notice(err)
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
