package inbox

import (
	"context"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// Service is one copy of inbox.
type Service struct{ role.Env }

// Run stands by or serves until ctx ends.
func (s Service) Run(ctx context.Context) error { return txn.Serve(ctx, s.Env, Open) }

// Open is a [txn.Open].
func Open(c *txn.Core, state *ledger.State) txn.Rules {
	b := load(c, state)

	txn.Handle(c, wire.InboxSend,
		func(tx *txn.Tx, r *wire.SendRequest) (wire.SendReply, error) { return b.send(tx, &r.Draft) },
		func(_ *txn.Tx, _ *wire.SendRequest, first *ledger.Entry) (wire.SendReply, error) {
			return b.resend(first), nil
		})
	txn.Handle(c, wire.AdminInboxSend,
		func(tx *txn.Tx, r *wire.AdminSendRequest) (wire.SendReply, error) { return b.send(tx, &r.Draft) },
		func(_ *txn.Tx, _ *wire.AdminSendRequest, first *ledger.Entry) (wire.SendReply, error) {
			return b.resend(first), nil
		})

	txn.Handle(c, wire.InboxReceive, b.receive, txn.WhileLive(b.receiveAgain))
	txn.Handle(c, wire.InboxAccept, b.accept, txn.WhileLive(recall[*wire.AcceptRequest]))

	txn.Handle(c, wire.InboxReply, func(tx *txn.Tx, r *wire.ReplyRequest) (wire.MessageReply, error) {
		return b.reply(tx, r.Message, r.Answer)
	}, recall)
	txn.Handle(c, wire.AdminInboxReply, func(tx *txn.Tx, r *wire.AdminReplyRequest) (wire.MessageReply, error) {
		return b.reply(tx, r.Message, r.Answer)
	}, recall)
	txn.Handle(c, wire.InboxClose,
		func(tx *txn.Tx, r *wire.MessageRequest) (wire.MessageReply, error) { return b.close(tx, r.Message) }, recall)
	txn.Handle(c, wire.AdminInboxClose,
		func(tx *txn.Tx, r *wire.MessageOrder) (wire.MessageReply, error) { return b.close(tx, r.Message) }, recall)

	txn.HandleSlow(c, wire.InboxList,
		func(tx *txn.Tx, r *wire.ListMessagesRequest) (func() (wire.Messages, error), error) {
			return b.list(tx, &r.MessagesQuery)
		})
	txn.HandleSlow(c, wire.AdminInboxList, b.list)
	txn.Handle(c, wire.InboxShow, func(tx *txn.Tx, r *wire.ShowMessageRequest) (wire.Exchange, error) {
		return b.show(tx, &r.MessageQuery)
	}, nil)
	txn.Handle(c, wire.AdminInboxShow, b.show, nil)
	return b
}

func recall[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.MessageReply, error) {
	return wire.MessageReply{Message: *ledger.As[wire.Message](first)}, nil
}
