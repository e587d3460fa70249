package work

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/render"
)

// printQuietly prints only JSON, since scripts call these commands between their own lines.
func printQuietly[Reply any](in *base.Invocation, reply Reply) error {
	return base.PrintReply(in, reply, func(*render.Screen, Reply) {})
}

// stopUnlessRunning fails a command that has ended the attempt, so that a script goes no further.
func stopUnlessRunning(in *base.Invocation, item wire.Item) error {
	if err := printQuietly(in, wire.ItemReply{Item: item}); err != nil || item.State == wire.ItemRunning {
		return err
	}
	return exit.Error{Code: exit.Stopped}
}

// textArg lets the one argument stand for a flag.
func textArg(flag string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && !cmd.Flags().Changed(flag) {
			return cmd.Flags().Set(flag, args[0])
		}
		return base.ExactArgs(min(len(args)/2, 1))(cmd, args)
	}
}

func workNoteCommand(g *base.Globals) *cobra.Command {
	var note wire.Note
	cmd := &cobra.Command{
		Use:   "note [PROGRESS]",
		Short: "Record progress, evidence and the next step, for whoever comes next",
		Long: `Record progress, evidence and the next step, for whoever comes next.

What is not given stays as it is, and evidence is added to what there is.`,
		Example: `  muster work note "fixed the parser" --revision "$(git rev-parse HEAD)" --evidence "tests pass" ` +
			`--next "wait for CI"`,
		Args: cobra.MatchAll(textArg("progress"), func(*cobra.Command, []string) error { return note.Check() }),
	}
	base.ParsedFlag(cmd, &note.Progress, "progress", "`text` that says what is done so far",
		base.Optional(base.AsText[string]))
	cmd.Flags().StringArrayVar(&note.Evidence, "evidence", nil,
		"`text` that says what was found to be so; repeat for several")
	base.ParsedFlag(cmd, &note.Revision, "revision",
		"the `revision` that this applies to; a new one voids approvals", base.AsText)
	base.ParsedFlag(cmd, &note.Next, "next", "`text` that says what to do next", base.Optional(base.AsText[string]))
	cmd.MarkFlagsOneRequired("progress", "evidence", "revision", "next")
	return base.AttemptCommand(g, cmd, func(ctx context.Context, attempt *muster.Attempt) (wire.NoteReply, error) {
		handoff, err := attempt.Note(ctx, note)
		return wire.NoteReply{Handoff: handoff}, err
	}, printQuietly)
}

const workWaitHelp = `End the attempt, and have the item wait with no worker. It then gets a new attempt.

Exit code 76 means that the attempt has stopped, so exit now; with set -e, a script
does. Exit code 0 means go on: that very question stands approved at this revision,
or no effect is unknown. --for, --monitor and --children always stop.

With --children the item wakes when all its children are done, and once for each
failure that leaves it stuck. The next attempt has their results among its inputs.`

func workWaitCommand(g *base.Globals) *cobra.Command {
	var wait wire.Wait
	var monitor wire.MonitorSpec
	cmd := &cobra.Command{
		Use:   "wait --for DURATION | --gate QUESTION | --monitor TARGET | --effect | --children",
		Short: "End the attempt, and have the item wait with no worker",
		Long:  workWaitHelp,
		Example: `  muster work wait --gate "Deploy it?" || exit
  muster work wait --monitor ci/build-512 --seen pending --every 30s || exit`,
		Args: cobra.MatchAll(base.ExactArgs(0), func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("monitor") {
				wait.Monitor = &monitor
			} else if monitor != (wire.MonitorSpec{}) {
				return errors.New("--seen, --every, --max-every and --deadline go with --monitor")
			}
			if wait == (wire.Wait{Revision: wait.Revision}) {
				return errors.New(
					"say what to wait for: --for DURATION, --gate QUESTION, --monitor TARGET, --effect or --children")
			}
			if monitor.Interval != nil && monitor.MaxInterval != nil && *monitor.MaxInterval < *monitor.Interval {
				return errors.New("--max-every must be at least --every")
			}
			return cmp.Or(cmd.ValidateFlagGroups(), wait.Check())
		}),
	}
	pace := base.Optional(base.MillisWithin(50 * time.Millisecond))
	base.ParsedFlag(cmd, &wait.Delay, "for", "wait for this `duration`", base.MillisWithin(time.Millisecond))
	cmd.Flags().StringVar(&wait.Gate, "gate", "", "wait for an operator's answer to this `question`")
	cmd.Flags().StringVar(&monitor.Target, "monitor", "", "wait until an observer sees this `target` change")
	cmd.Flags().BoolVar(&wait.Effect, "effect", false, "wait for an operator to resolve the unknown effects")
	cmd.Flags().BoolVar(&wait.Children, "children", false, "wait until the item's children are done, or it is stuck")
	base.ParsedFlag(cmd, &wait.Revision, "revision",
		"the `revision` that this is about (default: the item's)", base.AsText)
	base.ParsedFlag(cmd, &monitor.Seen, "seen", "`text` that the target shows now (default: the first observation)",
		base.Optional(base.AsText[string]))
	base.ParsedFlag(cmd, &monitor.Interval, "every",
		"`duration` between observations, which doubles while nothing changes (default 10s)", pace)
	base.ParsedFlag(cmd, &monitor.MaxInterval, "max-every",
		"longest `duration` between observations (default 10m)", pace)
	base.ParsedFlag(cmd, &monitor.Deadline, "deadline",
		"`duration` after which the item wakes anyway (default 1d)", pace)
	cmd.MarkFlagsMutuallyExclusive("for", "gate", "monitor", "effect", "children")
	return base.AttemptCommand(g, cmd, func(ctx context.Context, attempt *muster.Attempt) (wire.Item, error) {
		return attempt.Wait(ctx, wait)
	}, stopUnlessRunning)
}

func workDoneCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "done [RESULT]",
		Short: "Complete the item now, with a result; exit 0 does so without one",
		Long: `Complete the item now, with a result. A command that exits 0 does so without one.

If a child is unfinished, or has failed since this attempt began, the item waits for
its children instead. The result is then not kept, and like wait this exits 76.`,
		Args: textArg("result"),
	}
	result := cmd.Flags().String("result", "", "`text` that says what came of it")
	return base.AttemptCommand(g, cmd, func(ctx context.Context, attempt *muster.Attempt) (wire.ItemReply, error) {
		item, err := attempt.Complete(ctx, *result)
		return wire.ItemReply{Item: item}, err
	}, func(in *base.Invocation, reply wire.ItemReply) error {
		if err := printQuietly(in, reply); err != nil || !reply.Item.AwaitsChildren {
			return err
		}
		return exit.Error{
			Code: exit.Stopped, Err: errors.New("the item waits for its children, so this result was not kept"),
		}
	})
}

func workFailCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fail [NOTE]",
		Short: "Fail the attempt now, and say why",
		Long: `Fail the attempt now, and say why.

Like wait, it exits 76 because the attempt has stopped.`,
		Example: `  git cat-file -e "$commit" || muster work fail --final "no such commit" || exit`,
		Args:    textArg("note"),
	}
	note := cmd.Flags().String("note", "", "`text` that says why")
	final := cmd.Flags().Bool("final", false, "fail the item too, since trying again cannot help")
	return base.AttemptCommand(g, cmd, func(ctx context.Context, attempt *muster.Attempt) (wire.Item, error) {
		if *final {
			return attempt.GiveUp(ctx, *note)
		}
		return attempt.Fail(ctx, *note)
	}, stopUnlessRunning)
}
