package work

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/itemfile"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/muster/internal/units"
)

const workAddHelp = `Add an item, or all the items of a file, and print their ids.

A file has one JSON object on each line, such as {"title":"Lint","after":["build"]},
with these fields: title, body, queue, key, priority, assignee, after, delay_ms,
timeout_ms, max_failures, backoff_ms, cost, gate, review and revision. Flags give
their defaults. If any line is refused, nothing is added. The limit is %d items
and %s.`

func workAddCommand(g *base.Globals) *cobra.Command {
	var request wire.AdminAddRequest
	var path, bodyPath string
	var file *itemfile.File
	cmd := &cobra.Command{
		Use:   "add TITLE | --file FILE",
		Short: "Add an item, or all the items of a file, and print their ids",
		Long:  fmt.Sprintf(workAddHelp, wire.MaxImportItems, units.Size(wire.MaxImportBytes)),
		Example: `  build=$(muster work add "Build 1.4" --key build-1.4)
  muster work add "Deploy 1.4" --after "$build" --gate
  muster work add --file items.jsonl --queue tests`,
	}
	specFlags(cmd, &request.ItemSpec)
	cmd.Flags().StringVar(&bodyPath, "body-file", "", "read the body from this `file`, or with - from standard input")
	cmd.Flags().StringVar(&path, "file", "", "add the items in this `file` of JSON lines, or with - in standard input")
	base.OrderFlags(cmd, &request.Order)
	cmd.MarkFlagsMutuallyExclusive("body", "body-file")
	cmd.MarkFlagsMutuallyExclusive("file", "key")
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case path == "-" && bodyPath == "-":
			return errors.New("only one of --file and --body-file can read standard input")
		case cmd.Flags().Changed("file") && len(args) > 0:
			return errors.New("give either a title or --file, not both")
		case cmd.Flags().Changed("body-file"):
			request.Body, err = itemfile.ReadBody(bodyPath, cmd.InOrStdin())
			if err != nil {
				return err
			}
		}
		if cmd.Flags().Changed("file") {
			file, err = itemfile.Read(path, cmd.InOrStdin(), request.ItemSpec)
			return err
		}
		if err := base.OneArg(&request.Title, base.AsText)(cmd, args); err != nil {
			return err
		}
		return request.Check()
	}
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		finding, cancel := in.Bound(ctx, 0)
		defer cancel()
		actor, err := in.Surrounding(finding)
		switch {
		case err != nil && !errors.Is(err, muster.ErrNoSession):
			return err
		case file != nil:
			return addItems(ctx, in, actor, request.Order, file)
		}
		return addItem(ctx, in, actor, request)
	})
}

func specFlags(cmd *cobra.Command, spec *wire.ItemSpec) {
	flags := cmd.Flags()
	flags.StringVar(&spec.Body, "body", "", "`text` that tells the worker what to do")
	base.ParsedFlag(cmd, &spec.Queue, "queue", "the queue's `name` (default \"default\")", wire.ParseQueue)
	flags.Func("after", "wait until this `item` is done; repeat for several", func(s string) error {
		item, err := parseItemRef(s)
		spec.After = append(spec.After, item)
		return err
	})
	flags.StringVar(&spec.Key, "key", "", "add nothing if an item has this `key`, and print that one's id")
	base.ParsedFlag(cmd, &spec.Priority, "priority", "a higher `number` goes first (default 0)",
		base.WholeNumber(-wire.MaxPriority, wire.MaxPriority))
	base.ParsedFlag(cmd, &spec.Assignee, "assignee", "let only the agent of this `name` take it", wire.ParseAgent)
	base.ParsedFlag(cmd, &spec.Delay, "delay", "`duration` until it is ready", base.MillisWithin(0))
	flags.BoolVar(&spec.Gate, "gate", false, "hold it until an operator approves its start")
	flags.BoolVar(&spec.Review, "review", false, "hold its result until an operator accepts it")
	base.ParsedFlag(cmd, &spec.Revision, "revision", "the `revision` that it starts at, such as a commit", base.AsText)
	base.ParsedFlag(cmd, &spec.Timeout, "attempt-timeout", "longest `duration` of one attempt (default no limit)",
		base.MillisWithin(100*time.Millisecond))
	base.ParsedFlag(cmd, &spec.MaxFailures, "max-failures",
		"`number` of failed attempts that fail the item (default 5)", base.Optional(base.WholeNumber(1, 1_000_000)))
	base.ParsedFlag(cmd, &spec.Backoff, "backoff",
		"`duration` to wait after the first failure, which then doubles (default 1s)",
		base.Optional(base.MillisWithin(0)))
	base.ParsedFlag(cmd, &spec.Cost, "cost", "`units` that an attempt takes from its agent's budget (default 1)",
		base.Optional(base.ParseUnits))
}

// addItem adds as the actor, or with none as the operator.
func addItem(ctx context.Context, in *base.Invocation, actor *muster.Actor, request wire.AdminAddRequest) (err error) {
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	var reply wire.AddReply
	if actor != nil {
		reply, err = actor.AddItem(ctx, request.ItemSpec)
	} else {
		reply, err = in.AddItem(ctx, request)
	}
	if err != nil {
		return err
	}
	if reply.Existing && !in.JSON {
		in.Notice(fmt.Sprintf("added nothing: item %s already has that key, and is %s", reply.Item.ID.Short(),
			render.Standing(reply.Item)))
	}
	return base.PrintReply(in, reply, func(screen *render.Screen, reply wire.AddReply) {
		screen.Line("%s", reply.Item.ID)
	})
}

func addItems(
	ctx context.Context, in *base.Invocation, actor *muster.Actor, order wire.Order, file *itemfile.File,
) (err error) {
	// The largest file gets about a minute more than --timeout.
	ctx, cancel := in.Bound(ctx,
		time.Duration(len(file.Specs))*time.Millisecond+time.Duration(file.Bytes)*time.Microsecond)
	defer cancel()
	progress := func(sent int) {
		switch {
		case len(file.Specs) < 1000 && file.Bytes < wire.MaxBodyBytes: // It is over before anyone could read it.
		case sent < len(file.Specs):
			in.Progress(fmt.Sprintf("sent %d of %d items", sent, len(file.Specs)))
		default:
			in.Progress(fmt.Sprintf("storing %d items", sent))
		}
	}
	var reply wire.ImportReply
	if actor != nil {
		reply, err = actor.Import(ctx, file.Specs, progress)
	} else {
		reply, err = in.Import(ctx, order, file.Specs, progress)
	}
	in.Progress("")
	switch {
	case err != nil:
		return file.Locate(err)
	case len(reply.IDs) == 0:
		in.Notice("added nothing: " + file.Name + " has no items")
	case reply.Existing > 0 && !in.JSON:
		in.Notice(fmt.Sprintf("added %d of %d; the others' keys were already there", len(reply.IDs)-reply.Existing,
			len(reply.IDs)))
	}
	return base.PrintReply(in, reply, func(screen *render.Screen, reply wire.ImportReply) {
		for _, id := range reply.IDs {
			screen.Line("%s", id)
		}
	})
}
