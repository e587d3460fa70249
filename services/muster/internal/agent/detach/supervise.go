//go:build linux || darwin

package detach

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

var errStoppedEarly = errors.New("it was told to stop before it had started")

// drainFor bounds the wait for the last output, which a process that could not be killed would prolong.
const drainFor = 2 * time.Second

// supervisor is the [session.Supervisor] of a detached process.
type supervisor struct {
	record   *runs.Run
	settings *term.State
	screen   *screen
	// echo, if there is one, is also given the terminal's output. It must not block.
	echo io.Writer

	mu sync.Mutex
	// launcher is nil once the work has started.
	launcher *os.File
}

// Supervise is the whole life of a process that [Launch] started. It has told of its result.
func Supervise(config session.Config, work func(session.Supervisor) error) error {
	proc.BecomeDaemon()
	syscall.CloseOnExec(masterFD)
	syscall.CloseOnExec(reportsFD)
	s := &supervisor{launcher: os.NewFile(reportsFD, "launcher")}
	err := s.run(config, work)
	if s.launching() {
		if s.record != nil {
			s.record.Remove()
		}
		s.report(report{Failed: failureOf(cmp.Or(err, errStoppedEarly))})
	}
	return exit.Error{Code: exit.For(err)}
}

func (s *supervisor) run(config session.Config, work func(session.Supervisor) error) (err error) {
	runs.Prune()
	s.record, err = runs.Create(config.Mesh, config.Agent)
	if err != nil {
		return err
	}
	listener, err := s.record.Listen()
	if err != nil {
		return fmt.Errorf("open a socket for viewers: %w", err)
	}
	defer s.record.Unlisten()
	s.settings, err = prepareTerminal()
	if err != nil {
		return fmt.Errorf("set up the command's terminal: %w", err)
	}
	s.screen = newScreen(os.NewFile(masterFD, "terminal"))
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		s.screen.read(s.record.Log(), s.echo)
	}()
	go s.screen.accept(listener)

	err = work(s)
	if s.launching() {
		return err
	}
	logpipe.Say("%s", ending(err))
	if leaveTerminal() == nil {
		select {
		case <-drained:
		case <-time.After(drainFor):
		}
	}
	s.screen.close(ending(err))
	return err
}

// ending is the last line of a log.
func ending(err error) string {
	if err == nil || err.Error() == "" {
		return fmt.Sprintf("the run has ended with exit code %d", exit.For(err))
	}
	return "the run has ended: " + err.Error()
}

// prepareTerminal turns off Ctrl-S, with which a viewer could leave the command blocked, and returns the settings.
func prepareTerminal() (*term.State, error) {
	settings, err := unix.IoctlGetTermios(syscall.Stdin, getTermios)
	if err != nil {
		return nil, err
	}
	settings.Iflag = settings.Iflag&^unix.IXON | unix.IUTF8
	if err := unix.IoctlSetTermios(syscall.Stdin, setTermios, settings); err != nil {
		return nil, err
	}
	return term.GetState(syscall.Stdin)
}

// leaveTerminal closes our copies of the command's end, so that the other end reads to its finish.
func leaveTerminal() error {
	null, err := unix.Open(os.DevNull, unix.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.Dup2(null, syscall.Stdin), unix.Dup2(null, syscall.Stdout), unix.Dup2(null, syscall.Stderr))
}

func (s *supervisor) launching() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.launcher != nil
}

// report tells the launcher, if it is still waiting. It drops errors: a run goes on without its launcher.
func (s *supervisor) report(r report) (waiting bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.launcher == nil {
		return false
	}
	_ = json.NewEncoder(s.launcher).Encode(r)
	if r.Started != nil {
		_ = s.launcher.Close()
		s.launcher = nil
	}
	return true
}

func (s *supervisor) Notice(message string) {
	if !s.report(report{Notice: message}) {
		logpipe.Say("%s", message)
	}
}

func (s *supervisor) Opened(opened wire.Session) {
	if err := s.record.Opened(opened); err != nil {
		s.Notice(fmt.Sprintf("could not record session %s, so find this run by its agent: %v", opened.ID.Short(), err))
	}
}

func (s *supervisor) Started(current wire.Session) { s.report(report{Started: &current}) }

func (s *supervisor) CloseViewers() { s.screen.dismiss() }

func (s *supervisor) Printed(notice func()) { s.screen.printed.Store(&notice) }

// CommandEnded leaves the terminal as a new command expects it, whatever the last one did.
func (s *supervisor) CommandEnded() { _ = term.Restore(syscall.Stdin, s.settings) }
