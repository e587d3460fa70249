package jobs

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

const stoppedServing = "stopped serving"

// Config says what to run, and as whom. A server that never calls [Server.Execute] needs no program.
type Config struct {
	session.Config
	command.Program
	// Resources, if any, are held as one lease for as long as it serves. It waits in line for them.
	Resources []wire.Resource
	Sharing   wire.Sharing
	// Drain, once it is closed, stops the server like a signal, but first gives its job the stop timeout to finish.
	Drain <-chan struct{}
}

// Loop takes one job after another, in one session. If it returns while its context lasts, that is the
// end: nil is success, and an error is the server's failure. [muster.ErrNotLive] and [muster.ErrLapsed]
// are not, and lead to the next session.
type Loop func(context.Context, *Server) error

// Server is a serving process in one of its sessions.
type Server struct {
	*session.Keeper
	config   Config
	activity *activity
	// leaseVariables tell commands of the server's own lease.
	leaseVariables []string
	// ctx is the loop's, and end ends it.
	ctx context.Context
	end context.CancelCauseFunc
	// cancelRelease ends the freeing of the last job's leases.
	cancelRelease func()
	// lookupIsSlow is set until the mesh has listed those, so that an outage of snapshot delays only one job.
	lookupIsSlow atomic.Bool
}

// broken is the error of a server that would fail every job alike.
type broken struct {
	error
	// lasting is set if starting again cannot help.
	lasting bool
}

func (b broken) Unwrap() error { return b.error }

// Serve runs loop in each session. It returns nil after a signal; [exit.For] gives the code for any other result.
func Serve(ctx context.Context, config Config, loop Loop) error {
	if len(config.Args) > 0 {
		if err := config.Check(); err != nil {
			return err
		}
	}
	ctx, stop := command.Interruptible(ctx)
	defer stop(nil)
	k := session.New(config.Config, "serve", command.Title(config.Args))
	active := &activity{stop: stop}
	go active.drainOn(ctx, k, config.Drain, config.StopTimeout)
	if config.Stall > 0 && config.Supervisor != nil {
		config.Supervisor.Printed(k.Progress)
		go active.excuseIdleness(ctx, k)
	}
	serve := func() error {
		return serveSession(ctx, &Server{Keeper: k, config: config, activity: active}, loop)
	}
	var end session.Ending
	err := begin(ctx, k)
	for err == nil {
		began := time.Now()
		end = serveSessions(ctx, k, serve)
		if !config.Restart || !end.Restartable {
			break
		}
		err = k.Restart(ctx, &end, time.Since(began))
	}
	k.Leave(ctx, end)
	if ctx.Err() != nil && !errors.Is(end.Err, muster.ErrRetired) {
		return nil // It was told to stop.
	}
	return cmp.Or(err, end.Err)
}

func begin(ctx context.Context, k *session.Keeper) error {
	ctx, cancel := k.Beginning(ctx)
	defer cancel()
	if err := k.Connect(ctx); err != nil {
		return err
	}
	if err := open(ctx, k); err != nil {
		return err
	}
	k.Started()
	return nil
}

// open is [session.Keeper.Open], but says so if it takes long.
func open(ctx context.Context, k *session.Keeper) error {
	slow := time.AfterFunc(session.LookupTimeout, func() {
		if ctx.Err() == nil {
			k.Say("waiting for the mesh of fleet %q to open a session", k.Mesh.Fleet)
		}
	})
	defer slow.Stop()
	return k.Open(ctx)
}

// serveSessions serves in one session after another, until something other than time or silence ends that.
func serveSessions(ctx context.Context, k *session.Keeper, serve func() error) session.Ending {
	for {
		err := serve()
		fault, isBroken := errors.AsType[broken](err)
		lost, isLost := errors.AsType[leaseLost](err)
		ended := context.Cause(k.Session.Context())
		switch {
		case errors.Is(err, muster.ErrRetired):
			return session.Ending{Err: session.Stopped(stoppedServing, err)}
		case k.Retired() != nil, ctx.Err() != nil, errors.Is(err, command.ErrInterrupted):
			if order := k.RetiredOnSignal(ctx); order != nil {
				return session.Ending{Err: session.Stopped(stoppedServing, order)}
			}
			return session.Ending{}
		case ended == nil && err == nil:
			return session.Ending{}
		case ended == nil && isLost:
			return lost.ending()
		case ended == nil, isBroken:
			return session.Ending{Err: err, Recorded: true, Note: err.Error(), Restartable: !fault.lasting}
		}
		if err := renew(ctx, k); err != nil {
			dismissed := errors.Is(err, muster.ErrFrozen) || errors.Is(err, muster.ErrNotLive)
			return session.Ending{Err: err, Restartable: dismissed && !errors.Is(err, muster.ErrRetired)}
		}
	}
}

func serveSession(ctx context.Context, s *Server, loop Loop) error {
	s.cancelRelease = func() {}
	s.ctx, s.end = s.UntilRetired(ctx)
	defer s.end(nil)
	err := s.hold()
	if err == nil {
		s.Report(session.Status{Value: wire.StatusIdle})
		err = loop(s.ctx, s)
	}
	if errors.Is(err, muster.ErrLapsed) || errors.Is(err, muster.ErrNotLive) {
		<-s.ctx.Done() // The session's end is near, or the next beat will tell of it.
	}
	return cmp.Or(context.Cause(s.ctx), err)
}

// renew replaces a session that has ended.
func renew(ctx context.Context, k *session.Keeper) error {
	switch known := k.Dismissed(); {
	case known == nil:
		k.Say("%v; opening another", context.Cause(k.Session.Context()))
	case k.Config.Restart:
		return session.Stopped(stoppedServing, known) // The restart asks whether it was a freeze.
	default:
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, session.LookupTimeout) // Only the exit code is in question.
		defer cancel()
	}
	err := open(ctx, k)
	if dismissal, _ := errors.AsType[session.Dismissal](err); dismissal.Frozen && isFrozen(ctx, k) {
		return wire.Errorf(muster.ErrFrozen, "agent %q is frozen; lift it with: muster unfreeze %[1]s", k.Agent)
	}
	if errors.Is(err, muster.ErrNotLive) {
		return session.Stopped(stoppedServing, err)
	}
	return err
}

// isFrozen tells a freeze of the agent from one of an ancestor's tree.
func isFrozen(ctx context.Context, k *session.Keeper) bool {
	ctx, cancel := context.WithTimeout(ctx, session.LookupTimeout)
	defer cancel()
	verdict, _ := k.Client.ShouldRun(ctx, wire.ShouldRunRequest{Agent: k.Agent})
	return verdict.Reason == wire.GroundsFrozen
}
