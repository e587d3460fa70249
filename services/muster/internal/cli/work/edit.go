package work

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/itemfile"
	"github.com/muster/muster/services/muster/internal/render"
)

const workEditHelp = `Change an item that is not done.

What is not given stays as it is. A failed or cancelled item stays so until it is
retried. A new title or body voids its approvals. Its leases cannot change while
it runs.`

func workEditCommand(g *base.Globals) *cobra.Command {
	var request wire.EditRequest
	cmd := &cobra.Command{
		Use:   "edit ITEM",
		Short: "Change an item that is not done",
		Long:  workEditHelp + leadHelp,
		Example: `  muster work edit lint --body "Use the new linter" && muster work retry lint
  muster work edit release --max-spend 5000
  muster work edit deploy --after build --after test
  muster work edit deploy --after ""
  muster work edit train --lease gpu --slots 8`,
	}
	changeFlags(cmd, &request.ItemChange)
	var leases leaseFlags
	leases.add(cmd, `repeat to give the whole list, or give "" for none`)
	bodyPath := cmd.Flags().String("body-file", "", "read the new body from this `file`, or with - from standard input")
	cmd.MarkFlagsMutuallyExclusive("body", "body-file")
	base.OrderFlags(cmd, &request.Order)
	base.IfMatchFlag(cmd, &request.IfMatch, "item", "work show")
	oneItem := base.OneArg(&request.Item, base.ParseItemRef)
	cmd.Args = cobra.MatchAll(oneItem, func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("body-file") {
			body, err := itemfile.ReadBody(*bodyPath, cmd.InOrStdin())
			if err != nil {
				return err
			}
			request.Body = &body
		}
		var err error
		request.Leases, err = leases.parseChange()
		return cmp.Or(err, request.Check())
	})
	return base.LeadCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		item, err := base.OrderWork(ctx, in, func(ctx context.Context, as base.Authority) (wire.Item, error) {
			return as.EditItem(ctx, request)
		})
		if err != nil {
			return err
		}
		return base.PrintReply(in, wire.ItemReply{Item: item}, (*render.Screen).ItemEdited)
	})
}

func changeFlags(cmd *cobra.Command, change *wire.ItemChange) {
	text, units := base.Optional(base.AsText[string]), base.Optional(base.ParseUnits)
	base.ParsedFlag(cmd, &change.Title, "title", "its new `title`", text)
	base.ParsedFlag(cmd, &change.Body, "body", "`text` that tells the worker what to do", text)
	base.ParsedFlag(cmd, &change.Priority, "priority", "a higher `number` goes first",
		base.Optional(base.WholeNumber(-wire.MaxPriority, wire.MaxPriority)))
	base.ParsedFlag(cmd, &change.Queue, "queue", "move it to the queue of this `name`", wire.ParseQueue)
	cmd.Flags().Func("assignee", "let only the agent of this `name` take it, or with \"\" any",
		func(name string) (err error) {
			change.Assignee, change.Unassign = "", name == ""
			if name != "" {
				change.Assignee, err = wire.ParseAgent(name)
			}
			return err
		})
	replacingFlag(cmd, &change.After, "after", "wait until this `item` is done")
	replacingFlag(cmd, &change.AfterAny, "after-any", "wait until this `item` has finished, however it ended")
	base.ParsedFlag(cmd, &change.Timeout, "attempt-timeout", "longest `duration` of one attempt, or 0 for no limit",
		base.Optional(zeroOrMillis(100*time.Millisecond)))
	base.ParsedFlag(cmd, &change.Stall, "stall", "`duration` without progress that fails an attempt, or 0 for no limit",
		base.Optional(zeroOrMillis(wire.MinStall)))
	base.ParsedFlag(cmd, &change.MaxSpend, "max-spend", "`units` that it and all beneath it may spend, or 0 for no cap",
		units)
	base.ParsedFlag(cmd, &change.MaxFailures, "max-failures", "`number` of failed attempts that fail the item",
		base.Optional(base.WholeNumber(1, 1_000_000)))
	base.ParsedFlag(cmd, &change.Backoff, "backoff", "`duration` to wait after the first failure, which then doubles",
		base.Optional(base.MillisWithin(0)))
	base.ParsedFlag(cmd, &change.Cost, "cost", "`units` that an attempt takes from its agent's budget", units)
}

func zeroOrMillis(least time.Duration) func(string) (wire.Millis, error) {
	return func(s string) (wire.Millis, error) {
		if none, err := base.MillisWithin(0)(s); err == nil && none == 0 {
			return 0, nil
		}
		return base.MillisWithin(least)(s)
	}
}

// replacingFlag adds a flag whose values together replace a list. One empty value empties it.
func replacingFlag(cmd *cobra.Command, into **[]wire.ItemRef, name, usage string) {
	cmd.Flags().Func(name, usage+"; repeat to give the whole list, or give \"\" for none", func(s string) error {
		switch list := *into; {
		case list == nil && s == "":
			*into = &[]wire.ItemRef{}
		case list == nil:
			*into = &[]wire.ItemRef{wire.ItemRef(s)}
		case s == "" || len(*list) == 0:
			return errors.New("an empty value means none, so it goes with no other")
		default:
			*list = append(*list, wire.ItemRef(s))
		}
		return nil
	})
}
