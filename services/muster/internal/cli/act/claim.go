package act

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func claimCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "claim",
		Short: "List, take and drop an agent's standing claims on resources",
		Long: `List, take and drop an agent's standing claims on resources.

A claim outlives sessions and keeps other agents from claiming or leasing what
it covers. It authorises no write: that takes a lease.`,
	}
	cmd.AddCommand(claimLsCommand(g), claimTakeCommand(g), claimDropCommand(g), claimRevokeCommand(g))
	return cmd
}

func claimLsCommand(g *base.Globals) *cobra.Command {
	var agent wire.Agent
	cmd := &cobra.Command{Use: "ls", Short: "Show the claims", Args: base.ExactArgs(0)}
	base.AgentFilterFlag(cmd, &agent)
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (render.ClaimList, error) {
		roster, err := base.ReadRoster(ctx, in.Client, agent)
		return render.ClaimList{Claims: roster.Claims, Stale: roster.Stale}, err
	}, (*render.Screen).Claims)
}

func claimTakeCommand(g *base.Globals) *cobra.Command {
	var resources []wire.Resource
	cmd := &cobra.Command{
		Use:   "take RESOURCE...",
		Short: "Claim all of the resources, or none, for the surrounding session's agent",
		Args:  base.ResourceArgs(&resources),
	}
	return base.ActorCommand(g, cmd, func(ctx context.Context, actor *muster.Actor) (wire.ClaimsReply, error) {
		claims, err := actor.TakeClaims(ctx, resources...)
		return wire.ClaimsReply{Claims: claims}, err
	}, showClaims("Recorded"))
}

func claimDropCommand(g *base.Globals) *cobra.Command {
	var resources []wire.Resource
	cmd := &cobra.Command{
		Use:   "drop RESOURCE...",
		Short: "Give up the agent's claims on exactly these resources",
		Args:  base.ResourceArgs(&resources),
	}
	return base.ActorCommand(g, cmd, func(ctx context.Context, actor *muster.Actor) (wire.ClaimsReply, error) {
		claims, err := actor.DropClaims(ctx, resources...)
		return wire.ClaimsReply{Claims: claims}, err
	}, showClaims("Dropped"))
}

func claimRevokeCommand(g *base.Globals) *cobra.Command {
	var request wire.RevokeClaimRequest
	cmd := &cobra.Command{
		Use:   "revoke RESOURCE",
		Short: "Drop anyone's claim on exactly this resource",
		Args:  base.OneArg(&request.Resource, wire.ParseResource),
	}
	base.OrderFlags(cmd, &request.Order)
	base.IfMatchFlag(cmd, &request.IfMatch, "claim", "claim ls --json")
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (wire.ClaimsReply, error) {
		claims, err := in.RevokeClaim(ctx, request)
		return wire.ClaimsReply{Claims: claims}, err
	}, showClaims("Revoked"))
}

func showClaims(done string) func(*render.Screen, wire.ClaimsReply) {
	return func(screen *render.Screen, reply wire.ClaimsReply) { screen.ClaimsChanged(done, reply.Claims) }
}
