package base

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/services/muster/internal/serving"
)

// Commands inside an attempt wait out an outage unless --timeout is given, since
// giving up would fail good work. Their server stops them once trust has lapsed.

// Patience bounds one wait for the mesh from inside an attempt.
func (g *Globals) Patience(ctx context.Context) (context.Context, context.CancelFunc) {
	if g.TimeoutGiven {
		return context.WithTimeout(ctx, g.Timeout)
	}
	return context.WithCancel(ctx)
}

func InAttempt() bool { return os.Getenv("MUSTER_ITEM") != "" }

// ConnectInAttempt refuses at once if there is no attempt to wait for the mesh in.
func (g *Globals) ConnectInAttempt(ctx context.Context) (*muster.Client, error) {
	config, err := g.Config()
	if err != nil {
		return nil, err
	}
	if !InAttempt() {
		return nil, muster.ErrNoAttempt
	}
	ctx, cancel := g.Patience(ctx)
	defer cancel()
	return serving.Connect(ctx, config)
}

// AttemptCommand makes cmd send one request in the surrounding attempt, and pass the reply to then.
func AttemptCommand[Reply any](g *Globals, cmd *cobra.Command,
	ask func(context.Context, *muster.Attempt) (Reply, error), then func(*Invocation, Reply) error,
) *cobra.Command {
	return ConnectedCommand(g, cmd, g.ConnectInAttempt, func(ctx context.Context, in *Invocation) error {
		reply, err := AskInAttempt(ctx, g, in, ask)
		if err != nil {
			return err
		}
		return then(in, reply)
	})
}

func AskInAttempt[Reply any](ctx context.Context, g *Globals, in *Invocation, ask func(context.Context, *muster.Attempt) (Reply, error)) (reply Reply, err error) {
	attempt, err := in.SurroundingAttempt()
	if err != nil {
		return reply, err
	}
	ctx, cancel := g.Patience(ctx)
	defer cancel()
	return serving.Persist(ctx, func(ctx context.Context) (Reply, error) { return ask(ctx, attempt) })
}
