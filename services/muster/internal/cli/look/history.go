package look

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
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
		history, err := readHistory(ctx, in, agent, limit)
		if err != nil {
			return err
		}
		return base.PrintReply(in, history, func(screen *render.Screen, history wire.History) {
			screen.History(history, agent)
		})
	})
}

// readHistory joins pages until it has limit sessions. NextPage is left set if there may be more.
func readHistory(ctx context.Context, in *base.Invocation, agent wire.Agent, limit int) (wire.History, error) {
	var all wire.History
	for page, err := range muster.Pages(func(page wire.Page) (wire.History, wire.Page, error) {
		ctx, cancel := in.Bound(ctx, 0)
		defer cancel()
		wanted := min(limit-len(all.Sessions), wire.MaxListLimit)
		reply, err := in.History(ctx, wire.HistoryRequest{Agent: agent, Page: page, Limit: &wanted})
		return reply, reply.NextPage, err
	}) {
		if err != nil {
			return wire.History{}, err
		}
		all.Sessions = append(all.Sessions, page.Sessions...)
		all.Stale, all.NextPage = all.Stale || page.Stale, page.NextPage
		if len(all.Sessions) >= limit {
			break
		}
	}
	return all, nil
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
