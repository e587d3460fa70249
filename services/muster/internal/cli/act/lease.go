package act

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func leaseCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "lease", Short: "List, take and free a session's holds on resources"}
	cmd.AddCommand(leaseLsCommand(g), leaseWhoCommand(g), leaseAcquireCommand(g), leaseReleaseCommand(g),
		leaseRevokeCommand(g))
	return cmd
}

func leaseLsCommand(g *base.Globals) *cobra.Command {
	var agent wire.Agent
	cmd := &cobra.Command{Use: "ls", Short: "Show the leases", Args: base.ExactArgs(0)}
	base.AgentFilterFlag(cmd, &agent)
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (render.LeaseList, error) {
		roster, err := base.ReadRoster(ctx, in.Client, agent)
		return render.LeaseList{Leases: roster.Leases, Stale: roster.Stale}, err
	}, (*render.Screen).Leases)
}

func leaseWhoCommand(g *base.Globals) *cobra.Command {
	var resource wire.Resource
	cmd := &cobra.Command{
		Use:   "who RESOURCE",
		Short: "Show the leases and claims that overlap a resource",
		Args:  base.OneArg(&resource, wire.ParseResource),
	}
	return base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.Holders, error) { return in.Holders(ctx, resource) },
		func(screen *render.Screen, holders wire.Holders) { screen.Holders(holders, resource) })
}

func leaseAcquireCommand(g *base.Globals) *cobra.Command {
	var resources []wire.Resource
	var wait time.Duration
	var sharing wire.Sharing
	cmd := &cobra.Command{
		Use:   "acquire RESOURCE...",
		Short: "Take a lease for the surrounding session, and print its fence",
		Long: `Take a lease on all of the resources or on none, and print its fence.

The surrounding session holds it until it is released or the session ends.
Nothing stops your command if it is lost, so pass the fence to whatever you
change. To be stopped instead, use: muster run --lease RESOURCE

With --slots, standard error says which slot it is, and --json has it as "slot".`,
		Example: `  fence=$(muster lease acquire --wait 1m deploy/prod) || exit
  muster record put --fence "$fence" deploy/prod '{"version":"1.4"}'
  muster lease release "$fence"`,
		Args: cobra.MatchAll(base.ResourceArgs(&resources), func(*cobra.Command, []string) error {
			return sharing.CheckFor(len(resources))
		}),
	}
	base.SharingFlags(cmd, &sharing)
	base.ParsedFlag(cmd, &wait, "wait", "wait in line for this `duration`, or \"forever\" (default not at all)",
		base.ParseWait)
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		finding, cancel := in.Bound(ctx, 0)
		defer cancel()
		actor, err := in.Surrounding(finding)
		if err != nil {
			return err
		}
		waiting, cancel := in.Bound(ctx, wait)
		defer cancel()
		lease, err := actor.AcquireUnwatchedAs(waiting, wait, sharing, resources...)
		if err != nil {
			return err
		}
		if lease.Slot != nil && !in.JSON {
			in.Notice(fmt.Sprintf("holding slot %d of %d", *lease.Slot, lease.Slots))
		}
		return base.PrintReply(in, wire.LeaseReply{Lease: lease}, func(screen *render.Screen, reply wire.LeaseReply) {
			screen.Line("%d", reply.Lease.Fence)
		})
	})
}

func leaseReleaseCommand(g *base.Globals) *cobra.Command {
	var fence wire.Fence
	cmd := &cobra.Command{
		Use:   "release FENCE",
		Short: "Free a lease of the surrounding session",
		Args:  base.OneArg(&fence, base.ParseFenceArg),
	}
	return base.ActorCommand(g, cmd, func(ctx context.Context, actor *muster.Actor) (wire.LeaseReply, error) {
		lease, err := actor.ReleaseFence(ctx, fence)
		return wire.LeaseReply{Lease: lease}, err
	}, func(screen *render.Screen, reply wire.LeaseReply) { screen.LeasesChanged("Released", reply.Lease) })
}

func leaseRevokeCommand(g *base.Globals) *cobra.Command {
	var request wire.RevokeLeaseRequest
	cmd := &cobra.Command{
		Use:   "revoke FENCE",
		Short: "Free anyone's lease",
		Long: `Free anyone's lease.

It is named by its fence, so that a retry cannot evict the next holder. The lease
is free at once, but its holder only learns of that at its next beat.`,
		Args: base.OneArg(&request.Fence, base.ParseFenceArg),
	}
	base.OrderFlags(cmd, &request.Order)
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (wire.LeasesReply, error) {
		leases, err := in.RevokeLease(ctx, request)
		return wire.LeasesReply{Leases: leases}, err
	}, func(screen *render.Screen, reply wire.LeasesReply) { screen.LeasesChanged("Revoked", reply.Leases...) })
}
