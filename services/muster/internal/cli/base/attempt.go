package base

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

// Commands inside an attempt wait out an outage unless --timeout is given, since
// giving up would fail good work. Their server stops them once trust has lapsed.

// Patience is how long one wait for the mesh may take from inside an attempt.
func (g *Globals) Patience() time.Duration {
	if g.TimeoutGiven {
		return g.Timeout
	}
	return session.Forever
}

// InAttempt reports whether this process was started for an attempt at an item.
func InAttempt() bool { return link.SurroundingAttempt().Item != "" }

// ConnectInAttempt refuses at once if there is no attempt to wait for the mesh in.
func (g *Globals) ConnectInAttempt(ctx context.Context) (*muster.Client, error) {
	config, err := g.Config()
	if err != nil {
		return nil, err
	}
	if !InAttempt() {
		return nil, muster.ErrNoAttempt
	}
	ctx, cancel := context.WithTimeout(ctx, g.Patience())
	defer cancel()
	k := session.New(session.Config{Mesh: config, Wait: g.Patience(), Timeout: g.Timeout}, "", "") // It opens none.
	err = k.Connect(ctx)
	return k.Client, err
}

// LeadCommand is [ClientCommand] for one that an attempt may use as well as an operator. There it waits for as
// long as the mesh remembers a request, since one that was made again after that might be applied twice.
func LeadCommand(g *Globals, cmd *cobra.Command, run func(context.Context, *Invocation) error) *cobra.Command {
	return ConnectedCommand(g, cmd, func(ctx context.Context) (*muster.Client, error) {
		if !InAttempt() {
			return g.Connect(ctx)
		}
		g.Timeout = min(g.Patience(), max(g.Timeout, time.Minute))
		return g.ConnectInAttempt(ctx)
	}, run)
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

// AskInAttempt sends one request in the surrounding attempt, and waits out an outage.
func AskInAttempt[Reply any](
	ctx context.Context, g *Globals, in *Invocation, ask func(context.Context, *muster.Attempt) (Reply, error),
) (reply Reply, err error) {
	attempt, err := in.SurroundingAttempt()
	if err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, g.Patience())
	defer cancel()
	return link.RetryFor(ctx, func(ctx context.Context) (Reply, error) { return ask(ctx, attempt) })
}
