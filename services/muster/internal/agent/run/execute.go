package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"golang.org/x/term"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/agent/tap"
	"github.com/muster/muster/services/muster/internal/coding/viewer"
	"github.com/muster/muster/services/muster/internal/exit"
)

const stdin, stdout, stderr = 0, 1, 2

var errTerminated = errors.New("the run was told to stop")

// execute runs the command, and returns when it and all that it started have ended.
func (r *run) execute(ctx context.Context) session.Ending {
	cmd := command.Command{Program: r.config.Program, Stdin: os.Stdin, Stdout: os.Stdout}
	if term.IsTerminal(stdin) {
		cmd.Args = viewer.Command(cmd.Args, r.config.Supervisor != nil)
	}
	keep, variables := r.keeper.Keep, []string{"MUSTER_ATTEMPT=" + r.attempt()}
	if r.lease != nil {
		if cause := context.Cause(r.lease.Context()); cause != nil {
			return session.Ending{Err: r.notStarted(cause), Restartable: !errors.Is(cause, muster.ErrRevoked)}
		}
		keep, variables = r.keepLease, append(variables, command.LeaseVariables(r.lease.Info())...)
		cmd.Trust = &command.Trust{Session: r.keeper.Session, Held: r.lease.Context}
	}
	cmd.Env = command.Environment(r.keeper, variables...)

	ctx, stopFor := context.WithCancelCause(ctx)
	stop := func() { stopFor(nil) }
	_ = r.keeper.Client.OnCapped(ctx, r.config.Agent, stopFor) // It fails only on a closed connection.
	if cause := context.Cause(ctx); errors.Is(cause, muster.ErrCapped) {
		return session.Ending{Err: r.notStarted(cause)}
	}
	var tasks sync.WaitGroup
	var why error
	var terminated bool
	cmd.Started = func(process *proc.Process) {
		r.started = true
		r.keeper.Started()
		tasks.Go(func() {
			terminated = r.forwardSignals(process)
			if terminated {
				stop() // A reader that has stalled must not keep the run from ending.
			}
		})
		tasks.Go(func() {
			defer stop()
			why = keep(ctx)
		})
	}
	// Sent as the command starts rather than after, so that the command's own word comes later.
	r.keeper.Report(session.Status{Value: wire.StatusWorking, Default: true})
	result, err := r.runWatched(ctx, cmd)
	stop()
	tasks.Wait()
	if r.config.Supervisor != nil {
		r.config.Supervisor.CommandEnded()
	}
	switch {
	case errors.Is(err, proc.ErrOverdue):
		return session.Ending{Err: r.notStarted(muster.ErrLapsed), Restartable: true}
	case err != nil:
		return session.Ending{Err: err, Recorded: true, Note: err.Error(), Restartable: true}
	case result.Cause == proc.Finished: // Also if a TERM came too late to be the cause, as that of retire may.
		if order := r.keeper.RetiredOnExit(ctx, exit.Code(result.Code)); order != nil {
			return session.Ending{Err: session.Stopped("the command has stopped", order)}
		}
	}
	if terminated {
		end := r.ending(result, cmp.Or(r.keeper.RetiredOnSignal(ctx), errTerminated))
		end.Restartable = false
		return end
	}
	return r.ending(result, cmp.Or(r.keeper.Retired(), why))
}

// runWatched counts what the command prints as progress, if the run can stall. A supervisor sees that already.
func (r *run) runWatched(ctx context.Context, cmd command.Command) (proc.Exit, error) {
	switch {
	case r.config.Stall == 0:
	case r.config.Supervisor != nil:
		r.config.Supervisor.Printed(r.keeper.Progress)
	default:
		t, err := tap.Open(tap.Noticing(r.keeper.Progress))
		if err != nil {
			return proc.Exit{}, err
		}
		defer t.Close(ctx)
		cmd.Stdout, cmd.Stderr = t.Stdout, t.Stderr
	}
	return cmd.Run(ctx)
}

// attempt returns the value of MUSTER_ATTEMPT. A run stays in the surrounding attempt of its own agent and fleet.
func (r *run) attempt() string {
	found := link.SurroundingAttempt()
	fleet, _ := wire.ParseFleet(os.Getenv("MUSTER_FLEET"))
	if found.Agent != r.config.Agent || cmp.Or(fleet, r.config.Mesh.Fleet) != r.config.Mesh.Fleet {
		return ""
	}
	return found.String()
}

// forwardSignals passes ours on until the command has ended, and reports whether one was TERM.
func (r *run) forwardSignals(process *proc.Process) (terminated bool) {
	for {
		select {
		case <-process.Done():
			return terminated
		case sig := <-r.signals:
			terminated = terminated || sig == syscall.SIGTERM
			if sig == syscall.SIGTERM && r.config.Supervisor != nil {
				process.Stop() // Nobody is watching who could follow it with KILL.
			} else {
				process.Signal(sig)
			}
		}
	}
}

// keepLease waits until ctx ends, the lease is lost or the run is retired, and returns why.
func (r *run) keepLease(ctx context.Context) error {
	wanted := r.keeper.Session.UntilRetired()
	select {
	case <-ctx.Done():
	case <-wanted.Done():
	case <-r.lease.Context().Done():
	}
	return cmp.Or(context.Cause(r.lease.Context()), context.Cause(wanted), context.Cause(ctx))
}

// ending judges a command that ran. Why is the reason for any stop of ours.
func (r *run) ending(result proc.Exit, why error) session.Ending {
	own := exit.Error{Code: exit.Code(result.Code)}
	switch {
	case result.Cause == proc.Overdue, result.Cause == proc.Stopped && errors.Is(why, muster.ErrLapsed):
		return session.Ending{Restartable: true, Err: session.Stopped("stopped the command", fmt.Errorf(
			"%w, because no beat was answered within the grace of %s or the session's lifetime ran out; "+
				"for more room, raise --interval or --lifetime",
			muster.ErrLapsed, units.Duration(r.keeper.Session.Info().Grace.Duration())))}
	case result.Cause == proc.Stopped: // A freeze looks like a kill from here, so the restart asks which it was.
		ended := errors.Is(why, muster.ErrFrozen) || errors.Is(why, muster.ErrNotLive)
		restartable := ended && !errors.Is(why, muster.ErrRetired)
		return session.Ending{Err: session.Stopped("stopped the command", why), Restartable: restartable}
	case result.Cause == proc.Unguarded:
		own.Err = errors.New("killed the command, because its guard process died")
		return session.Ending{Err: own, Recorded: true, Note: own.Error(), Restartable: true}
	case result.Code == 0:
		return session.Ending{Recorded: true}
	}
	// To a command that is to be kept running, a HUP is an order to reload, unless its terminal has gone.
	reloaded := result.AfterHangup && r.config.Restart && r.hadTerminal == onTerminal()
	crashed := result.Cause == proc.Finished || reloaded
	return session.Ending{Err: own, Recorded: crashed, Restartable: crashed && !result.InterruptedLate}
}

// onTerminal reports whether the run has a terminal that has not hung up.
func onTerminal() bool {
	return term.IsTerminal(stdin) || term.IsTerminal(stdout) || term.IsTerminal(stderr)
}
