package work

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/ansi"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

const workOutputHelp = `Print what an attempt at an item wrote to standard output and standard error.

The last 256KiB of each attempt are kept for as long as the item is. They are shown
as text, without colours or anything else that a terminal would obey.

Inside a session, an agent may read the items that it added, its own attempts, and
whatever is beneath the item that it is working on. Anything else exits 77.`

// outputReader is a client or an actor.
type outputReader interface {
	Output(context.Context, wire.OutputRequest) (wire.Output, error)
	FollowOutput(context.Context, wire.OutputRequest) iter.Seq2[wire.Output, error]
}

func workOutputCommand(g *base.Globals) *cobra.Command {
	var request wire.OutputRequest
	cmd := &cobra.Command{
		Use:     "output ITEM",
		Short:   "Print what an attempt at an item has printed",
		Long:    workOutputHelp,
		Example: "  muster work output build-512 --attempt 1\n  muster work output build-512 -f",
		Args:    base.OneArg(&request.Item, base.ParseItemRef),
	}
	base.ParsedFlag(cmd, &request.Attempt, "attempt", "the attempt's `number` (default: the latest)",
		base.WholeNumber(1, math.MaxInt32))
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing until the attempt ends, or wait for the first")
	raw := cmd.Flags().Bool("raw", false, "print the very bytes, with control sequences that a terminal will obey")
	return base.LeadCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		p := &outputPrinter{Invocation: in, request: request, raw: *raw}
		if *follow {
			return base.UntilInterrupted(ctx, p.follow)
		}
		return p.printKept(ctx)
	})
}

// outputPrinter prints one attempt's output. Its request is for what comes next.
type outputPrinter struct {
	*base.Invocation
	request wire.OutputRequest
	raw     bool
	reader  outputReader
	texter  ansi.Texter
}

// begin finds whom to ask as, and prints the first part.
func (p *outputPrinter) begin(ctx context.Context) (wire.Output, error) {
	bounded, cancel := p.Bound(ctx, 0)
	defer cancel()
	actor, err := p.Surrounding(bounded)
	p.reader = actor
	if errors.Is(err, muster.ErrNoSession) {
		p.reader, err = p.Client, nil
	}
	if err != nil {
		return wire.Output{}, err
	}
	return p.printNext(ctx)
}

// printKept stops at the size that it first finds, since a command may print faster than this reads.
func (p *outputPrinter) printKept(ctx context.Context) error {
	first, err := p.begin(ctx)
	for part := first; err == nil && len(part.Data) > 0 && part.End() < first.Size; {
		part, err = p.printNext(ctx)
	}
	switch {
	case err != nil:
	case first.Attempt == 0:
		p.Notice(fmt.Sprintf("item %s has had no attempt", first.Item.Short()))
	case first.Ended && first.Size == 0:
		p.Notice(fmt.Sprintf("attempt %d printed nothing that was kept", first.Attempt))
	}
	return err
}

func (p *outputPrinter) follow(ctx context.Context) error {
	first, err := p.begin(ctx)
	if err != nil || first.Ended {
		return err
	}
	if first.Attempt == 0 {
		if err := p.refuseGoal(ctx); err != nil {
			return err
		}
	}
	for part, err := range p.reader.FollowOutput(ctx, p.request) {
		if err == nil {
			err = p.print(part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *outputPrinter) refuseGoal(ctx context.Context) error {
	ctx, cancel := p.Bound(ctx, 0)
	defer cancel()
	detail, err := p.Item(ctx, p.request.Item)
	if err == nil && detail.Item.Goal {
		return base.UsageError("item %s is a goal, which has no attempts; find its children with: "+
			"muster work tree %[1]s", detail.Item.ID.Short())
	}
	return err
}

func (p *outputPrinter) printNext(ctx context.Context) (wire.Output, error) {
	ctx, cancel := p.Bound(ctx, 0)
	defer cancel()
	part, err := p.reader.Output(ctx, p.request)
	if err != nil {
		return part, err
	}
	return part, p.print(part)
}

func (p *outputPrinter) print(part wire.Output) error {
	missed := part.Offset - p.request.Offset
	p.request = wire.OutputRequest{
		ItemRequest: wire.ItemRequest{Item: wire.ItemRef(part.Item)}, Attempt: part.Attempt, Offset: part.End(),
	}
	if p.JSON {
		return render.JSON(p.Out, part)
	}
	if missed > 0 {
		p.Notice(fmt.Sprintf("%s before what follows were not kept", units.Size(missed)))
		p.texter = ansi.Texter{}
	}
	data := part.Data
	if !p.raw {
		data = p.texter.Text(data)
	}
	_, err := p.Out.Write(data)
	return err
}
