package manage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/detach"
	"github.com/muster/muster/services/muster/internal/ansi"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

func attachCommand(g *base.Globals) *cobra.Command {
	var target runTarget
	key := detach.DefaultKey
	cmd := &cobra.Command{
		Use:   "attach AGENT|SESSION",
		Short: "View a detached run's terminal, and type into it",
		Long: `View a detached run's terminal, and type into it.

Ctrl-] detaches. Closing or killing the viewer changes nothing for the agent.
Every other key, Ctrl-C included, goes to it.
Name one of a host's replicas as AGENT/NUMBER.

A viewer opens with the last 256KiB of output. The terminal has the size of the
viewer that was last opened, resized or typed in. Ctrl-Z and Ctrl-S do nothing,
since nobody might be there to undo them. Piped input is typed into the agent, and
its end is not. It works while the mesh is down.`,
		Args: base.OneArg(&target, parseRunTarget),
		RunE: func(cmd *cobra.Command, _ []string) error {
			run, err := target.find(cmd.Context(), g)
			switch {
			case err != nil:
				return err
			case !run.Running():
				return fmt.Errorf("the run of %s has ended; see its output with: muster logs %s", run.Agent, target)
			case surrounds(run.Seat):
				return errOwnOutput
			}
			return detach.Attach(run, key)
		},
	}
	base.ParsedFlag(cmd, &key, "detach-key", "the `key` that detaches, such as ctrl-q (default ctrl-])",
		detach.ParseKey)
	return cmd
}

var errOwnOutput = errors.New(
	"this is inside that very run, whose output would feed on itself; do it from another terminal")

func surrounds(seat wire.Seat) bool { return seat != "" && string(seat) == os.Getenv("MUSTER_SEAT") }

func logsCommand(g *base.Globals) *cobra.Command {
	var target runTarget
	var follow, raw bool
	cmd := &cobra.Command{
		Use:   "logs AGENT|SESSION",
		Short: "Print a detached run's output, also after it has ended",
		Long: `Print a detached run's output, also after it has ended.

The last 7MiB or so are kept, across restarts, in $XDG_STATE_HOME/muster/runs or
~/.local/state/muster/runs. On a full disk, output is dropped and the agent carries
on. Each new detached run removes the logs of those that ended over 7d ago, and of
all but the last 100 to end.`,
		Example: "  muster logs alice\n  muster logs -f builder/0   # one of a host's replicas",
		Args:    base.OneArg(&target, parseRunTarget),
		RunE: func(cmd *cobra.Command, _ []string) error {
			run, err := target.find(cmd.Context(), g)
			if err != nil {
				return err
			}
			if follow && surrounds(run.Seat) {
				return errOwnOutput
			}
			out := cmd.OutOrStdout()
			if !raw {
				out = &textWriter{to: out}
			}
			return base.UntilInterrupted(cmd.Context(), func(ctx context.Context) error {
				return run.CopyLog(ctx, out, follow, func() {
					logpipe.Say("the log is bounded, and some earlier output is gone")
				})
			})
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the run ends")
	cmd.Flags().BoolVar(&raw, "raw", false, "print control sequences too, which a terminal will obey")
	return cmd
}

// textWriter passes on only the text of a terminal's output.
type textWriter struct {
	to     io.Writer
	texter ansi.Texter
}

func (w *textWriter) Write(data []byte) (int, error) {
	_, err := w.to.Write(w.texter.Text(data))
	return len(data), err
}
