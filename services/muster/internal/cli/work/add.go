package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/itemfile"
	"github.com/muster/muster/services/muster/internal/render"
)

const workAddHelp = `Add an item, or all the items of a file, and print their ids.

A file has one JSON object on each line, such as {"title":"Lint","after":["build"]}.
It may also be a JSON array, indented JSON, or CSV with a header. The fields are:
title, body, queue, key, priority, assignee, parent, goal, after, after_any, leases,
delay_ms, timeout_ms, stall_ms, max_failures, backoff_ms, cost, max_spend, gate,
review and revision. Flags give their defaults. If any line is refused, nothing is
added. The limit is %d items and %s. Each of leases is a resource, or an object
such as {"resource":"gpu","slots":4} or {"resource":"src","shared":true}.

No worker takes a --goal: it is done once it has children and all are done. With
--file, it is the parent of each item that names none, and only its id is printed.
Then --key, --gate, --review, --after, --after-any, --parent and --max-spend are the
goal's. If an item has that key, nothing is added.`

func workAddCommand(g *base.Globals) *cobra.Command {
	var a addition
	cmd := &cobra.Command{
		Use:   "add TITLE | --file FILE | --goal TITLE [--file FILE]",
		Short: "Add an item, or all the items of a file, and print their ids",
		Long:  fmt.Sprintf(workAddHelp, wire.MaxImportItems, units.Size(wire.MaxImportBytes)),
		Example: `  build=$(muster work add "Build 1.4" --key build-1.4)
  muster work add "Deploy 1.4" --after "$build" --gate
  muster work add --file items.jsonl --queue tests
  muster work add --goal "Ship 1.4" --key ship-1.4 --max-spend 5000 --file plan.csv`,
	}
	specFlags(cmd, &a.request.ItemSpec)
	a.leases.add(cmd, "repeat for several")
	flags := cmd.Flags()
	flags.StringVar(&a.request.Title, "goal", "", "add a goal of this `title`, with the items of any --file beneath it")
	flags.StringVar(&a.bodyPath, "body-file", "", "read the body from this `file`, or with - from standard input")
	flags.StringVar(&a.path, "file", "", "add the items in this `file` of JSON or CSV, or with - in standard input")
	base.OrderFlags(cmd, &a.request.Order)
	cmd.MarkFlagsMutuallyExclusive("body", "body-file")
	cmd.Args = a.parse
	return base.LeadCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		finding, cancel := in.Bound(ctx, 0)
		defer cancel()
		actor, err := in.Surrounding(finding)
		switch {
		case err != nil && !errors.Is(err, muster.ErrNoSession):
			return err
		case a.file != nil:
			return a.addFile(ctx, in, actor)
		}
		return addItem(ctx, in, actor, a.request)
	})
}

// addition is one run of add.
type addition struct {
	request        wire.AdminAddRequest
	path, bodyPath string
	leases         leaseFlags
	// file is nil for one item, and goal unless a file has one.
	file *itemfile.File
	goal *wire.ItemSpec
}

func (a *addition) parse(cmd *cobra.Command, args []string) (err error) {
	given := cmd.Flags().Changed
	a.request.Leases, err = a.leases.parse()
	switch {
	case err != nil:
		return err
	case given("file") && len(args) > 0:
		return errors.New("give either a title or --file, not both")
	case given("goal") && len(args) > 0:
		return errors.New("give either a title or --goal TITLE, not both")
	case given("file") && given("key") && !given("goal"):
		return errors.New("with --file, --key goes with --goal; give the items their keys in the file")
	}
	if err := readBody(cmd, a.bodyPath, a.path, &a.request.ItemSpec); err != nil {
		return err
	}
	a.request.Goal = given("goal")
	if given("file") {
		return a.readFile(cmd.InOrStdin())
	}
	if !a.request.Goal {
		err = base.OneArg(&a.request.Title, base.AsText)(cmd, args)
	}
	return cmp.Or(err, a.request.Check())
}

func specFlags(cmd *cobra.Command, spec *wire.ItemSpec) {
	flags := cmd.Flags()
	flags.StringVar(&spec.Body, "body", "", "`text` that tells the worker what to do")
	base.ParsedFlag(cmd, &spec.Queue, "queue", "the queue's `name` (default \"default\")", wire.ParseQueue)
	base.ParsedFlag(cmd, &spec.Parent, "parent", "make it a child of this `item`", base.ParseItemRef)
	itemsFlag(cmd, &spec.After, "after", "wait until this `item` is done")
	itemsFlag(cmd, &spec.AfterAny, "after-any", "wait until this `item` has finished, however it ended")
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
	base.ParsedFlag(cmd, &spec.MaxSpend, "max-spend", "`units` that it and all beneath it may spend (default no cap)",
		parseCap)
	base.ParsedFlag(cmd, &spec.Stall, "stall", "`duration` without progress that fails an attempt (default no limit)",
		zeroOrMillis(wire.MinStall))
}

// parseCap refuses 0, which on the wire means no cap.
func parseCap(s string) (int64, error) {
	units, err := base.ParseUnits(s)
	if err == nil && units == 0 {
		return 0, errors.New("give at least 1, or leave it out for no cap")
	}
	return units, err
}

func itemsFlag(cmd *cobra.Command, into *[]wire.ItemRef, name, usage string) {
	cmd.Flags().Func(name, usage+"; repeat for several", func(s string) error {
		item, err := base.ParseItemRef(s)
		*into = append(*into, item)
		return err
	})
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
