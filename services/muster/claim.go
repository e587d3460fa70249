package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/render"
)

func claimCommand(g *globals) *cobra.Command {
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

func claimLsCommand(g *globals) *cobra.Command {
	var agent wire.Agent
	cmd := &cobra.Command{Use: "ls", Short: "Show the claims", Args: exactArgs(0)}
	agentFilterFlag(cmd, &agent)
	return replyCommand(g, cmd, func(ctx context.Context, in *invocation) (render.ClaimList, error) {
		roster, err := readRoster(ctx, in.Client, agent)
		return render.ClaimList{Claims: roster.Claims, Stale: roster.Stale}, err
	}, (*render.Screen).Claims)
}

func claimTakeCommand(g *globals) *cobra.Command {
	var resources []wire.Resource
	cmd := &cobra.Command{
		Use:   "take RESOURCE...",
		Short: "Claim all of the resources, or none, for the surrounding session's agent",
		Args:  resourceArgs(&resources),
	}
	return actorCommand(g, cmd, func(ctx context.Context, actor *muster.Actor) (wire.ClaimsReply, error) {
		claims, err := actor.TakeClaims(ctx, resources...)
		return wire.ClaimsReply{Claims: claims}, err
	}, showClaims("Recorded"))
}

func claimDropCommand(g *globals) *cobra.Command {
	var resources []wire.Resource
	cmd := &cobra.Command{
		Use:   "drop RESOURCE...",
		Short: "Give up the agent's claims on exactly these resources",
		Args:  resourceArgs(&resources),
	}
	return actorCommand(g, cmd, func(ctx context.Context, actor *muster.Actor) (wire.ClaimsReply, error) {
		claims, err := actor.DropClaims(ctx, resources...)
		return wire.ClaimsReply{Claims: claims}, err
	}, showClaims("Dropped"))
}

func claimRevokeCommand(g *globals) *cobra.Command {
	var request wire.RevokeClaimRequest
	cmd := &cobra.Command{
		Use:   "revoke RESOURCE",
		Short: "Drop anyone's claim on exactly this resource",
		Args:  oneArg(&request.Resource, wire.ParseResource),
	}
	orderFlags(cmd, &request.Order)
	ifMatchFlag(cmd, &request.IfMatch, "claim", "claim ls --json")
	return replyCommand(g, cmd, func(ctx context.Context, in *invocation) (wire.ClaimsReply, error) {
		claims, err := in.RevokeClaim(ctx, request)
		return wire.ClaimsReply{Claims: claims}, err
	}, showClaims("Revoked"))
}

func showClaims(done string) func(*render.Screen, wire.ClaimsReply) {
	return func(screen *render.Screen, reply wire.ClaimsReply) { screen.ClaimsChanged(done, reply.Claims) }
}
