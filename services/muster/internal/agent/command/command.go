package command

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

// A shell's codes for a command that it could not start.
const (
	cannotExecute exit.Code = 126
	notFound      exit.Code = 127
)

// startDir is the path by which this process was started in its directory, links and all.
// Each command finds the directory by that path again, so it sees a link that has been repointed.
var startDir, _ = os.Getwd()

// Program is a command as its user gave it.
type Program struct {
	Args []string
	// StopTimeout is the time between TERM and KILL.
	StopTimeout time.Duration
}

// Command is one run of a program.
type Command struct {
	Program
	Env           []string
	Stdin, Stdout *os.File
	// Stderr is this process's unless it is set.
	Stderr *os.File
	// Trust is nil for a command that may outlast its session.
	Trust *Trust
	// Started, if set, is called once it runs. It must not block.
	Started func(*proc.Process)
}

// Run returns when the command and all that it started have ended. It stops them when ctx ends. The caller
// must start no other process meanwhile. With an error it never started, which may be [proc.ErrOverdue].
func (c Command) Run(ctx context.Context) (proc.Exit, error) {
	process, err := proc.Start(proc.Command{
		Args: c.Args, Env: c.Env, Dir: startDir, StopTimeout: c.StopTimeout, Deadline: c.Trust.deadline(),
		Stdin: c.Stdin, Stdout: c.Stdout, Stderr: cmp.Or(c.Stderr, os.Stderr),
	})
	if errors.Is(err, proc.ErrOverdue) {
		return proc.Exit{}, err
	}
	if err != nil {
		return proc.Exit{}, cannotStart(err)
	}
	defer context.AfterFunc(ctx, process.Stop)()
	if c.Started != nil {
		c.Started(process)
	}
	if c.Trust != nil {
		c.Trust.follow(process)
	}
	ended := process.Wait()
	if len(ended.Leftovers) > 0 {
		logpipe.Say("stopped what the command left running: %s", strings.Join(ended.Leftovers, ", "))
	}
	if len(ended.Survivors) > 0 {
		logpipe.Say("could not kill processes %v, which the command started; end them yourself", ended.Survivors)
	}
	return ended, nil
}

// Trust lets a command run only while what it holds can be trusted.
type Trust struct {
	Session *muster.Session
	// Held is the Context method of the lease or the session that the command runs under.
	Held func() context.Context
	// Limit, if there is one, stops the command even while it is trusted.
	Limit proc.Deadline
}

// deadline promises KILL within half the margin, and aims at a third to leave time for the guard to be scheduled.
func (t *Trust) deadline() proc.Deadline {
	if t == nil {
		return proc.Deadline{}
	}
	trusted := t.Session.TrustedUntil()
	if !t.Limit.At.IsZero() && t.Limit.At.Before(trusted) {
		return t.Limit
	}
	return proc.Deadline{At: trusted, KillAfter: t.Session.Margin() / 3}
}

// follow moves the guard's deadline along with our trust, until the command ends or what it holds is lost.
func (t *Trust) follow(process *proc.Process) {
	// What is held is read after each deadline, since trust that returns after a lapse does not revive a lease.
	for deadline := t.deadline(); t.Held().Err() == nil; deadline = t.deadline() {
		process.SetDeadline(deadline)
		soon := max(time.Until(deadline.At)/8, 2*time.Millisecond) // Sooner as it nears, so a late answer counts.
		select {
		case <-process.Done():
			return
		case <-t.Held().Done():
		case <-time.After(soon):
		}
	}
	process.Stop()
	if cause := context.Cause(t.Held()); errors.Is(cause, muster.ErrRevoked) || session.Deliberate(cause) {
		process.SetDeadline(proc.Deadline{}) // It is already free, so haste would win nothing.
	}
}

// CheckSystem refuses on a machine that cannot guard a command.
func CheckSystem() error {
	if err := proc.Check(); err != nil {
		return cannotStart(err)
	}
	return nil
}

// Check refuses a mistyped command now, rather than when there is first something for it to do.
func (p Program) Check() error {
	if err := CheckSystem(); err != nil {
		return err
	}
	refusal := &proc.StartError{
		Name: p.Args[0], Reason: "not an executable file; see chmod +x", Code: int(cannotExecute),
	}
	switch _, err := exec.LookPath(p.Args[0]); {
	case err == nil, errors.Is(err, exec.ErrDot):
		return nil
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		refusal.Reason, refusal.Code = "not found; install it or give its path", int(notFound)
	}
	return cannotStart(refusal)
}

// cannotStart gives an error the exit code that a shell would.
func cannotStart(err error) error {
	if refused, ok := errors.AsType[*proc.StartError](err); ok {
		return exit.Error{Code: exit.Code(refused.Code), Err: err}
	}
	return exit.Error{Code: cannotExecute, Err: err}
}
