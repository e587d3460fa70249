package work

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func scheduleCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "schedule", Short: "Add work on time, once for each time"}
	cmd.AddCommand(scheduleSetCommand(g), scheduleLsCommand(g),
		scheduleOrder(g, "rm", "Remove a schedule, and none of its items",
			(*muster.Client).RemoveSchedule, (*render.Screen).ScheduleRemoved),
		scheduleOrder(g, "pause", "Stop a schedule from adding items",
			(*muster.Client).PauseSchedule, (*render.Screen).ScheduleChanged),
		scheduleResumeCommand(g),
		scheduleOrder(g, "run", "Add a schedule's item now, behind any unfinished one, and print its id",
			(*muster.Client).RunSchedule, func(screen *render.Screen, reply wire.ScheduleReply) {
				screen.Line("%s", reply.Schedule.Last.Item)
			}))
	return cmd
}

func scheduleOrder(
	g *base.Globals, verb, short string,
	send func(*muster.Client, context.Context, wire.ScheduleOrder) (wire.ScheduleReply, error),
	show func(*render.Screen, wire.ScheduleReply),
) *cobra.Command {
	var request wire.ScheduleOrder
	cmd := &cobra.Command{Use: verb + " NAME", Short: short, Args: base.OneArg(&request.Name, wire.ParseScheduleName)}
	base.OrderFlags(cmd, &request.Order)
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.ScheduleReply, error) {
			return send(in.Client, ctx, request)
		}, show))
}

func scheduleResumeCommand(g *base.Globals) *cobra.Command {
	var request wire.ScheduleOrder
	cmd := &cobra.Command{Use: "resume NAME | --all", Short: "Let a schedule go on from its next time"}
	all := cmd.Flags().Bool("all", false, "resume every schedule that is paused, as after a restore")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *all {
			return base.ExactArgs(0)(cmd, args)
		}
		return base.OneArg(&request.Name, wire.ParseScheduleName)(cmd, args)
	}
	base.OrderFlags(cmd, &request.Order)
	return base.OperatorOnly(base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		if !*all {
			return resumeSchedule(ctx, in, request)
		}
		read := func(page wire.Page) ([]wire.ScheduleStatus, wire.Page, error) { return readSchedules(ctx, in, page) }
		for page, err := range muster.Pages(read) {
			for _, s := range page {
				if s.Paused && err == nil {
					err = resumeSchedule(ctx, in, wire.ScheduleOrder{Order: request.Order, Name: s.Name})
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	}))
}

func resumeSchedule(ctx context.Context, in *base.Invocation, request wire.ScheduleOrder) error {
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	reply, err := in.ResumeSchedule(ctx, request)
	if err != nil {
		return err
	}
	return base.PrintReply(in, reply, (*render.Screen).ScheduleChanged)
}

func readSchedules(ctx context.Context, in *base.Invocation, page wire.Page) ([]wire.ScheduleStatus, wire.Page, error) {
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	reply, err := in.Schedules(ctx, wire.SchedulesRequest{Page: page})
	return reply.Schedules, reply.NextPage, err
}

func scheduleLsCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "ls", Short: "Show each schedule's last outcome and next time", Args: base.ExactArgs(0)}
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return base.List[wire.ScheduleStatus, wire.Schedules]{
			Read: func(ctx context.Context, page wire.Page) ([]wire.ScheduleStatus, wire.Page, error) {
				return readSchedules(ctx, in, page)
			},
			Reply: func(schedules []wire.ScheduleStatus) wire.Schedules { return wire.Schedules{Schedules: schedules} },
			Show:  (*render.Screen).Schedules,
		}.Print(ctx, in)
	})
}
