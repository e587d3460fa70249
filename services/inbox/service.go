package inbox

import (
	"context"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/role/clerk"
	"github.com/muster/muster/pkg/wire"
)

// Service is one copy of inbox.
type Service struct{ role.Env }

// Run stands by or serves until ctx ends.
func (s Service) Run(ctx context.Context) error {
	return role.Hold(ctx, s.Env, func(ctx context.Context, term *role.Term) error { return clerk.Serve(ctx, term, open) })
}

func open(c *clerk.Clerk, state *ledger.State) clerk.Book {
	b := load(c, state)

	clerk.Handle(c, wire.InboxSend, func(tx *clerk.Tx, r *wire.SendRequest) (wire.SendReply, error) { return b.send(tx, &r.Draft) },
		func(_ *clerk.Tx, _ *wire.SendRequest, first *ledger.Entry) (wire.SendReply, error) {
			return b.resend(first), nil
		})
	clerk.Handle(c, wire.AdminInboxSend, func(tx *clerk.Tx, r *wire.AdminSendRequest) (wire.SendReply, error) { return b.send(tx, &r.Draft) },
		func(_ *clerk.Tx, _ *wire.AdminSendRequest, first *ledger.Entry) (wire.SendReply, error) {
			return b.resend(first), nil
		})

	clerk.Handle(c, wire.InboxReceive, b.receive, clerk.WhileLive(b.receiveAgain))
	clerk.Handle(c, wire.InboxAccept, b.accept, clerk.WhileLive(recall[*wire.AcceptRequest]))

	clerk.Handle(c, wire.InboxReply, func(tx *clerk.Tx, r *wire.ReplyRequest) (wire.MessageReply, error) {
		return b.reply(tx, r.Message, r.Answer)
	}, recall)
	clerk.Handle(c, wire.AdminInboxReply, func(tx *clerk.Tx, r *wire.AdminReplyRequest) (wire.MessageReply, error) {
		return b.reply(tx, r.Message, r.Answer)
	}, recall)
	clerk.Handle(c, wire.InboxClose, func(tx *clerk.Tx, r *wire.MessageRequest) (wire.MessageReply, error) { return b.close(tx, r.Message) }, recall)
	clerk.Handle(c, wire.AdminInboxClose, func(tx *clerk.Tx, r *wire.MessageOrder) (wire.MessageReply, error) { return b.close(tx, r.Message) }, recall)

	clerk.Handle(c, wire.InboxList, func(tx *clerk.Tx, r *wire.ListMessagesRequest) (wire.Messages, error) {
		return b.list(tx, &r.MessagesQuery)
	}, nil)
	clerk.Handle(c, wire.AdminInboxList, b.list, nil)
	clerk.Handle(c, wire.InboxShow, func(tx *clerk.Tx, r *wire.ShowMessageRequest) (wire.Exchange, error) {
		return b.show(tx, &r.MessageQuery)
	}, nil)
	clerk.Handle(c, wire.AdminInboxShow, b.show, nil)
	return b
}

func recall[Request wire.Request](_ *clerk.Tx, _ Request, first *ledger.Entry) (wire.MessageReply, error) {
	return wire.MessageReply{Message: *ledger.As[wire.Message](first)}, nil
}
