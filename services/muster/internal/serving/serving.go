package serving

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
	"github.com/muster/muster/services/muster/internal/text"
)

// Config says what to run, and as whom.
type Config struct {
	// Args is the command line. A server that never calls [Server.Execute] needs none.
	Args []string
	// Mesh is also exported to the command, so its defaults must be filled in.
	Mesh  muster.Config
	Agent wire.Agent
	// Interval and Lifetime default to the fleet's settings.
	Interval, Lifetime time.Duration
	// Timeout is how long the mesh has to answer once the server is stopping.
	Timeout time.Duration
	// StopTimeout is the time between TERM and KILL.
	StopTimeout time.Duration
}

// Server is one of a serving process's successive sessions.
type Server struct {
	Client  *muster.Client
	Session *muster.Session

	config Config
	busy   chan bool // The latest news for the status.
	stop   context.CancelCauseFunc
}

// ErrInterrupted is why a context ends when a signal has asked this process to stop.
var ErrInterrupted = errors.New("a signal asked it to stop")

// Run calls serve once for each session, with a context that ends with that
// session or when the server must stop. If serve returns while its context lasts,
// that is the end: nil is success, and an error is recorded as the session's failure.
// [muster.ErrNotLive] and [muster.ErrLapsed] are not, and lead to the next session.
//
// It returns nil after a signal; [exit.For] gives the code for any other result.
func Run(ctx context.Context, config Config, serve func(context.Context, *Server) error) error {
	if len(config.Args) > 0 {
		if err := checkCommand(config.Args[0]); err != nil {
			return err
		}
	}
	ctx, stop := Interruptible(ctx)
	defer stop(nil)
	err := run(ctx, stop, config, serve)
	switch {
	case errors.Is(context.Cause(ctx), ErrInterrupted):
		return nil
	case errors.Is(err, muster.ErrRetired):
		return exit.Error{Code: exit.Stopped, Err: fmt.Errorf("stopped serving: %w", err)}
	}
	return err
}

func run(ctx context.Context, stop context.CancelCauseFunc, config Config, serve func(context.Context, *Server) error) error {
	client, err := Connect(ctx, config.Mesh)
	if err != nil {
		return err
	}
	defer client.Close()
	opening := describe(config)
	opening.Parent = parent(ctx, client)
	for {
		session, err := open(ctx, client, opening)
		if err != nil {
			return err
		}
		s := &Server{Client: client, Session: session, config: config, busy: make(chan bool, 1), stop: stop}
		if err = s.attend(ctx, serve); ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if ctx.Err() != nil || session.Context().Err() == nil {
			s.leave(ctx, err)
			return err
		}
		if err := s.dismissal(ctx); err != nil {
			return err
		}
		Say("%v; opening another", context.Cause(session.Context()))
		opening.Follows = session
	}
}

// attend serves for as long as one session lasts.
func (s *Server) attend(ctx context.Context, serve func(context.Context, *Server) error) error {
	var reporting sync.WaitGroup
	defer reporting.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	wanted := s.Session.UntilRetired()
	defer context.AfterFunc(wanted, func() {
		if errors.Is(context.Cause(wanted), muster.ErrRetired) {
			s.stop(context.Cause(wanted))
		}
		cancel(context.Cause(wanted))
	})()
	reporting.Go(func() { s.report(ctx) })
	err := serve(ctx, s)
	if errors.Is(err, muster.ErrLapsed) || errors.Is(err, muster.ErrNotLive) {
		<-ctx.Done() // The session's end is near, or the next beat will tell of it.
	}
	return err
}

// leave signs out. The command must have ended.
func (s *Server) leave(ctx context.Context, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.config.Timeout)
	defer cancel()
	if err == nil || errors.Is(err, ErrInterrupted) || errors.Is(err, muster.ErrRetired) {
		err = s.Session.Close(ctx)
	} else {
		err = s.Session.Exit(ctx, int(exit.For(err)), wire.CutText(err.Error(), wire.MaxNoteBytes))
	}
	if err != nil {
		Say("could not sign out, so session %s will end as abandoned: %v", s.Session.ID().Short(), err)
	}
}

// checkCommand refuses a mistyped command now, rather than when there is first something for it to do.
func checkCommand(name string) error {
	if err := proc.Check(); err != nil {
		return CannotStart(err)
	}
	switch _, err := exec.LookPath(name); {
	case err == nil, errors.Is(err, exec.ErrDot):
		return nil
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return CannotStart(&proc.StartError{Name: name, Reason: "not found; install it or give its path", Code: int(notFound)})
	default:
		return CannotStart(&proc.StartError{Name: name, Reason: "not an executable file; see chmod +x", Code: int(cannotExecute)})
	}
}

// A shell's codes for a command that it could not start.
const (
	cannotExecute exit.Code = 126
	notFound      exit.Code = 127
)

// CannotStart gives an error of [proc.Start] the exit code that a shell would.
func CannotStart(err error) error {
	if refused, ok := errors.AsType[*proc.StartError](err); ok {
		return exit.Error{Code: exit.Code(refused.Code), Err: err}
	}
	return exit.Error{Code: cannotExecute, Err: err}
}

// Interruptible returns a context that a signal ends with [ErrInterrupted]. The signals stay
// caught, since neither a second Ctrl-C nor a closed pipe may cut this process's last words short.
func Interruptible(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	logpipe.SurviveClosed()
	signals := make(chan os.Signal, 1)
	// Not those that nohup has it ignore, or the command would not inherit that.
	signal.Notify(signals, append(slices.DeleteFunc([]os.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT}, signal.Ignored), syscall.SIGTERM)...)
	ctx, stop := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-signals:
			stop(ErrInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, stop
}

// Say tells the user something on standard error. It does not wait for a reader who has stalled.
func Say(format string, args ...any) {
	fmt.Fprintln(logpipe.Stderr, "muster:", text.Safe(fmt.Sprintf(format, args...)))
}
