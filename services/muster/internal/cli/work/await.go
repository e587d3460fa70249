package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/render"
)

const workAwaitHelp = `Wait until an item is done, and print its result.

It exits 1, and says why, if the item fails, is cancelled or is stuck. It exits 75
when --for is up. It goes on waiting through a restart of the mesh.

An attempt may not await its own item or one beneath it, since that keeps a worker
idle. It uses: muster work wait --children`

func workAwaitCommand(g *base.Globals) *cobra.Command {
	var ref wire.ItemRef
	wait := session.Forever
	cmd := &cobra.Command{
		Use:     "await ITEM",
		Short:   "Wait until an item is done, and print its result",
		Long:    workAwaitHelp,
		Example: `  muster work await "$(muster work add --goal "Ship 1.4" --file plan.csv)" --for 2h`,
		Args:    base.OneArg(&ref, base.ParseItemRef),
	}
	base.ParsedFlag(cmd, &wait, "for", "give up after this `duration`; 0 only looks (default forever)", base.ParseWait)
	connect := g.Connect
	if base.InAttempt() {
		connect = g.ConnectInAttempt
	}
	return base.ConnectedCommand(g, cmd, connect, func(ctx context.Context, in *base.Invocation) error {
		deadline := time.Now().Add(wait)
		item, err := findAwaited(ctx, in, ref, max(wait, in.Timeout))
		if err != nil {
			return err
		}
		item, err = awaitUntil(ctx, in, item, deadline)
		if err != nil {
			return err
		}
		if err := printAwaited(in, item); err != nil {
			return err
		}
		return outcome(item)
	})
}

// findAwaited refuses the waits that plainly could not end.
func findAwaited(ctx context.Context, in *base.Invocation, ref wire.ItemRef, limit time.Duration) (wire.Item, error) {
	attempt, err := in.SurroundingAttempt()
	if err != nil {
		limit = in.Timeout // A person should hear soon that there is no mesh. An attempt waits an outage out.
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	detail, err := link.RetryFor(ctx, func(ctx context.Context) (wire.ItemDetail, error) {
		if err := in.CheckUpgraded(ctx); err != nil {
			return wire.ItemDetail{}, err
		}
		return in.Item(ctx, ref)
	})
	switch {
	case attempt == nil:
	case slices.Contains(append(detail.Ancestors, detail.Item.ID), attempt.Item()):
		err = base.UsageError("item %s is this attempt's, or beneath it, so awaiting it would keep a worker idle; "+
			"use: muster work wait --children", detail.Item.ID.Short())
	case slices.Contains(detail.Item.Needs, attempt.Item()):
		err = base.UsageError("item %s comes after this attempt's, so that wait could not end", detail.Item.ID.Short())
	}
	return detail.Item, err
}

// awaitUntil returns the item as it was last seen. However near the deadline is, the mesh has --timeout for one
// answer, since only that tells whether a failed prerequisite has stranded the item.
func awaitUntil(ctx context.Context, in *base.Invocation, item wire.Item, deadline time.Time) (wire.Item, error) {
	await := in.AwaitItem
	lookUp, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if actor, err := in.Acting(lookUp); err == nil { // Without it, only `muster why` knows less.
		await = actor.AwaitItem
	}
	for least := 50 * time.Millisecond; ; least *= 2 {
		round, cancel := context.WithTimeout(ctx, max(time.Until(deadline), least))
		seen, err := await(round, wire.ItemRef(item.ID))
		cancel()
		switch {
		case !errors.Is(err, muster.ErrUnavailable):
			return seen, err
		case seen.ID != "":
			return seen, nil
		case 2*least > in.Timeout:
			return item, nil
		}
	}
}

func printAwaited(in *base.Invocation, item wire.Item) error {
	if in.JSON || item.State != wire.ItemDone {
		return printQuietly(in, wire.ItemReply{Item: item})
	}
	return in.PrintText(item.Result)
}

func outcome(item wire.Item) error {
	if item.State == wire.ItemDone {
		return nil
	}
	account := fmt.Sprintf("item %s is %s: %s", item.ID.Short(), render.Standing(item), item.Why)
	if item.State.Finished() || item.Stuck {
		return fmt.Errorf("%s\nNext: %s", account, item.Next)
	}
	return exit.Error{Code: exit.Held, Err: errors.New("the time is up, and " + account)}
}
