package muster

import (
	"cmp"
	"context"

	"github.com/muster/muster/pkg/wire"
)

// SetBudget gives an agent a budget, changes it, or removes it.
func (c *Client) SetBudget(ctx context.Context, request wire.BudgetRequest) (wire.BudgetReply, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.BudgetReply{}, err
	}
	return order[wire.BudgetReply](ctx, c, wire.BudgetSet, &request.Order, &request)
}

// Budgets returns one page of budgets.
func (c *Client) Budgets(ctx context.Context, request wire.BudgetsRequest) (wire.Budgets, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.Budgets{}, err
	}
	return call[wire.Budgets](ctx, c, route{endpoint: wire.QueryBudgets}, &request)
}

// ShouldRun says whether an agent should start new work, why, and when to ask again.
func (c *Client) ShouldRun(ctx context.Context, request wire.ShouldRunRequest) (wire.Verdict, error) {
	if err := cmp.Or(lower(&request.Agent), lowerQueue(&request.Queue)); err != nil {
		return wire.Verdict{}, err
	}
	return call[wire.Verdict](ctx, c, route{endpoint: wire.QueryShouldRun}, &request)
}

// Spend counts units against the agent, once for each key within a day.
// If that reaches a hard budget, it returns [ErrCapped] with the reply.
func (a *Actor) Spend(ctx context.Context, key string, units int64) (wire.SpendReply, error) {
	reply, err := call[wire.SpendReply](ctx, a.client, a.to(wire.BudgetSpend),
		&wire.SpendRequest{Acting: a.acting(), Key: key, Units: units})
	if reply.Capped {
		err = ErrCapped
	}
	return reply, err
}

// Spend counts units against this attempt and its agent, once for each key among all attempts at the item.
// If that reaches a cap or a hard budget, the attempt is over, and it returns [ErrCapped] with the reply.
func (a *Attempt) Spend(ctx context.Context, key string, units int64) (wire.SpendReply, error) {
	request := wire.SpendRequest{Acting: a.actor.acting(), Key: key, Units: units, Item: a.item, Fence: a.fence}
	if ctx == a.ctx { // Reaching a cap ends that context, perhaps before the answer is here.
		ctx = context.WithoutCancel(ctx)
	}
	reply, err := write[wire.SpendReply](ctx, a, wire.BudgetSpend, &request)
	if reply.Capped {
		err = ErrCapped
		a.finish(err)
	}
	return reply, err
}
