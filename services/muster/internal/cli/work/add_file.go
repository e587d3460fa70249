package work

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/itemfile"
	"github.com/muster/muster/services/muster/internal/render"
)

func (a *addition) readFile(stdin io.Reader) (err error) {
	defaults := a.request.ItemSpec
	if defaults.Goal {
		a.goal, defaults = itemfile.SplitGoal(defaults)
		if err := a.goal.Check(); err != nil {
			return err
		}
	}
	a.file, err = itemfile.Read(a.path, stdin, defaults)
	if err == nil && a.goal != nil && len(a.file.Specs) == 0 { // It would never be done, and would keep its key.
		return fmt.Errorf("%s has no items, so nothing was added; for an empty goal, leave out --file", a.file.Name)
	}
	return err
}

// addFile adds as the actor, or with none as the operator.
func (a *addition) addFile(ctx context.Context, in *base.Invocation, actor *muster.Actor) (err error) {
	file := a.file
	// The largest file gets about a minute more than --timeout.
	ctx, cancel := in.Bound(ctx,
		time.Duration(len(file.Specs))*time.Millisecond+time.Duration(file.Bytes)*time.Microsecond)
	defer cancel()
	plan := muster.Plan{Goal: a.goal, Items: file.Specs, Progress: func(sent int) {
		switch {
		case len(file.Specs) < 1000 && file.Bytes < wire.MaxBodyBytes: // It is over before anyone could read it.
		case sent < len(file.Specs):
			in.Progress(fmt.Sprintf("sent %d of %d items", sent, len(file.Specs)))
		default:
			in.Progress(fmt.Sprintf("storing %d items", sent))
		}
	}}
	var reply wire.ImportReply
	if actor != nil {
		reply, err = actor.ImportPlan(ctx, plan)
	} else {
		reply, err = in.ImportPlan(ctx, a.request.Order, plan)
	}
	in.Progress("")
	switch {
	case err != nil:
		return file.Locate(err)
	case len(file.Specs) == 0:
		in.Notice("added nothing: " + file.Name + " has no items")
	case in.JSON:
	case reply.ExistingGoal:
		in.Notice(fmt.Sprintf("added nothing: item %s already has that key", reply.Goal.Short()))
	case reply.Existing > 0:
		in.Notice(fmt.Sprintf("added %d of %d; the others' keys were already there", len(reply.IDs)-reply.Existing,
			len(reply.IDs)))
	}
	return base.PrintReply(in, reply, func(screen *render.Screen, reply wire.ImportReply) {
		if reply.Goal != "" {
			screen.Line("%s", reply.Goal)
			return
		}
		for _, id := range reply.IDs {
			screen.Line("%s", id)
		}
	})
}
