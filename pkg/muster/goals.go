package muster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// AwaitItem returns an item once it is finished or stuck. It waits through outages. If ctx ends first, it returns
// [ErrUnavailable], with the item as it was last seen if it has been.
//
// An attempt that awaits its own descendant keeps a worker idle, and perhaps the only one. It should wait for its
// children with [Attempt.Wait].
func (c *Client) AwaitItem(ctx context.Context, item wire.ItemRef) (wire.Item, error) {
	return c.await(ctx, item, "")
}

// AwaitItem is [Client.AwaitItem], and lets [Client.Why] see that this session waits for the item.
func (a *Actor) AwaitItem(ctx context.Context, item wire.ItemRef) (wire.Item, error) {
	return a.client.await(ctx, item, a.id)
}

func (c *Client) await(ctx context.Context, item wire.ItemRef, session wire.SessionID) (last wire.Item, _ error) {
	for wait := time.Duration(0); ; wait = waitRound {
		reply, err := call[wire.ItemReply](ctx, c, route{endpoint: wire.QueryAwait, wait: wait},
			&wire.AwaitRequest{ItemRequest: wire.ItemRequest{Item: item}, Wait: wire.ToMillis(wait), Session: session})
		switch {
		case err == nil && (reply.Item.State.Finished() || reply.Item.Stuck):
			return reply.Item, nil
		case err == nil:
			last, item = reply.Item, wire.ItemRef(reply.Item.ID)
		case ctx.Err() != nil || !errors.Is(err, ErrUnavailable):
			return last, err
		}
	}
}

// Tree returns one page of an item and all beneath it, or of every item, with their time and spend.
func (c *Client) Tree(ctx context.Context, request wire.TreeRequest) (wire.Tree, error) {
	return call[wire.Tree](ctx, c, route{endpoint: wire.QueryTree}, &request)
}

// Why follows the wait of an item, an agent or a resource to its cause, and says what would free it.
func (c *Client) Why(ctx context.Context, request wire.WhyRequest) (wire.Why, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.Why{}, err
	}
	return call[wire.Why](ctx, c, route{endpoint: wire.QueryWhy}, &request)
}

// EditItem changes an item that is not done.
func (c *Client) EditItem(ctx context.Context, request wire.EditRequest) (wire.Item, error) {
	if err := lowerChange(&request.ItemChange); err != nil {
		return wire.Item{}, err
	}
	return itemOf(order[wire.ItemReply](ctx, c, wire.WorkEdit, &request.Order, &request))
}

func lowerChange(change *wire.ItemChange) error {
	return cmp.Or(lowerQueue(&change.Queue), lower(&change.Assignee))
}

// SkipItem finishes an item as done without its being run, so that its dependants go on.
func (c *Client) SkipItem(ctx context.Context, request wire.ItemOrder) (wire.Item, error) {
	return itemOf(order[wire.ItemReply](ctx, c, wire.WorkSkip, &request.Order, &request))
}

// RemoveItem forgets a finished item that has no parent, with all beneath it, their output and their keys. It fails
// with [ErrConflict] while other work needs any of them.
func (c *Client) RemoveItem(ctx context.Context, request wire.ItemOrder) (wire.Removal, error) {
	reply, err := order[wire.RemovalReply](ctx, c, wire.WorkRemove, &request.Order, &request)
	return reply.Removal, err
}

// Pause starts no new attempt at an item or beneath it, or in a queue. Those that run go on.
func (c *Client) Pause(ctx context.Context, request wire.PauseRequest) (wire.PauseReply, error) {
	return c.pause(ctx, wire.WorkPause, request)
}

// Resume lifts a pause.
func (c *Client) Resume(ctx context.Context, request wire.PauseRequest) (wire.PauseReply, error) {
	return c.pause(ctx, wire.WorkResume, request)
}

func (c *Client) pause(
	ctx context.Context, endpoint wire.Endpoint, request wire.PauseRequest,
) (wire.PauseReply, error) {
	if err := lowerQueue(&request.Queue); err != nil {
		return wire.PauseReply{}, err
	}
	return order[wire.PauseReply](ctx, c, endpoint, &request.Order, &request)
}

// Queues returns one page of queues.
func (c *Client) Queues(ctx context.Context, request wire.QueuesRequest) (wire.Queues, error) {
	return call[wire.Queues](ctx, c, route{endpoint: wire.QueryQueues}, &request)
}

// SetQueue caps how many of a queue's items run at once.
func (c *Client) SetQueue(ctx context.Context, request wire.QueueRequest) (wire.QueuePolicy, error) {
	if err := lowerQueue(&request.Queue); err != nil {
		return wire.QueuePolicy{}, err
	}
	reply, err := order[wire.QueueReply](ctx, c, wire.QueueSet, &request.Order, &request)
	return reply.Queue, err
}

// Signal pushes an observation to every monitor of its target, as the operator.
func (c *Client) Signal(ctx context.Context, request wire.AdminSignalRequest) (wire.SignalReply, error) {
	return order[wire.SignalReply](ctx, c, wire.AdminSignalSend, &request.Order, &request)
}

// Signal is [Client.Signal] as this session.
func (a *Actor) Signal(ctx context.Context, signal wire.SignalSpec) (wire.SignalReply, error) {
	return call[wire.SignalReply](ctx, a.client, a.to(wire.SignalSend),
		&wire.SignalRequest{Acting: a.acting(), SignalSpec: signal})
}
