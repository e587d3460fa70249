package serving

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire/link"
)

// Job is one run of the server's command.
type Job struct {
	// Stdin is its standard input, which it need not read.
	Stdin []byte
	// Env has more variables, as NAME=VALUE. One with an empty value, or with a NUL, is unset.
	Env []string
	// Capture, if above zero, keeps that many bytes of its standard output instead of passing it on.
	Capture int
	// Deadline, if there is one, stops it even while the session is trusted.
	Deadline proc.Deadline
}

// Result is how a command that nobody stopped ended.
type Result struct {
	// Code is its exit status, or 128 plus the signal that ended it.
	Code int
	// Output is the start of what was captured, and Cut is set if there was more.
	Output []byte
	Cut    bool
}

// Execute runs the command, and returns when it and all that it started have
// ended. A server runs one at a time, and must start no other process.
//
// With an error the command has no result, whatever it exited with, so give back
// what it was run for. That is the cause of ctx, [muster.ErrLapsed], [muster.ErrTimedOut]
// for the job's deadline, or else it also ends the server: a signal, or a command that cannot start.
func (s *Server) Execute(ctx context.Context, job Job) (Result, error) {
	for !time.Now().Before(s.Session.TrustedUntil()) && ctx.Err() == nil {
		link.Sleep(ctx, 20*time.Millisecond) // After an outage, a job can come before a beat's answer.
	}
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	s.setBusy(true)
	defer s.setBusy(false)

	stdin, feed, err := os.Pipe()
	if err != nil {
		return Result{}, s.unable(err)
	}
	defer func() { _, _ = stdin.Close(), feed.Close() }()
	go func() {
		_, _ = feed.Write(job.Stdin) // What the command never reads is dropped.
		_ = feed.Close()
	}()
	command := proc.Command{
		Args: s.config.Args, Env: Environment(s.config.Mesh, s.Session, job.Env...), StopTimeout: s.config.StopTimeout, Deadline: s.deadline(job),
		Stdin: stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	var result Result
	var ended proc.Exit
	supervise := func(stdout *os.File) error {
		command.Stdout = stdout
		process, err := proc.Start(command)
		if err == nil {
			ended = s.supervise(ctx, process, job)
		}
		return err
	}
	if job.Capture > 0 {
		result.Output, result.Cut, err = Capture(job.Capture, io.Discard, supervise)
	} else {
		err = supervise(os.Stdout)
	}
	result.Code = ended.Code

	switch {
	case errors.Is(err, proc.ErrOverdue), ended.Cause == proc.Overdue:
		if at := job.Deadline.At; !at.IsZero() && !time.Now().Before(at) {
			return Result{}, muster.ErrTimedOut
		}
		return Result{}, muster.ErrLapsed
	case err != nil:
		return Result{}, s.unable(err)
	case ended.Cause == proc.Stopped:
		return Result{}, context.Cause(ctx)
	case ended.Cause == proc.Interrupted: // The signal was meant for the server too.
		s.stop(ErrInterrupted)
		return Result{}, ErrInterrupted
	}
	return result, nil
}

// unable ends the server, since it would fail every job alike.
func (s *Server) unable(err error) error {
	err = CannotStart(err)
	s.stop(err)
	return err
}

// supervise moves the guard's deadline along with our trust, and stops the command when ctx ends.
func (s *Server) supervise(ctx context.Context, process *proc.Process, job Job) proc.Exit {
	defer context.AfterFunc(ctx, process.Stop)()
	for {
		deadline := s.deadline(job)
		process.SetDeadline(deadline)
		select {
		case <-process.Done():
			ended := process.Wait()
			if len(ended.Survivors) > 0 {
				Say("could not kill processes %v, which the command started; end them yourself", ended.Survivors)
			}
			return ended
		case <-time.After(max(time.Until(deadline.At)/8, 2*time.Millisecond)): // Sooner as it nears, so a late answer still counts.
		}
	}
}

// deadline aims KILL at a third of the margin, to leave time for the guard to be scheduled.
func (s *Server) deadline(job Job) proc.Deadline {
	trusted := s.Session.TrustedUntil()
	if !job.Deadline.At.IsZero() && job.Deadline.At.Before(trusted) {
		return job.Deadline
	}
	return proc.Deadline{At: trusted, KillAfter: s.Session.Margin() / 3}
}
