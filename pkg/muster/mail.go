package muster

import (
	"cmp"
	"context"
	"errors"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// party is a session, or the operator.
type party struct {
	client *Client
	actor  *Actor // Nil for the operator.
	by     string
	// once is the caller's own request id, if it chose one.
	once wire.Mutation
}

func (p party) order() wire.Order {
	return wire.Order{Mutation: cmp.Or(p.once, newMutation()), By: p.by}
}

// Mail sends, reads and answers messages, as a session or as the operator.
type Mail struct{ party }

// Mail acts as the operator, who may read and answer every message. By names that person for the
// record, and may be empty.
func (c *Client) Mail(by string) Mail { return Mail{party{client: c, by: by}} }

// MailOnce is [Client.Mail] for a single change that another process may repeat. A repeat with the same
// id within two minutes changes nothing more.
func (c *Client) MailOnce(by string, id wire.RequestID) Mail {
	return Mail{party{client: c, by: by, once: wire.Mutation{RequestID: id}}}
}

// Mail acts as this session, which sees the messages that its agent sent or was sent.
func (a *Actor) Mail() Mail { return Mail{party{client: a.client, actor: a}} }

// Send stores a message in an agent's inbox, or with ToOperator in a person's, or fails with [ErrFull].
func (m Mail) Send(ctx context.Context, draft wire.Draft) (wire.SendReply, error) {
	if err := lower(&draft.To); err != nil {
		return wire.SendReply{}, err
	}
	if a := m.actor; a != nil {
		return call[wire.SendReply](ctx, m.client, a.to(wire.InboxSend),
			&wire.SendRequest{Acting: a.acting(), Draft: draft})
	}
	return call[wire.SendReply](ctx, m.client, route{endpoint: wire.AdminInboxSend},
		&wire.AdminSendRequest{Order: m.order(), Draft: draft})
}

// Await waits through outages until a message is closed, and returns it with its reply, if it got one.
// A sender's copy of that reply is closed, since it has now been read. Send with Awaited to keep it
// from listeners meanwhile.
func (m Mail) Await(ctx context.Context, message wire.MessageRef) (wire.Exchange, error) {
	for {
		exchange, err := m.show(ctx, wire.MessageQuery{Message: message, Wait: wire.ToMillis(waitRound)})
		if err != nil && (ctx.Err() != nil || !errors.Is(err, ErrUnavailable)) {
			return exchange, err
		}
		if exchange.Message.State != wire.MessageClosed {
			continue
		}
		if reply := exchange.Reply; reply != nil && reply.State == wire.MessagePending && m.actor != nil &&
			reply.To == m.actor.agent {
			last, cancel := link.Linger(ctx, attemptTimeout)
			defer cancel()
			// Otherwise a listener gets it too, and nothing is lost.
			if closed, err := m.Close(last, reply.ID.Ref()); err == nil {
				reply.Message = closed
			}
		}
		return exchange, nil
	}
}

// Reply answers a message and closes it, in one commit. A second reply fails with [ErrConflict].
func (m Mail) Reply(ctx context.Context, message wire.MessageRef, answer wire.Answer) (wire.Message, error) {
	if a := m.actor; a != nil {
		return messageOf(call[wire.MessageReply](ctx, m.client, a.to(wire.InboxReply), &wire.ReplyRequest{
			MessageRequest: a.about(message), Answer: answer,
		}))
	}
	request := &wire.AdminReplyRequest{
		MessageOrder: wire.MessageOrder{Order: m.order(), Message: message}, Answer: answer,
	}
	return messageOf(call[wire.MessageReply](ctx, m.client, route{endpoint: wire.AdminInboxReply}, request))
}

// Close closes a message without a reply. Its sender may, to withdraw it. It is no error if it is closed already.
func (m Mail) Close(ctx context.Context, message wire.MessageRef) (wire.Message, error) {
	if a := m.actor; a != nil {
		return messageOf(call[wire.MessageReply](ctx, m.client, a.to(wire.InboxClose), new(a.about(message))))
	}
	return messageOf(call[wire.MessageReply](ctx, m.client, route{endpoint: wire.AdminInboxClose},
		&wire.MessageOrder{Order: m.order(), Message: message}))
}

// Show returns a message and its reply, and changes neither.
func (m Mail) Show(ctx context.Context, message wire.MessageRef) (wire.Exchange, error) {
	return m.show(ctx, wire.MessageQuery{Message: message})
}

func (m Mail) show(ctx context.Context, query wire.MessageQuery) (wire.Exchange, error) {
	to, request := route{endpoint: wire.AdminInboxShow}, wire.Request(&query)
	if a := m.actor; a != nil {
		to = a.to(wire.InboxShow)
		request = &wire.ShowMessageRequest{Reader: wire.Reader{Session: a.id}, MessageQuery: query}
	}
	to.wait = query.Wait.Duration()
	return call[wire.Exchange](ctx, m.client, to, request)
}

// List returns one page of messages, oldest first, with the start of each text.
func (m Mail) List(ctx context.Context, query wire.MessagesQuery) (wire.Messages, error) {
	if err := cmp.Or(lower(&query.To), lower(&query.From)); err != nil {
		return wire.Messages{}, err
	}
	if a := m.actor; a != nil {
		return call[wire.Messages](ctx, m.client, a.to(wire.InboxList), &wire.ListMessagesRequest{
			Reader: wire.Reader{Session: a.id}, MessagesQuery: query,
		})
	}
	return call[wire.Messages](ctx, m.client, route{endpoint: wire.AdminInboxList}, &query)
}

func (a *Actor) about(message wire.MessageRef) wire.MessageRequest {
	return wire.MessageRequest{Acting: a.acting(), Message: message}
}

func messageOf(reply wire.MessageReply, err error) (wire.Message, error) { return reply.Message, err }
