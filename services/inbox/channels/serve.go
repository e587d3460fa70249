package channels

import (
	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// Serve handles the endpoints of channels. The caller must pass on to what it returns each key to apply or to tend.
func Serve(c *txn.Core) *Channels {
	x := &Channels{core: c, joined: map[wire.Agent]*btree.Map[wire.Channel, *channel]{}}

	txn.Handle(c, wire.ChannelJoin, func(tx *txn.Tx, r *wire.MemberRequest) (wire.MemberReply, error) {
		return x.join(tx, r.Channel, tx.Actor.Agent)
	}, recallMember)
	txn.Handle(c, wire.AdminChannelJoin, func(tx *txn.Tx, r *wire.MemberOrder) (wire.MemberReply, error) {
		return x.join(tx, r.Channel, r.Agent)
	}, recallMember)
	txn.Handle(c, wire.ChannelLeave, func(tx *txn.Tx, r *wire.MemberRequest) (wire.MemberReply, error) {
		return x.leave(tx, r.Channel, tx.Actor.Agent)
	}, recallMember)
	txn.Handle(c, wire.AdminChannelLeave, func(tx *txn.Tx, r *wire.MemberOrder) (wire.MemberReply, error) {
		return x.leave(tx, r.Channel, r.Agent)
	}, recallMember)

	txn.Handle(c, wire.ChannelPost, func(tx *txn.Tx, r *wire.PostRequest) (wire.PostReply, error) {
		return x.post(tx, &r.PostDraft)
	}, recallPost)
	txn.Handle(c, wire.AdminChannelPost, func(tx *txn.Tx, r *wire.AdminPostRequest) (wire.PostReply, error) {
		return x.post(tx, &r.PostDraft)
	}, recallPost)

	txn.Handle(c, wire.ChannelUnread, x.give, nil)
	txn.Handle(c, wire.ChannelMark, x.mark, func(*txn.Tx, *wire.MarkRequest, *ledger.Entry) (wire.EmptyReply, error) {
		return wire.EmptyReply{}, nil
	})

	txn.Handle(c, wire.ChannelRead, func(tx *txn.Tx, r *wire.ReadPostsRequest) (wire.Posts, error) {
		return x.read(tx, &r.PostsQuery)
	}, nil)
	txn.Handle(c, wire.AdminChannelRead, x.read, nil)
	txn.Handle(c, wire.ChannelList, func(tx *txn.Tx, r *wire.ListChannelsRequest) (wire.Channels, error) {
		return x.list(tx, &r.ChannelsQuery)
	}, nil)
	txn.Handle(c, wire.AdminChannelList, x.list, nil)
	return x
}

func recallMember[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.MemberReply, error) {
	return wire.MemberReply{Member: *ledger.As[wire.Member](first)}, nil
}

func recallPost[Request wire.Request](_ *txn.Tx, _ Request, first *ledger.Entry) (wire.PostReply, error) {
	return wire.PostReply{Post: *ledger.As[wire.PostHeader](first)}, nil
}
