package muster

import (
	"cmp"
	"context"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// These orders need only the agent's own credential. Each takes the request of the Client's method of that name.

// CancelItem is [Client.CancelItem] as this session. Like its other orders about items, it fails with [ErrDenied]
// unless the agent added the item, or that is beneath the one that the session is working on, and if it would
// step round what somebody else has set.
func (a *Actor) CancelItem(ctx context.Context, request wire.ItemOrder) (wire.Item, error) {
	return a.orderItem(ctx, wire.AgentWorkCancel, request)
}

// RetryItem is [Client.RetryItem] as this session.
func (a *Actor) RetryItem(ctx context.Context, request wire.ItemOrder) (wire.Item, error) {
	return a.orderItem(ctx, wire.AgentWorkRetry, request)
}

// SkipItem is [Client.SkipItem] as this session.
func (a *Actor) SkipItem(ctx context.Context, request wire.ItemOrder) (wire.Item, error) {
	return a.orderItem(ctx, wire.AgentWorkSkip, request)
}

func (a *Actor) orderItem(ctx context.Context, endpoint wire.Endpoint, request wire.ItemOrder) (wire.Item, error) {
	own := wire.AgentItemOrder{InSession: a.inSession(), ItemOrder: request}
	return itemOf(orderAs[wire.ItemReply](ctx, a, endpoint, &own.Order, &own))
}

// EditItem is [Client.EditItem] as this session.
func (a *Actor) EditItem(ctx context.Context, request wire.EditRequest) (wire.Item, error) {
	if err := lowerChange(&request.ItemChange); err != nil {
		return wire.Item{}, err
	}
	own := wire.AgentEditRequest{InSession: a.inSession(), EditRequest: request}
	return itemOf(orderAs[wire.ItemReply](ctx, a, wire.AgentWorkEdit, &own.Order, &own))
}

// Pause is [Client.Pause] as this session, which may pause no queue.
func (a *Actor) Pause(ctx context.Context, request wire.PauseRequest) (wire.PauseReply, error) {
	return a.pause(ctx, wire.AgentWorkPause, request)
}

// Resume is [Client.Resume] as this session, which may resume no queue.
func (a *Actor) Resume(ctx context.Context, request wire.PauseRequest) (wire.PauseReply, error) {
	return a.pause(ctx, wire.AgentWorkResume, request)
}

func (a *Actor) pause(ctx context.Context, endpoint wire.Endpoint, request wire.PauseRequest) (wire.PauseReply, error) {
	if err := lowerQueue(&request.Queue); err != nil {
		return wire.PauseReply{}, err
	}
	own := wire.AgentPauseRequest{InSession: a.inSession(), PauseRequest: request}
	return orderAs[wire.PauseReply](ctx, a, endpoint, &own.Order, &own)
}

// Kill is [Client.Kill] as this session. It fails with [ErrDenied] unless the other descends from this one.
func (a *Actor) Kill(ctx context.Context, request wire.KillRequest) (wire.SessionsReply, error) {
	own := wire.AgentKillRequest{DescendantOrder: a.overDescendant(request.Session, request.Order), Tree: request.Tree}
	return orderAs[wire.SessionsReply](ctx, a, wire.AgentSessionKill, &own.Order, &own)
}

// Retire is [Client.Retire] as this session, for one of its descendants. It may not retire a whole agent.
func (a *Actor) Retire(ctx context.Context, request wire.RetireRequest) (wire.SessionsReply, error) {
	if request.Agent != "" {
		return wire.SessionsReply{}, fmt.Errorf("%w: only an operator retires a whole agent", ErrDenied)
	}
	own := a.overDescendant(request.Session, request.Order)
	return orderAs[wire.SessionsReply](ctx, a, wire.AgentSessionRetire, &own.Order, &own)
}

func (a *Actor) inSession() wire.InSession { return wire.InSession{Session: a.id} }

func (a *Actor) overDescendant(target wire.SessionID, order wire.Order) wire.DescendantOrder {
	return wire.DescendantOrder{InSession: a.inSession(), Order: order, Target: target}
}

// orderAs is [order] for an agent.
func orderAs[Reply any](
	ctx context.Context, a *Actor, endpoint wire.Endpoint, part *wire.Order, request wire.Request,
) (Reply, error) {
	part.Mutation = cmp.Or(part.Mutation, newMutation())
	return call[Reply](ctx, a.client, a.to(endpoint), request)
}
