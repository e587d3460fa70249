package run

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/socket"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

// Config says what to run, and as whom.
type Config struct {
	session.Config
	command.Program
	// Resources, if any, are held as one lease. The wait for it is part of Wait.
	Resources []wire.Resource
	Sharing   wire.Sharing
}

// run is one command with its successive sessions.
type run struct {
	config  Config
	keeper  *session.Keeper
	signals <-chan os.Signal
	lease   *muster.Lease
	// started is set once the command has, at least once.
	started     bool
	hadTerminal bool
}

// Run runs the command to its end. It is nil only if the command exited with 0;
// [exit.For] gives the code for any other result.
func Run(ctx context.Context, config Config) error {
	if err := command.CheckSystem(); err != nil {
		return err
	}
	// Never undone: neither a second Ctrl-C nor a message to a closed pipe may cut short the signing out.
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, proc.Signals()...)
	logpipe.SurviveClosed()

	r := &run{config: config, signals: signals, hadTerminal: onTerminal()}
	r.keeper = session.New(config.Config, "run", command.Title(config.Args))
	hooks := socket.New(r.keeper, socket.Run{Kept: config.Kept(config.Resources), InAttempt: r.attempt() != ""})
	_ = hooks.Listen() // Most commands never look for it, and a hook or muster mcp says so if it finds none.
	var end session.Ending
	err := r.interruptibly(ctx, r.begin)
	for err == nil {
		began := time.Now()
		end = r.execute(ctx)
		// Nobody waits to hear that a replica cannot start, so that is a crash like any other.
		if !config.Restart || !r.started && config.Replica == nil || !end.Restartable {
			break
		}
		err = r.interruptibly(ctx, func(ctx context.Context) error { return r.restart(ctx, &end, time.Since(began)) })
	}
	hooks.Close()
	_ = r.interruptibly(ctx, func(ctx context.Context) error { // A signal ends only a replica's wait for the mesh.
		r.keeper.Leave(ctx, end) // A crash that restart could not report is still to be.
		return nil
	})
	return cmp.Or(err, end.Err)
}

// begin does all that must come before the first command.
func (r *run) begin(ctx context.Context) error {
	waitUntil := time.Now().Add(r.config.Wait)
	ctx, cancel := r.keeper.Beginning(ctx)
	defer cancel()
	if err := r.keeper.Connect(ctx); err != nil {
		return err
	}
	if err := r.keeper.Open(ctx); err != nil {
		return err
	}
	return r.hold(ctx, func(ctx context.Context) error { return r.acquire(ctx, waitUntil) }, r.keeper.Open)
}

// restart does all that must come between two commands.
func (r *run) restart(ctx context.Context, last *session.Ending, lasted time.Duration) error {
	if err := r.keeper.Restart(ctx, last, lasted); err != nil {
		return err
	}
	acquire := func(ctx context.Context) error { return r.acquire(ctx, time.Now().Add(session.Forever)) }
	return r.hold(ctx, func(ctx context.Context) error {
		return r.keeper.WaitOut(ctx, muster.ErrClaimed, acquire)
	}, r.keeper.Reopen)
}

// interruptibly cancels step on a signal that asks for a stop. Other signals are
// dropped, since there is no command yet to give them to.
func (r *run) interruptibly(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = step(ctx)
	}()
	for {
		select {
		case <-done:
			return err
		case sig := <-r.signals:
			switch sig {
			case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT:
				cancel()
				<-done
				return exit.Error{Code: 128 + exit.Code(sig.(syscall.Signal))}
			}
		}
	}
}
