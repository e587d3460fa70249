//go:build linux || darwin

package detach

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"

	"github.com/creack/pty"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/ansi"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

// The descriptors that the launcher hands to the supervisor.
const (
	masterFD = iota + 3
	reportsFD
)

var defaultSize = pty.Winsize{Rows: 24, Cols: 80}

// report is what the supervisor tells the launcher: any number of notices, and then one of the others.
type report struct {
	Notice  string
	Started *wire.Session
	Failed  *failure
}

// failure is an error, with all that the launcher would have told from the original.
type failure struct {
	Code        exit.Code
	Message     string
	Refusal     *wire.Error
	Unavailable bool
}

func failureOf(err error) *failure {
	refusal, _ := errors.AsType[*wire.Error](err)
	return &failure{
		Code: exit.For(err), Message: err.Error(), Refusal: refusal, Unavailable: errors.Is(err, muster.ErrUnavailable),
	}
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Unwrap() error {
	switch {
	case f.Refusal != nil:
		return f.Refusal
	case f.Unavailable:
		return muster.ErrUnavailable
	}
	return nil
}

// Launch starts a supervisor with this process's own arguments. It returns the
// session once the command is running in it, or else the error that a plain run would have.
func Launch() (wire.Session, error) {
	size := defaultSize
	if ours, err := pty.GetsizeFull(os.Stdin); err == nil && ours.Rows > 0 && ours.Cols > 0 {
		size = *ours
	}
	reports, theirs, err := os.Pipe()
	if err != nil {
		return wire.Session{}, err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, proc.Signals()...)
	supervisor, master, err := start(os.Args[1:], "", os.Environ(), size, theirs)
	defer func() { _ = master.Close() }()
	if err := errors.Join(err, theirs.Close()); err != nil {
		return wire.Session{}, err
	}
	go func() {
		for sig := range signals { // Ctrl-C gives up a wait, as in a plain run.
			_ = supervisor.Process.Signal(sig)
		}
	}()

	for decoder := json.NewDecoder(reports); ; {
		var r report
		switch err := decoder.Decode(&r); {
		case err != nil:
			said, _ := io.ReadAll(master) // It ends with an error on Linux.
			return wire.Session{}, fmt.Errorf("the supervisor ended before the command started: %w\n%s",
				supervisor.Wait(), new(ansi.Texter).Text(said))
		case r.Started != nil:
			return *r.Started, nil
		case r.Failed != nil:
			_ = master.Close() // On macOS it cannot exit while its last output could still be read.
			_ = supervisor.Wait()
			return wire.Session{}, exit.Error{Code: r.Failed.Code, Err: r.Failed}
		}
		logpipe.Say("%s", r.Notice)
	}
}

// start starts a supervisor on a new terminal, whose other end it returns. The files follow that end.
func start(args []string, dir string, env []string, size pty.Winsize, files ...*os.File) (*exec.Cmd, *os.File, error) {
	master, tty, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("open a terminal for the command: %w", err)
	}
	defer func() { _ = tty.Close() }()
	supervisor, err := proc.Daemon(supervisorName, args, tty)
	if err = errors.Join(err, pty.Setsize(master, &size)); err != nil {
		return nil, nil, errors.Join(err, master.Close())
	}
	supervisor.Dir, supervisor.Env, supervisor.ExtraFiles = dir, env, append([]*os.File{master}, files...)
	if os.Getenv("TERM") == "" { // As under cron. There is a terminal now.
		supervisor.Env = append(supervisor.Env, "TERM=xterm-256color")
	}
	if err := supervisor.Start(); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("start the supervisor: %w", err), master.Close())
	}
	return supervisor, master, nil
}
