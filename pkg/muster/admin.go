package muster

import (
	"cmp"
	"context"

	"github.com/muster/muster/pkg/wire"
)

// Freeze kills an agent's sessions and refuses new ones.
func (c *Client) Freeze(ctx context.Context, request wire.FreezeRequest) (wire.SessionsReply, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.SessionsReply{}, err
	}
	return order[wire.SessionsReply](ctx, c, wire.AgentFreeze, &request.Order, &request)
}

// Unfreeze lets an agent open sessions again. It revives none.
func (c *Client) Unfreeze(ctx context.Context, request wire.FreezeRequest) error {
	if err := lower(&request.Agent); err != nil {
		return err
	}
	_, err := order[wire.SessionsReply](ctx, c, wire.AgentUnfreeze, &request.Order, &request)
	return err
}

// Kill ends a session.
func (c *Client) Kill(ctx context.Context, request wire.KillRequest) (wire.SessionsReply, error) {
	return order[wire.SessionsReply](ctx, c, wire.SessionKill, &request.Order, &request)
}

// RevokeLease frees the lease with a fence.
func (c *Client) RevokeLease(ctx context.Context, request wire.RevokeLeaseRequest) ([]wire.Lease, error) {
	reply, err := order[wire.LeasesReply](ctx, c, wire.LeaseRevoke, &request.Order, &request)
	return reply.Leases, err
}

// RevokeClaim drops the claim on exactly one path.
func (c *Client) RevokeClaim(ctx context.Context, request wire.RevokeClaimRequest) ([]wire.Claim, error) {
	reply, err := order[wire.ClaimsReply](ctx, c, wire.ClaimRevoke, &request.Order, &request)
	return reply.Claims, err
}

// ChangeSettings changes the fleet's settings. Live sessions keep their grace and lifetime.
func (c *Client) ChangeSettings(ctx context.Context, request wire.SettingsRequest) (wire.Settings, error) {
	reply, err := order[wire.SettingsReply](ctx, c, wire.SettingsSet, &request.Order, &request)
	return reply.Settings, err
}

// order sends an operator's request, under a new id unless it has one.
func order[Reply any](
	ctx context.Context, c *Client, endpoint wire.Endpoint, part *wire.Order, request wire.Request,
) (Reply, error) {
	part.Mutation = cmp.Or(part.Mutation, newMutation())
	return call[Reply](ctx, c, route{endpoint: endpoint}, request)
}
