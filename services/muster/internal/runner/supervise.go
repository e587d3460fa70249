package runner

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
)

// supervise runs the command, and returns when it and all that it started have ended.
func (r *run) supervise(ctx context.Context, signals <-chan os.Signal) ending {
	command := proc.Command{
		Args: r.config.Args, Env: r.environment(), StopTimeout: r.config.StopTimeout,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	keep := r.keepSession
	if r.lease != nil {
		if cause := context.Cause(r.lease.Context()); cause != nil {
			return ending{err: neverStarted(cause)}
		}
		keep, command.Deadline = r.keepLease, r.deadline()
	}
	// Sent as the command starts rather than after, so that the command's own word comes later.
	go announce(r.client, r.session, wire.StatusWorking, "")
	process, err := proc.Start(command)
	if err != nil {
		return failedToStart(err)
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopped := make(chan error, 1)
	go func() { stopped <- keep(ctx, process) }()
	for {
		select {
		case sig := <-signals:
			process.Signal(sig)
		case <-process.Done():
			cancel()
			return r.ended(process.Wait(), <-stopped)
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
		case <-r.session.Context().Done():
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
