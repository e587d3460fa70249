package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/muster/internal/text"
)

// invocation is one run of a client command: its connection and its output.
type invocation struct {
	*muster.Client
	timeout time.Duration
	json    bool
	out     io.Writer
	notices io.Writer
}

// clientCommand makes cmd connect and run, and gives it --json. Run must bound
// each wait for the mesh with [invocation.bound].
func clientCommand(g *globals, cmd *cobra.Command, run func(context.Context, *invocation) error) *cobra.Command {
	return connectedCommand(g, cmd, g.connect, run)
}

func connectedCommand(g *globals, cmd *cobra.Command,
	connect func(context.Context) (*muster.Client, error), run func(context.Context, *invocation) error,
) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print the protocol's reply as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := connect(cmd.Context())
		if err != nil {
			return err
		}
		defer client.Close()
		in := &invocation{Client: client, timeout: g.timeout, json: *asJSON, out: cmd.OutOrStdout(), notices: cmd.ErrOrStderr()}
		err = run(cmd.Context(), in)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && in.json {
			return errors.Join(err, render.JSON(in.out, wire.Refusal{Error: refusal}))
		}
		return err
	}
	return cmd
}

// replyCommand makes cmd print the one reply that ask gets within --timeout.
func replyCommand[Reply any](g *globals, cmd *cobra.Command,
	ask func(context.Context, *invocation) (Reply, error), show func(*render.Screen, Reply),
) *cobra.Command {
	return clientCommand(g, cmd, func(ctx context.Context, in *invocation) error {
		ctx, cancel := in.bound(ctx, 0)
		defer cancel()
		reply, err := ask(ctx, in)
		if err != nil {
			return err
		}
		return printReply(in, reply, show)
	})
}

// actorCommand is [replyCommand] for what is done in the surrounding session.
func actorCommand[Reply any](g *globals, cmd *cobra.Command,
	act func(context.Context, *muster.Actor) (Reply, error), show func(*render.Screen, Reply),
) *cobra.Command {
	return replyCommand(g, cmd, func(ctx context.Context, in *invocation) (reply Reply, err error) {
		actor, err := in.Surrounding(ctx)
		if err != nil {
			return reply, err
		}
		return act(ctx, actor)
	}, show)
}

func printReply[Reply any](in *invocation, reply Reply, show func(*render.Screen, Reply)) error {
	if in.json {
		return render.JSON(in.out, reply)
	}
	screen := render.NewScreen(time.Now())
	show(screen, reply)
	return screen.Print(in.out)
}

// bound limits a request that the mesh may rightly keep for wait.
func (in *invocation) bound(ctx context.Context, wait time.Duration) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, time.Now().Add(wait).Add(in.timeout))
}

// notice tells the person something that is no part of the output.
func (in *invocation) notice(message string) {
	_, _ = io.WriteString(in.notices, "muster: "+text.Safe(message)+"\n") // There is nowhere else to say it.
}

// allPages joins a list's pages, each of which has --timeout to itself.
func allPages[Entry any](ctx context.Context, in *invocation, read func(context.Context, wire.Page) ([]Entry, wire.Page, error)) ([]Entry, error) {
	var all []Entry
	for page := wire.Page(""); ; {
		bounded, cancel := in.bound(ctx, 0)
		entries, next, err := read(bounded, page)
		cancel()
		if all, page = append(all, entries...), next; err != nil || page == "" {
			return all, err
		}
	}
}

// untilInterrupted runs a command for which Ctrl-C is the ordinary way to end.
func untilInterrupted(ctx context.Context, run func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}
