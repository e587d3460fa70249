package look

import (
	"context"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
)

func logCommand(g *base.Globals) *cobra.Command {
	reader := &factReader{last: -1}
	var item wire.ItemRef
	var all bool
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Print the fleet's facts, oldest first",
		Long: `Print the fleet's facts, oldest first. A fact must match every flag that is given.

The text leaves out the mesh's bookkeeping, such as roles, checkpoints and
readers' marks, unless --all or --type asks for it. JSON leaves out nothing.

--item takes an id, a key or the end of an id. It shows the facts of that item
and of its body, handoff, effects, monitor, spending, leases and alarms. Those
of its descendants are left out; muster work tree names them. An item that has
been removed or has aged out is found only by its whole id.`,
		Example: `  muster log --since 15m
  muster log --item fix-login --follow
  muster log --agent alice --last 20
  muster log --type lease,alarm.raised --last 0 --follow --json`,
		Args: base.ExactArgs(0),
	}
	base.AgentFilterFlag(cmd, &reader.agent)
	base.ParsedFlag(cmd, &item, "item", "show only the facts about this `item`", base.ParseItemRef)
	base.ParsedFlag(cmd, &reader.since, "since",
		"show only the facts since this `time`, such as 15m (ago), 2030-01-02 or '2030-01-02 15:04'",
		func(s string) (time.Time, error) { return parseSince(s, time.Now()) })
	cmd.Flags().StringSliceVar(&reader.types, "type", nil,
		"show only these `types`, such as session.ended, or session for all of its kind")
	cmd.Flags().BoolVar(&all, "all", false, "show the mesh's bookkeeping too")
	cmd.Flags().BoolVarP(&reader.follow, "follow", "f", false, "go on printing facts as they happen, until Ctrl-C")
	base.ParsedFlag(cmd, &reader.last, "last", "start with the last `N` facts that match (default all that are kept)",
		base.WholeNumber(0, math.MaxInt32))
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		reader.in, reader.bookkeeping = in, all || in.JSON || len(reader.types) > 0
		for _, mistake := range reader.mistakenTypes() {
			in.Notice(mistake.Error())
		}
		run := func(ctx context.Context) error { return reader.run(ctx, item) }
		if reader.follow {
			return base.UntilInterrupted(ctx, run)
		}
		return run(ctx)
	})
}
