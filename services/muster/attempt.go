package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/services/muster/internal/serving"
)

// Commands inside an attempt wait out an outage unless --timeout is given, since
// giving up would fail good work. Their server stops them once trust has lapsed.

// patience bounds one wait for the mesh from inside an attempt.
func (g *globals) patience(ctx context.Context) (context.Context, context.CancelFunc) {
	if g.timeoutGiven {
		return context.WithTimeout(ctx, g.timeout)
	}
	return context.WithCancel(ctx)
}

func inAttempt() bool { return os.Getenv("MUSTER_ITEM") != "" }

// connectInAttempt refuses at once if there is no attempt to wait for the mesh in.
func (g *globals) connectInAttempt(ctx context.Context) (*muster.Client, error) {
	config, err := g.config()
	if err != nil {
		return nil, err
	}
	if !inAttempt() {
		return nil, muster.ErrNoAttempt
	}
	ctx, cancel := g.patience(ctx)
	defer cancel()
	return serving.Connect(ctx, config)
}

// attemptCommand makes cmd send one request in the surrounding attempt, and pass the reply to then.
func attemptCommand[Reply any](g *globals, cmd *cobra.Command,
	ask func(context.Context, *muster.Attempt) (Reply, error), then func(*invocation, Reply) error,
) *cobra.Command {
	return connectedCommand(g, cmd, g.connectInAttempt, func(ctx context.Context, in *invocation) error {
		reply, err := askInAttempt(ctx, g, in, ask)
		if err != nil {
			return err
		}
		return then(in, reply)
	})
}

func askInAttempt[Reply any](ctx context.Context, g *globals, in *invocation, ask func(context.Context, *muster.Attempt) (Reply, error)) (reply Reply, err error) {
	attempt, err := in.SurroundingAttempt()
	if err != nil {
		return reply, err
	}
	ctx, cancel := g.patience(ctx)
	defer cancel()
	return serving.Persist(ctx, func(ctx context.Context) (Reply, error) { return ask(ctx, attempt) })
}
