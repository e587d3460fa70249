package muster

import (
	"cmp"
	"context"

	"github.com/muster/muster/pkg/wire"
)

// AddItem adds an item as the operator.
func (c *Client) AddItem(ctx context.Context, request wire.AdminAddRequest) (wire.AddReply, error) {
	if err := lowerSpec(&request.ItemSpec); err != nil {
		return wire.AddReply{}, err
	}
	return order[wire.AddReply](ctx, c, wire.AdminWorkAdd, &request.Order, &request)
}

// AddItem adds an item as this session.
func (a *Actor) AddItem(ctx context.Context, spec wire.ItemSpec) (wire.AddReply, error) {
	if err := lowerSpec(&spec); err != nil {
		return wire.AddReply{}, err
	}
	return call[wire.AddReply](ctx, a.client, a.to(wire.WorkAdd), &wire.AddRequest{Acting: a.acting(), ItemSpec: spec})
}

func (a *Actor) acting() wire.Acting { return wire.Acting{Mutation: newMutation(), Session: a.id} }

func lowerSpec(spec *wire.ItemSpec) error {
	return cmp.Or(lowerQueue(&spec.Queue), lower(&spec.Assignee))
}

func lowerQueue(queue *wire.Queue) (err error) {
	if *queue != "" {
		*queue, err = wire.ParseQueue(string(*queue))
	}
	return err
}

// Item returns all that is known of an item, and why it is where it is.
func (c *Client) Item(ctx context.Context, item wire.ItemRef) (wire.ItemDetail, error) {
	return call[wire.ItemDetail](ctx, c, route{endpoint: wire.QueryItem}, &wire.ItemRequest{Item: item})
}

// Items returns one page of items, oldest first.
func (c *Client) Items(ctx context.Context, request wire.ItemsRequest) (wire.Items, error) {
	if err := cmp.Or(lowerQueue(&request.Queue), lower(&request.Agent)); err != nil {
		return wire.Items{}, err
	}
	return call[wire.Items](ctx, c, route{endpoint: wire.QueryItems}, &request)
}

// CancelItem finishes an item as cancelled, and ends its attempt. So it does with what is unfinished beneath it.
func (c *Client) CancelItem(ctx context.Context, request wire.ItemOrder) (wire.Item, error) {
	return itemOf(order[wire.ItemReply](ctx, c, wire.WorkCancel, &request.Order, &request))
}

// RetryItem starts a failed or cancelled item again, lets one go on after a
// restore, or wakes one that waits for a time, a monitor or an effect.
func (c *Client) RetryItem(ctx context.Context, request wire.ItemOrder) (wire.Item, error) {
	return itemOf(order[wire.ItemReply](ctx, c, wire.WorkRetry, &request.Order, &request))
}

// Approve passes the gate that an item waits at.
func (c *Client) Approve(ctx context.Context, request wire.ApproveRequest) (wire.Item, error) {
	return itemOf(order[wire.ItemReply](ctx, c, wire.WorkApprove, &request.Order, &request))
}

// Reject refuses the gate that an item waits at.
func (c *Client) Reject(ctx context.Context, request wire.RejectRequest) (wire.Item, error) {
	return itemOf(order[wire.ItemReply](ctx, c, wire.WorkReject, &request.Order, &request))
}

func itemOf(reply wire.ItemReply, err error) (wire.Item, error) { return reply.Item, err }

// ResolveEffect says whether an unknown effect happened.
func (c *Client) ResolveEffect(ctx context.Context, request wire.ResolveRequest) (wire.Effect, error) {
	reply, err := order[wire.EffectReply](ctx, c, wire.EffectResolve, &request.Order, &request)
	return reply.Effect, err
}
