package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/desk"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
	"github.com/muster/muster/services/muster/internal/serving"
)

// Forever is a Wait that does not end.
const Forever = 100 * 365 * 24 * time.Hour

// Config says what to run, and as whom.
type Config struct {
	// Args is the command line.
	Args []string
	// Mesh is also exported to the command, so its defaults must be filled in.
	Mesh  muster.Config
	Agent wire.Agent
	// Resources, if any, are held as one lease.
	Resources []wire.Resource
	// Interval and Lifetime default to the fleet's settings.
	Interval, Lifetime time.Duration
	// Wait bounds the time until the command starts. With none, a missing
	// server or a held lease fails at once.
	Wait time.Duration
	// Timeout is how long the mesh has to answer when there is no Wait, and when signing out.
	Timeout time.Duration
	// StopTimeout is the time between TERM and KILL.
	StopTimeout time.Duration
	// Restart starts the command again, in a fresh session, unless it succeeded or was meant to stop.
	Restart bool
	// Supervisor is nil unless the run is detached.
	Supervisor Supervisor
}

// Supervisor follows a run that has no user watching it. It is told one thing at a time.
type Supervisor interface {
	// Notice is given what would have been said to the user.
	Notice(message string)
	// Opened is given each of the run's sessions.
	Opened(wire.Session)
	// Started and Ended are called around each time that the command runs.
	Started(wire.Session)
	Ended()
}

// run is one command with its successive sessions. One goroutine at a time uses it.
type run struct {
	config  Config
	opening muster.SessionConfig // The same for each session.
	client  *muster.Client
	session *muster.Session // The latest, which may have ended.
	left    *muster.Session // The last that we signed out of.
	lease   *muster.Lease
	started bool // The command has, at least once.
	crashes crashes
	desk    *desk.Desk // Serves the session to a coding agent's hooks and tools.
}

// Run runs the command to its end. It is nil only if the command exited with 0;
// [exit.For] gives the code for any other result.
func Run(ctx context.Context, config Config) error {
	if err := proc.Check(); err != nil {
		return serving.CannotStart(err)
	}
	// Never undone: a second Ctrl-C must not cut short the signing out.
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, proc.Signals()...)
	// Nor may a message to a closed pipe.
	logpipe.SurviveClosed()

	r := &run{config: config, opening: describe(config)}
	r.desk = desk.New(desk.Config{Seat: r.opening.Seat, Timeout: config.Timeout, Kept: config.Resources})
	_ = r.desk.Listen() // Most commands never look for it, and a hook or muster mcp says so if it finds none.
	var end ending
	err := interruptibly(ctx, signals, r.enter)
	for err == nil {
		began := time.Now()
		if end = r.supervise(ctx, signals); !config.Restart || !r.started || !end.passing {
			break
		}
		delay := r.crashes.after(time.Since(began), end.recorded)
		err = interruptibly(ctx, signals, func(ctx context.Context) error { return r.reenter(ctx, &end, delay) })
	}
	r.desk.Close()
	r.leave(ctx, end) // A crash that reenter could not report is still to be.
	return cmp.Or(err, end.err)
}

// interruptibly cancels step on a signal that asks for a stop. Other signals are
// dropped, since there is no command yet to give them to.
func interruptibly(ctx context.Context, signals <-chan os.Signal, step func(context.Context) error) error {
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
		case sig := <-signals:
			switch sig {
			case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT:
				cancel()
				<-done
				return exit.Error{Code: 128 + exit.Code(sig.(syscall.Signal))}
			}
		}
	}
}

// leave signs out for good, and disconnects.
func (r *run) leave(ctx context.Context, end ending) {
	if r.client == nil {
		return
	}
	defer r.client.Close()
	if r.session == nil {
		return
	}
	timeout := r.config.Timeout
	if errors.Is(end.err, muster.ErrLapsed) {
		timeout = min(timeout, time.Second) // The mesh has not answered for a whole grace.
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	if err := r.signOut(ctx, end); err != nil {
		r.say("could not sign out, so session %s will end as abandoned: %v", r.session.ID().Short(), err)
	}
}

// signOut frees the lease, so the command must have ended. It may be called again.
func (r *run) signOut(ctx context.Context, end ending) (err error) {
	if r.left == r.session {
		return nil
	}
	if errors.Is(context.Cause(r.session.Context()), muster.ErrNotLive) {
		// A failure that falls between two sessions needs the next one to report it.
		if !end.recorded || end.err == nil || r.lease != nil {
			return nil
		}
		if _, err := r.renew(ctx); err != nil {
			return nil //nolint:nilerr // There is no session to sign out of.
		}
	}
	switch code, note := int(exit.For(end.err)), cut(end.note, wire.MaxNoteBytes); {
	case !end.recorded:
		err = r.session.Close(ctx)
	case r.crashes > 1:
		err = r.session.ExitAgain(ctx, code, note)
	default:
		err = r.session.Exit(ctx, code, note)
	}
	if err == nil {
		r.left = r.session
	}
	return err
}

func (r *run) say(format string, args ...any) {
	if r.config.Supervisor != nil {
		r.config.Supervisor.Notice(fmt.Sprintf(format, args...))
	} else {
		serving.Say(format, args...)
	}
}
