package base

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/muster/internal/text"
)

// Invocation is one run of a client command: its connection and its output.
type Invocation struct {
	*muster.Client
	Timeout time.Duration
	JSON    bool
	Out     io.Writer
	notices io.Writer
	// progress is what the terminal's last line says.
	progress string
	// actor is the session that gives its orders, once that is known.
	actor *muster.Actor
}

// ClientCommand makes cmd connect and run, and gives it --json. Run must bound
// each wait for the mesh with [Invocation.Bound].
func ClientCommand(g *Globals, cmd *cobra.Command, run func(context.Context, *Invocation) error) *cobra.Command {
	return ConnectedCommand(g, cmd, g.Connect, run)
}

// ConnectedCommand is [ClientCommand] with another way to connect.
func ConnectedCommand(g *Globals, cmd *cobra.Command,
	connect func(context.Context) (*muster.Client, error), run func(context.Context, *Invocation) error,
) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print the protocol's reply as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := connect(cmd.Context())
		if err != nil {
			return err
		}
		defer client.Close()
		in := &Invocation{
			Client: client, Timeout: g.Timeout, JSON: *asJSON, Out: cmd.OutOrStdout(), notices: cmd.ErrOrStderr(),
		}
		err = run(cmd.Context(), in)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && in.JSON {
			return errors.Join(err, render.JSON(in.Out, wire.Refusal{Error: refusal}))
		}
		return err
	}
	return cmd
}

// ReplyCommand makes cmd print the one reply that ask gets within --timeout.
func ReplyCommand[Reply any](g *Globals, cmd *cobra.Command,
	ask func(context.Context, *Invocation) (Reply, error), show func(*render.Screen, Reply),
) *cobra.Command {
	return ClientCommand(g, cmd, func(ctx context.Context, in *Invocation) error {
		ctx, cancel := in.Bound(ctx, 0)
		defer cancel()
		reply, err := ask(ctx, in)
		if err != nil {
			return err
		}
		return PrintReply(in, reply, show)
	})
}

// ActorCommand is [ReplyCommand] for what is done in the surrounding session.
func ActorCommand[Reply any](g *Globals, cmd *cobra.Command,
	act func(context.Context, *muster.Actor) (Reply, error), show func(*render.Screen, Reply),
) *cobra.Command {
	return ReplyCommand(g, cmd, func(ctx context.Context, in *Invocation) (reply Reply, err error) {
		actor, err := in.Surrounding(ctx)
		if err != nil {
			return reply, err
		}
		return act(ctx, actor)
	}, show)
}

// PrintReply prints a reply as JSON, or as show has it.
func PrintReply[Reply any](in *Invocation, reply Reply, show func(*render.Screen, Reply)) error {
	if in.JSON {
		return render.JSON(in.Out, reply)
	}
	screen := render.NewScreen(time.Now())
	show(screen, reply)
	return screen.Print(in.Out)
}

// PrintText prints an agent's text: to a terminal as safe text, and to anything else with only its last
// line ended.
func (in *Invocation) PrintText(written string) error {
	if isTerminal(in.Out) {
		screen := render.NewScreen(time.Now())
		screen.Text(written)
		return screen.Print(in.Out)
	}
	if written != "" && !strings.HasSuffix(written, "\n") {
		written += "\n"
	}
	_, err := io.WriteString(in.Out, written)
	return err
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Bound limits a request that the mesh may rightly keep for wait.
func (in *Invocation) Bound(ctx context.Context, wait time.Duration) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, time.Now().Add(wait).Add(in.Timeout))
}

// Notice tells the person something that is no part of the output.
func (in *Invocation) Notice(message string) {
	_, _ = io.WriteString(in.notices, "muster: "+text.Safe(message)+"\n") // There is nowhere else to say it.
}

// Progress says how far the command has come, in place of what it said last, if standard error is a terminal.
// The command must end with an empty message, which clears the line.
func (in *Invocation) Progress(message string) {
	if message == in.progress || !isTerminal(in.notices) {
		return
	}
	in.progress = message
	_, _ = io.WriteString(in.notices, "\r\x1b[K"+text.Safe(message)) // There is nowhere else to say it.
}

// UntilInterrupted runs a command for which Ctrl-C is the ordinary way to end.
func UntilInterrupted(ctx context.Context, run func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}
