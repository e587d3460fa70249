package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/ansi"
	"github.com/muster/muster/services/muster/internal/detached"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/muster/internal/runner"
	"github.com/muster/muster/services/muster/internal/serving"
)

func managedCommands(g *globals) []*cobra.Command {
	return []*cobra.Command{attachCommand(g), logsCommand(g), retireCommand(g)}
}

// runDetached is `run --detach`, in the process that the user started and then in its supervisor.
func runDetached(cmd *cobra.Command, config runner.Config, asJSON bool) error {
	if err := proc.Check(); err != nil {
		return serving.CannotStart(err)
	}
	if detached.IsSupervisor() {
		return detached.Supervise(cmd.Context(), config)
	}
	session, err := detached.Launch()
	if refusal, ok := errors.AsType[*wire.Error](err); ok && asJSON {
		return errors.Join(err, render.JSON(cmd.OutOrStdout(), wire.Refusal{Error: refusal}))
	} else if err != nil {
		return err
	}
	return printReply(&invocation{json: asJSON, out: cmd.OutOrStdout()}, wire.SessionReply{Session: session},
		func(screen *render.Screen, _ wire.SessionReply) {
			screen.Line("Started %s in session %s. See it with: muster attach %[1]s", session.Agent, session.ID.Short())
		})
}

func attachCommand(g *globals) *cobra.Command {
	var target runTarget
	key := detached.DefaultKey
	cmd := &cobra.Command{
		Use:   "attach AGENT|SESSION",
		Short: "View a detached run's terminal, and type into it",
		Long: `View a detached run's terminal, and type into it.

Ctrl-] detaches. Closing or killing the viewer changes nothing for the agent.
Every other key, Ctrl-C included, goes to it.`,
		Args: oneArg(&target, parseRunTarget),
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
			return detached.Attach(run, key)
		},
	}
	parsedFlag(cmd, &key, "detach-key", "the `key` that detaches, such as ctrl-q (default ctrl-])", detached.ParseKey)
	return cmd
}

var errOwnOutput = errors.New("this is inside that very run, whose output would feed on itself; do it from another terminal")

func surrounds(seat wire.Seat) bool { return seat != "" && string(seat) == os.Getenv("MUSTER_SEAT") }

func logsCommand(g *globals) *cobra.Command {
	var target runTarget
	var follow, raw bool
	cmd := &cobra.Command{
		Use:   "logs AGENT|SESSION",
		Short: "Print a detached run's output, also after it has ended",
		Args:  oneArg(&target, parseRunTarget),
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
			return untilInterrupted(cmd.Context(), func(ctx context.Context) error {
				return run.CopyLog(ctx, out, follow, func() { serving.Say("the log is bounded, and some earlier output is gone") })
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
