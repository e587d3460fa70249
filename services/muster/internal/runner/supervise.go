package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
)

var errTerminated = errors.New("the run was told to stop")

// supervise runs the command, and returns when it and all that it started have ended.
func (r *run) supervise(ctx context.Context, signals <-chan os.Signal) ending {
	command := proc.Command{
		Args: r.config.Args, Env: r.environment(), StopTimeout: r.config.StopTimeout,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	keep := r.keepSession
	if r.lease != nil {
		if cause := context.Cause(r.lease.Context()); cause != nil {
			return ending{err: neverStarted(cause), passing: !errors.Is(cause, muster.ErrRevoked)}
		}
		keep, command.Deadline = r.keepLease, r.deadline()
	}
	// Sent as the command starts rather than after, so that the command's own word comes later.
	go announce(r.client, r.session, wire.StatusWorking, "")
	process, err := proc.Start(command)
	if err != nil {
		return failedToStart(err)
	}
	if r.started = true; r.config.Supervisor != nil {
		r.config.Supervisor.Started(r.session.Info())
		defer r.config.Supervisor.Ended()
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopped := make(chan error, 1)
	go func() { stopped <- keep(ctx, process) }()
	for terminated := false; ; {
		select {
		case sig := <-signals:
			terminated = terminated || sig == syscall.SIGTERM
			if sig == syscall.SIGTERM && r.config.Supervisor != nil {
				process.Stop() // Nobody is watching who could follow it with KILL.
			} else {
				process.Signal(sig)
			}
		case <-process.Done():
			cancel()
			why := <-stopped
			if terminated {
				why = errTerminated
			}
			end := r.ended(process.Wait(), cmp.Or(r.retired(), why))
			end.passing = end.passing && !terminated
			return end
		}
	}
}

// keepSession keeps the command in a session until ctx ends. If it cannot, it
// stops the command and returns why.
func (r *run) keepSession(ctx context.Context, process *proc.Process) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-r.session.UntilRetired().Done():
		}
		if cause := r.retired(); cause != nil {
			process.Stop()
			return cause
		}
		old, err := r.renew(ctx)
		if err != nil {
			process.Stop()
			return err
		}
		if old.Status == "" || old.Status == wire.StatusStarting {
			old.Status, old.Note = wire.StatusWorking, ""
		}
		go announce(r.client, r.session, old.Status, old.Note)
	}
}

// keepLease moves the guard's deadline along with our trust until ctx ends. If
// the lease is lost first, it stops the command and returns why.
func (r *run) keepLease(ctx context.Context, process *proc.Process) error {
	// The lease is kept, and so must be trusted, for as long as a retiring command takes to stop.
	wanted := r.session.UntilRetired()
	defer context.AfterFunc(wanted, func() {
		if errors.Is(context.Cause(wanted), muster.ErrRetired) {
			process.Stop()
		}
	})()
	for held := r.lease.Context(); held.Err() == nil; {
		deadline := r.deadline()
		// Read the lease again: trust that returns after a lapse does not revive it.
		if r.lease.Context().Err() != nil {
			break
		}
		process.SetDeadline(deadline)
		select {
		case <-ctx.Done():
			return nil
		case <-held.Done():
		case <-time.After(max(time.Until(deadline.At)/8, 2*time.Millisecond)): // Sooner as it nears, so a late answer still counts.
		}
	}
	process.Stop()
	cause := context.Cause(r.lease.Context())
	if errors.Is(cause, muster.ErrRevoked) || deliberate(reasonOf(cause)) {
		// The lease is already free, so haste would win nothing: allow the whole stop timeout.
		process.SetDeadline(proc.Deadline{})
	}
	return cause
}

// deadline promises KILL within half the margin, and aims at a third to leave
// time for the guard to be scheduled.
func (r *run) deadline() proc.Deadline {
	return proc.Deadline{At: r.session.TrustedUntil(), KillAfter: r.session.Margin() / 3}
}
