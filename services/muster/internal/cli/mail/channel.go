package mail

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func channelCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "channel",
		Short: "Join, leave, list and read channels",
		Long: `Join, leave, list and read channels.

Inside a session these act as its agent, which joins only itself and reads only where it is a member.
Elsewhere they act as the operator, who joins anyone and reads anywhere.`,
	}
	join := &cobra.Command{Use: "join NAME", Short: "Make an agent a member, who gets the posts from now on"}
	leave := &cobra.Command{Use: "leave NAME", Short: "End an agent's membership, and forget its place"}
	cmd.AddCommand(
		memberCommand(g, join, muster.Channels.Join, (*render.Screen).Joined),
		memberCommand(g, leave, muster.Channels.Leave, (*render.Screen).Left),
		channelLsCommand(g), channelReadCommand(g))
	return cmd
}

// memberChange is [muster.Channels.Join] or [muster.Channels.Leave].
type memberChange func(muster.Channels, context.Context, wire.Channel, wire.Agent) (wire.Member, error)

func memberCommand(
	g *base.Globals, cmd *cobra.Command, change memberChange, show func(*render.Screen, wire.MemberReply),
) *cobra.Command {
	var name wire.Channel
	var agent wire.Agent
	cmd.Args = base.OneArg(&name, wire.ParseChannel)
	base.ParsedFlag(cmd, &agent, "agent", "`name` of the agent (default the surrounding session's)", wire.ParseAgent)
	by := senderFlag(cmd)
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		member, err := withChannels(ctx, in, *by, func(ctx context.Context, c muster.Channels) (wire.Member, error) {
			if agent == "" && c == in.Channels(*by) {
				return wire.Member{}, base.UsageError("this is in no session, so name the agent with --agent")
			}
			return change(c, ctx, name, agent)
		})
		if err != nil {
			return err
		}
		return base.PrintReply(in, wire.MemberReply{Member: member}, show)
	})
}

func channelLsCommand(g *base.Globals) *cobra.Command {
	var query wire.ChannelsQuery
	cmd := &cobra.Command{Use: "ls", Short: "List the channels, with their members", Args: base.ExactArgs(0)}
	base.ParsedFlag(cmd, &query.Agent, "agent",
		"show only those of the agent of this `name`, with what it has yet to read", wire.ParseAgent)
	read := func(ctx context.Context, c muster.Channels) (wire.Channels, error) { return c.List(ctx, query) }
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return base.List[wire.ChannelSummary, wire.Channels]{
			Read: func(ctx context.Context, page wire.Page) ([]wire.ChannelSummary, wire.Page, error) {
				query.Page = page
				list, err := withChannels(ctx, in, "", read)
				return list.Channels, list.NextPage, err
			},
			Reply: func(rows []wire.ChannelSummary) wire.Channels { return wire.Channels{Channels: rows} },
			Show:  func(s *render.Screen, list wire.Channels) { s.ChannelsOf(query.Agent, list) },
		}.Print(ctx, in)
	})
}
