package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/exit"
)

// idleAfter keeps a server that goes from one job to the next from committing a status for each.
const idleAfter = 250 * time.Millisecond

// Job is one run of the server's command.
type Job struct {
	// Stdin is its standard input, which it need not read.
	Stdin []byte
	// Env has more variables, as NAME=VALUE. One with an empty value, or with a NUL, is unset.
	Env []string
	// Capture, if above zero, keeps that many bytes of its standard output instead of passing it on.
	Capture int
	// Output, if there is one, is shown both of its streams as they are passed on. It must be quick.
	Output io.Writer
	// Flush goes with Output, and stores what that has been shown. The command may ask for that.
	Flush func(context.Context) error
	// Limit, if there is one, stops it even while the session is trusted.
	Limit proc.Deadline
	// Dialogue, if there is one, takes the place of Stdin. It does not go with Capture.
	Dialogue *Dialogue
}

// Result is how a command that nobody stopped ended.
type Result struct {
	// Code is its exit status, or 128 plus the signal that ended it.
	Code int
	// Output is the start of what was captured, and Cut is set if there was more.
	Output []byte
	Cut    bool
	// lostOutput is set if a write failed here that would otherwise have failed in the command.
	lostOutput bool
}

// Execute runs the command, and returns when it and all that it started have ended, and the leases
// that they took are free. A server runs one at a time, and must start no other process.
//
// With an error the command has no result, whatever it exited with, so give back what it was run for.
// That is the cause of ctx, [muster.ErrLapsed], [muster.ErrTimedOut] for the job's limit, or else it
// also ends the loop's context: a signal, a retirement, or a fault of the server's own.
func (s *Server) Execute(ctx context.Context, job Job) (Result, error) {
	for !time.Now().Before(s.Session.TrustedUntil()) && ctx.Err() == nil {
		link.Sleep(ctx, 20*time.Millisecond) // After an outage, a job can come before a beat's answer.
	}
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	s.cancelRelease()
	defer s.releaseLeases(job.Limit.At)
	s.Report(session.Status{Value: wire.StatusWorking}) // Each time, since the last job may have set its own.
	defer s.Report(session.Status{Value: wire.StatusIdle, After: idleAfter})

	result, cause, err := s.run(ctx, job)
	switch {
	case errors.Is(err, proc.ErrOverdue), cause == proc.Overdue:
		if at := job.Limit.At; !at.IsZero() && !time.Now().Before(at) {
			return Result{}, muster.ErrTimedOut
		}
		return Result{}, muster.ErrLapsed
	case cause == proc.Stopped:
		return Result{}, cmp.Or(context.Cause(ctx), context.Cause(s.Session.Context()))
	case cause == proc.Interrupted: // The signal was meant for the server too.
		err = command.ErrInterrupted
	case err != nil:
		err = broken{error: err}
	case cause == proc.Unguarded:
		err = broken{error: errors.New("killed the command, because its guard process died")}
	case result.Code != 0, result.lostOutput:
		err = cmp.Or(s.RetiredOnExit(ctx, exit.Code(result.Code)), ownFault(job))
	}
	if err != nil {
		s.end(err)
		return Result{}, err
	}
	return result, nil
}

func (s *Server) run(ctx context.Context, job Job) (result Result, cause proc.Cause, err error) {
	stdin, feed, err := os.Pipe()
	if err != nil {
		return result, cause, err
	}
	defer func() { _, _ = stdin.Close(), feed.Close() }()
	go func() {
		_, _ = feed.Write(job.Stdin) // What the command never reads is dropped.
		_ = feed.Close()
	}()
	if s.Supervisor != nil {
		defer s.Supervisor.CommandEnded()
	}
	cmd := command.Command{
		Program: s.config.Program, Stdin: stdin, Stdout: os.Stdout,
		Env:   command.Environment(s.Keeper, slices.Concat(s.leaseVariables, job.Env)...),
		Trust: &command.Trust{Session: s.Session, Held: s.Session.Context, Limit: job.Limit},
	}
	var ended proc.Exit
	switch {
	case job.Capture > 0:
		result.Output, result.Cut, err = command.Capture(job.Capture, io.Discard, func(stdout *os.File) (err error) {
			cmd.Stdout = stdout
			ended, err = cmd.Run(ctx)
			return err
		})
	case job.Output != nil:
		ended, result.lostOutput, err = s.runTapped(ctx, cmd, job)
	default:
		ended, err = s.start(ctx, cmd, job)
	}
	result.Code = ended.Code
	return result, ended.Cause, err
}

// ownFault returns what is wrong with all that the server gave a command that has failed, if anything is.
func ownFault(job Job) error {
	unwritable := command.CheckOutput("standard error", os.Stderr)
	if job.Capture == 0 {
		unwritable = cmp.Or(command.CheckOutput("standard output", os.Stdout), unwritable)
	}
	if err := cmp.Or(unwritable, command.CheckDirectory()); err != nil {
		return broken{error: fmt.Errorf("the server has stopped, since %w", err), lasting: unwritable != nil}
	}
	return nil
}

// Record tells the mesh what has happened. It tries through any outage, and for the timeout after ctx ends.
func Record[Reply any](ctx context.Context, s *Server, tell func(context.Context) (Reply, error)) (Reply, error) {
	ctx, cancel := link.Linger(ctx, s.Timeout)
	defer cancel()
	return link.RetryFor(ctx, tell)
}
