package look

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

const (
	// everyFact asks for more facts than a ledger can hold.
	everyFact = uint64(wire.MaxFence)
	// followWait, with --timeout, bounds how long a follower can be cut off without saying so.
	followWait = 2 * time.Second
	// followPause keeps a follower from spinning on a mesh that answers at once with nothing.
	followPause = 50 * time.Millisecond
)

func logCommand(g *base.Globals) *cobra.Command {
	reader := &factReader{last: -1}
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Print the fleet's facts, oldest first",
		Example: `  muster log --agent alice --last 20
  muster log --type lease,alarm.raised --last 0 --follow --json`,
		Args: base.ExactArgs(0),
	}
	base.AgentFilterFlag(cmd, &reader.agent)
	cmd.Flags().StringSliceVar(&reader.types, "type", nil,
		"show only these `types`, such as session.ended, or session for all of its kind")
	cmd.Flags().BoolVarP(&reader.follow, "follow", "f", false, "go on printing facts as they happen, until Ctrl-C")
	base.ParsedFlag(cmd, &reader.last, "last", "start with the last `N` facts that match (default all that are kept)",
		base.WholeNumber(0, math.MaxInt32))
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		reader.in = in
		if reader.follow {
			return base.UntilInterrupted(ctx, reader.run)
		}
		return reader.run(ctx)
	})
}

type factReader struct {
	in     *base.Invocation
	agent  wire.Agent
	types  []string
	last   int // Negative for all.
	follow bool

	cursor  wire.Cursor // Of the last reply.
	stale   bool
	printed int
}

func (r *factReader) run(ctx context.Context) error {
	var err error
	if r.last < 0 {
		err = r.scan(ctx, everyFact, r.print)
	} else {
		err = r.printLast(ctx)
	}
	switch {
	case err != nil:
		return err
	case r.follow:
		return r.tail(ctx)
	case r.printed == 0 && r.last != 0 && !r.in.JSON:
		r.in.Notice("no fact that the ledger keeps matches")
	}
	return nil
}

// scan visits the last window facts a page at a time, up to the newest.
func (r *factReader) scan(ctx context.Context, window uint64, visit func([]wire.Fact) error) error {
	for request := (wire.ChangesRequest{Last: &window}); ; request = (wire.ChangesRequest{Cursor: r.cursor}) {
		changes, err := r.read(ctx, request)
		if err == nil {
			err = visit(changes.Facts)
		}
		if err != nil || !changes.More {
			return err
		}
	}
}

// printLast looks ever further back until enough facts match, so that a recent
// match does not cost a read of the whole ledger.
func (r *factReader) printLast(ctx context.Context) error {
	for window := uint64(r.last); ; window *= 16 {
		var kept []wire.Fact
		var seen uint64
		err := r.scan(ctx, window, func(facts []wire.Fact) error {
			seen += uint64(len(facts))
			kept = append(kept, slices.DeleteFunc(facts, r.unwanted)...)
			kept = kept[max(0, len(kept)-r.last):]
			return nil
		})
		if err != nil {
			return err
		}
		if len(kept) == r.last || seen < window {
			return r.print(kept)
		}
	}
}

// tail outlasts an outage, and says so if facts were lost to it.
func (r *factReader) tail(ctx context.Context) error {
	for ctx.Err() == nil {
		changes, err := r.read(ctx, wire.ChangesRequest{Cursor: r.cursor, Wait: wire.ToMillis(followWait)})
		if errors.Is(err, muster.ErrCursorExpired) {
			r.in.Notice(
				"facts were trimmed unread, or the fleet began another life; going on from the oldest that is kept")
			err = r.scan(ctx, everyFact, r.print)
		} else if err == nil {
			err = r.print(changes.Facts)
		}
		if ctx.Err() == nil && errors.Is(err, muster.ErrUnavailable) {
			r.setStale(true)
		} else if err != nil {
			return err
		}
		if len(changes.Facts) == 0 {
			link.Sleep(ctx, followPause)
		}
	}
	return nil
}

func (r *factReader) read(ctx context.Context, request wire.ChangesRequest) (wire.Changes, error) {
	changes, err := readChanges(ctx, r.in, request)
	if err == nil {
		r.cursor = changes.Cursor
		r.setStale(changes.Stale)
	}
	return changes, err
}

func (r *factReader) setStale(stale bool) {
	if stale && !r.stale {
		r.in.Notice("the log is stale: the mesh cannot confirm that it is current; see: muster status")
	} else if !stale && r.stale {
		r.in.Notice("the log is current again")
	}
	r.stale = stale
}

func (r *factReader) print(facts []wire.Fact) error {
	for _, fact := range slices.DeleteFunc(facts, r.unwanted) {
		if err := base.PrintReply(r.in, fact, (*render.Screen).Fact); err != nil {
			return err
		}
		r.printed++
	}
	return nil
}

func (r *factReader) unwanted(fact wire.Fact) bool {
	if r.agent != "" && fact.Agent != r.agent {
		return true
	}
	return len(r.types) > 0 && !slices.ContainsFunc(r.types, func(want string) bool {
		return strings.HasPrefix(string(fact.Type)+".", strings.TrimSuffix(want, ".*")+".")
	})
}

// readChanges bounds each request by itself, since a whole log may take long.
func readChanges(ctx context.Context, in *base.Invocation, request wire.ChangesRequest) (wire.Changes, error) {
	ctx, cancel := in.Bound(ctx, request.Wait.Duration())
	defer cancel()
	return in.Changes(ctx, request)
}
