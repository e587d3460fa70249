package look

import (
	"cmp"
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func historyCommand(g *base.Globals) *cobra.Command {
	var agent wire.Agent
	var limit int
	cmd := &cobra.Command{
		Use:   "history [AGENT]",
		Short: "Show every agent, live or past, or one agent's sessions and how each ended",
		Long: `Show every agent, live or past, or one agent's sessions and how each ended.

With no agent it lists them by name, each with its number of live sessions and
the ending of its last one. An agent is forgotten once it has been unused for as
long as history is kept. With an agent it lists its sessions, newest first.`,
		Example: "  muster history\n  muster history alice --limit 5",
		Args:    base.OptionalArg(&agent, wire.ParseAgent),
	}
	base.ParsedFlag(cmd, &limit, "limit", "show at most `N` agents, in place of all, or N sessions (default 100)",
		base.WholeNumber(1, math.MaxInt32))
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		if agent != "" {
			return historyList(in, agent, cmp.Or(limit, 100)).Print(ctx, in)
		}
		if err := in.RequireUpgraded(ctx); err != nil {
			return err
		}
		return agentList(in, cmp.Or(limit, math.MaxInt32)).Print(ctx, in)
	})
}

// agentList ends after limit agents. Its reply then has a NextPage, if there are more.
func agentList(in *base.Invocation, limit int) base.List[wire.KnownAgent, wire.KnownAgents] {
	var stale bool
	var beyond wire.Page
	return base.List[wire.KnownAgent, wire.KnownAgents]{
		Read: func(ctx context.Context, page wire.Page) ([]wire.KnownAgent, wire.Page, error) {
			ctx, cancel := in.Bound(ctx, 0)
			defer cancel()
			reply, err := in.Agents(ctx, wire.AgentsRequest{Page: page, Limit: new(min(limit, wire.MaxListLimit))})
			stale = stale || reply.Stale
			limit -= len(reply.Agents)
			if limit <= 0 {
				beyond, reply.NextPage = reply.NextPage, ""
			}
			return reply.Agents, reply.NextPage, err
		},
		Reply: func(agents []wire.KnownAgent) wire.KnownAgents {
			return wire.KnownAgents{Agents: agents, Stale: stale, NextPage: beyond}
		},
		Show: (*render.Screen).KnownAgents,
	}
}

// historyList ends after limit sessions. Its reply then has a NextPage, if there may be more.
func historyList(in *base.Invocation, agent wire.Agent, limit int) base.List[wire.Session, wire.History] {
	var stale bool
	var beyond wire.Page
	return base.List[wire.Session, wire.History]{
		Read: func(ctx context.Context, page wire.Page) ([]wire.Session, wire.Page, error) {
			ctx, cancel := in.Bound(ctx, 0)
			defer cancel()
			wanted := min(limit, wire.MaxListLimit)
			reply, err := in.History(ctx, wire.HistoryRequest{Agent: agent, Page: page, Limit: &wanted})
			stale = stale || reply.Stale
			limit -= len(reply.Sessions)
			if limit <= 0 {
				beyond, reply.NextPage = reply.NextPage, ""
			}
			return reply.Sessions, reply.NextPage, err
		},
		Reply: func(sessions []wire.Session) wire.History {
			return wire.History{Sessions: sessions, Stale: stale, NextPage: beyond}
		},
		Show: func(screen *render.Screen, history wire.History) { screen.History(history, agent) },
	}
}

func alarmsCommand(g *base.Globals) *cobra.Command {
	limit := 100
	cmd := &cobra.Command{
		Use:   "alarms",
		Short: "Show the latest alarms, newest first",
		Args:  base.ExactArgs(0),
	}
	base.ParsedFlag(cmd, &limit, "limit", "show at most `N` alarms (default 100)",
		base.WholeNumber(1, wire.MaxListLimit))
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (wire.Alarms, error) {
		return in.Alarms(ctx, wire.AlarmsRequest{Limit: &limit})
	}, (*render.Screen).Alarms)
}
