package look

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

const (
	// watchRefresh is how often a quiet roster is read again. Beats make no
	// facts, so only a fresh read shows them.
	watchRefresh = time.Second
	// watchPause is the least time between two reads, however busy the fleet.
	watchPause = 200 * time.Millisecond
)

func watchCommand(g *base.Globals) *cobra.Command {
	var agent wire.Agent
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Keep showing what ls shows, until Ctrl-C",
		Long: `Keep showing what ls shows, until Ctrl-C.

On a terminal it redraws in place. Otherwise it prints the roster again whenever
it has changed; with --json, as one line. While the mesh is away it marks the
last roster as stale and waits. For every single change, use: muster log -f`,
		Args: base.ExactArgs(0),
	}
	base.AgentFilterFlag(cmd, &agent)
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return base.UntilInterrupted(ctx, (&rosterWatch{in: in, agent: agent}).run)
	})
}

type rosterWatch struct {
	in     *base.Invocation
	agent  wire.Agent
	roster wire.Snapshot
	// printed is the substance of the last roster that was printed.
	printed []byte
}

func (w *rosterWatch) run(ctx context.Context) error {
	if err := w.read(ctx); err != nil {
		return err // Only a mesh that was once there is waited for.
	}
	for {
		if err := w.show(); err != nil {
			return err
		}
		link.Sleep(ctx, watchPause)
		err := w.awaitChange(ctx)
		if err == nil {
			err = w.read(ctx)
		}
		if ctx.Err() == nil && errors.Is(err, muster.ErrUnavailable) {
			w.roster.Stale = true
		} else if err != nil {
			return err
		}
	}
}

func (w *rosterWatch) read(ctx context.Context) error {
	ctx, cancel := w.in.Bound(ctx, 0)
	defer cancel()
	roster, err := readOverview(ctx, w.in.Client, w.agent)
	if err == nil {
		w.roster = roster
	}
	return err
}

func (w *rosterWatch) awaitChange(ctx context.Context) error {
	_, err := readChanges(ctx, w.in, wire.ChangesRequest{
		Cursor: w.roster.Cursor, Wait: wire.ToMillis(watchRefresh - watchPause),
	})
	if errors.Is(err, muster.ErrCursorExpired) {
		return nil // The next read brings a new one.
	}
	return err
}

func (w *rosterWatch) show() error {
	if width, height, ok := w.terminalSize(); ok {
		screen := render.NewScreen(time.Now())
		w.draw(screen, w.roster)
		return screen.Redraw(w.in.Out, width, height)
	}
	substance, err := rosterSubstance(w.roster)
	if err != nil || bytes.Equal(substance, w.printed) {
		return err
	}
	w.printed = substance
	return base.PrintReply(w.in, w.roster, w.draw)
}

func (w *rosterWatch) draw(screen *render.Screen, roster wire.Snapshot) {
	screen.Line("Fleet %s at %s", w.in.Fleet(), units.LocalTime(time.Now(), time.Local))
	screen.Roster(roster, w.agent)
	screen.Line("")
}

// terminalSize reports false if the output is not to be redrawn in place.
func (w *rosterWatch) terminalSize() (width, height int, ok bool) {
	file, isFile := w.in.Out.(*os.File)
	if !isFile || w.in.JSON || os.Getenv("TERM") == "dumb" {
		return 0, 0, false
	}
	width, height, err := term.GetSize(int(file.Fd()))
	return width, height, err == nil && width > 0 && height > 0
}

// rosterSubstance leaves out what moves while nothing shown is happening.
func rosterSubstance(roster wire.Snapshot) ([]byte, error) {
	roster.Cursor, roster.Sessions = "", slices.Clone(roster.Sessions)
	for i := range roster.Sessions {
		roster.Sessions[i].LastBeatAt = time.Time{}
	}
	return wire.Marshal(roster)
}
