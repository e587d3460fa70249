//go:build linux || darwin

package proc

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Process is a guarded command. Its methods may be called from any goroutine,
// and do nothing once it has ended.
type Process struct {
	conn      *conn
	guardGone chan struct{}
	family    family // As seen from the caller, for when the guard dies.

	done chan struct{}
	exit Exit
}

// Check reports why this machine cannot guard a command, if it cannot.
func Check() error {
	_, err := lookup(os.Getpid())
	if err == nil {
		err = checkTable()
	}
	if err != nil {
		return fmt.Errorf("cannot follow child processes (in a container or chroot, mount /proc): %w", err)
	}
	return nil
}

// Start starts the command under a guard. The error is a *StartError if the
// command is at fault.
//
// Should the guard die, every child that the caller gained after Start is taken
// for one of the command's orphans and killed, so the caller must start no others
// meanwhile. With a terminal, the job-control signals belong to this package.
func Start(cmd Command) (*Process, error) {
	if len(cmd.Args) == 0 {
		return nil, errors.New("no command was given")
	}
	if err := errors.Join(Check(), adoptOrphans()); err != nil {
		return nil, err
	}
	self, err := lookup(os.Getpid())
	if err != nil {
		return nil, err
	}
	p := &Process{done: make(chan struct{}), family: family{root: self.PID, spared: ownChildren()}}
	jobs := catchJobSignals() // First, or the guard would inherit the TTOU that an earlier command left ignored.
	guard, socket, err := startHelper(guardName, cmd.Stdin, cmd.Stdout, cmd.Stderr)
	if err != nil {
		releaseJobSignals(jobs)
		return nil, err
	}
	p.conn, p.guardGone = newConn(socket), make(chan struct{})
	go p.reapGuard(guard)

	send(p.conn, launch{
		Args: cmd.Args, Env: cmd.Env, Dir: cmd.Dir, StopTimeout: cmd.StopTimeout,
		Deadline: cmd.Deadline.limit(), Caller: self.identity,
	})
	// A guard that dies before answering may have started the command, so that counts as a start.
	answer, _ := receive[launched](p.conn)
	p.family.leader = answer.Leader
	refusal := answer.err()
	go p.attend(jobs, refusal == nil)
	if refusal != nil {
		<-p.done
		return nil, refusal
	}
	return p, nil
}

func (l launched) err() error {
	switch {
	case l.Refused != nil:
		return l.Refused
	case l.Overdue:
		return ErrOverdue
	case l.Failure != "":
		return errors.New(l.Failure)
	}
	return nil
}

// Signal passes on one of Signals. Those that ask for a stop go to the command's
// group, as from a terminal; the others go to the command alone, because they
// would kill children that do not expect them.
func (p *Process) Signal(sig os.Signal) {
	if number, ok := sig.(syscall.Signal); ok {
		send(p.conn, order{Kind: orderSignal, Signal: number})
	}
}

// Stop sends TERM to the command and everything it started, and KILL after the
// stop timeout. It does not wait.
func (p *Process) Stop() { send(p.conn, order{Kind: orderStop}) }

// SetDeadline replaces the deadline, unless the old one has already struck.
func (p *Process) SetDeadline(d Deadline) {
	send(p.conn, order{Kind: orderDeadline, Deadline: d.limit()})
}

// Done is closed once the command and everything it started have ended, and the
// terminal is the caller's again.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done and says how the command ended.
func (p *Process) Wait() Exit {
	<-p.done
	return p.exit
}

// attend relays job control until the guard is gone, and then settles the Exit.
func (p *Process) attend(jobs chan os.Signal, started bool) {
	defer close(p.done)
	if jobs != nil {
		go func() {
			for sig := range jobs {
				send(p.conn, order{Kind: orderJob, Signal: sig.(syscall.Signal)})
			}
		}()
	}

	exit, reported := receive[Exit](p.conn)
	<-p.guardGone
	releaseJobSignals(jobs)
	if started && !reported {
		exit = Exit{Code: signalBase + int(syscall.SIGKILL), Cause: Unguarded, Survivors: p.killOrphans()}
	}
	p.exit = exit
	_ = p.conn.file.Close()
}

// reapGuard waits for the guard to exit, and wakes it if someone pauses it.
func (p *Process) reapGuard(guard int) {
	defer close(p.guardGone)
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(guard, &status, syscall.WUNTRACED, nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if err != nil || status.Exited() || status.Signaled() {
			return
		}
		_ = syscall.Kill(guard, syscall.SIGCONT)
	}
}

// killOrphans does the dead guard's last job, and returns the survivors.
func (p *Process) killOrphans() []int {
	giveUp := now().add(killPatience)
	for {
		p.family.signalAll(syscall.SIGKILL)
		time.Sleep(pollInterval)
		for _, member := range p.family.members() {
			if member.parent == p.family.root {
				_, _ = syscall.Wait4(member.PID, nil, syscall.WNOHANG, nil)
			}
		}
		if living := p.family.living(); len(living) == 0 || giveUp.passed() {
			reclaimTerminal()
			return living
		}
	}
}

// catchJobSignals keeps the caller from being suspended without its command.
// It returns nil if there is no terminal.
func catchJobSignals() chan os.Signal {
	tty := openTerminal()
	if tty == nil {
		return nil
	}
	tty.close()
	jobs := make(chan os.Signal, 16)
	signal.Notify(jobs, jobSignals...)
	return jobs
}

func releaseJobSignals(jobs chan os.Signal) {
	if jobs == nil {
		return
	}
	// Go cannot restore the default action, and a caught TTOU would make a
	// write from the background retry for ever.
	allowFromBackground()
	signal.Stop(jobs)
	close(jobs)
}
