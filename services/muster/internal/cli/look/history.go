package look

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func historyCommand(g *base.Globals) *cobra.Command {
	var agent wire.Agent
	limit := 100
	cmd := &cobra.Command{
		Use:   "history AGENT",
		Short: "Show an agent's sessions and how each ended, newest first",
		Args:  base.OneArg(&agent, wire.ParseAgent),
	}
	base.ParsedFlag(cmd, &limit, "limit", "show at most `N` sessions (default 100)", base.WholeNumber(1, math.MaxInt32))
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return historyList(in, agent, limit).Print(ctx, in)
	})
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
