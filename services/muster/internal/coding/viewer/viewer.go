//go:build linux || darwin

package viewer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/codex"
	"github.com/muster/muster/services/muster/internal/coding/socket"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

const (
	// startWithin is how long the server may take to listen.
	startWithin = 30 * time.Second
	// stopWithin is how long it has to put its threads away. Told to stop, it would wait for their turns to end.
	stopWithin = time.Second
)

// Run runs Codex's command line until its viewer or its server exits. With reopen, a viewer that its user leaves is
// opened again on the same conversation, for whoever attaches next.
func Run(ctx context.Context, args []string, reopen bool) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT) // The viewer gets those too, and decides.
	s, err := startServer(ctx, args)
	if ctx.Err() == nil && err != nil {
		logpipe.Say("nothing will wake this Codex, since its server did not start: %v", err)
		return view(ctx, slices.Insert(args, 1, "--no-daemon"))
	} else if err != nil {
		return err
	}
	defer s.stop(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		<-s.exited
		cancel(errServerExited)
	}()
	remote := []string{args[0], "--remote", "unix://" + s.socket}
	for next := append(slices.Clone(remote), args[1:]...); ; {
		err := view(ctx, next)
		if errors.Is(context.Cause(ctx), errServerExited) {
			return errServerExited
		}
		if err != nil || !reopen || ctx.Err() != nil {
			return err
		}
		next = slices.Concat(remote, parse(args[1:]).lasting)
		id := codex.ThreadID(socket.ViewerClosed(ctx))
		if turn, _ := s.threads.LastTurn(ctx, id); turn.ID != "" { // Codex cannot resume one that has had none.
			next = append(next, "resume", string(id))
		}
	}
}

var errServerExited = errors.New("the server of this Codex has exited")

// view runs a command on the terminal, and fails with its exit code.
func view(ctx context.Context, args []string) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stopWithin
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return exit.Error{Code: 128 + exit.Code(status.Signal())}
	} else if code := status.ExitStatus(); code != 0 {
		return exit.Error{Code: exit.Code(code)}
	}
	return nil
}

// server is an app-server in a process group of its own.
type server struct {
	socket  string
	group   int
	exited  chan struct{}
	threads codex.Threads
}

func startServer(ctx context.Context, args []string) (*server, error) {
	path, err := socket.ForCodex()
	if err != nil {
		return nil, err
	}
	s := &server{socket: path, exited: make(chan struct{})}
	cmd := exec.Command(args[0],
		slices.Concat(parse(args[1:]).configuration, []string{"app-server", "--listen", "unix://" + path})...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.group = cmd.Process.Pid
	ctx, cancel := context.WithTimeout(ctx, startWithin)
	defer cancel()
	go func() {
		defer close(s.exited)
		defer cancel()
		_ = cmd.Wait() // It is not meant to exit by itself, with any code.
	}()
	for {
		s.threads, err = codex.Follow(ctx, path)
		if err == nil {
			return s, nil
		}
		if !link.Sleep(ctx, 20*time.Millisecond) {
			s.stop(ctx)
			return nil, fmt.Errorf("%s app-server: %w", filepath.Base(args[0]), err)
		}
	}
}

func (s *server) stop(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWithin)
	defer cancel()
	if s.threads.Client != nil {
		s.threads.Halt(ctx, "")
		s.threads.Close()
	}
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-s.exited:
		default:
			_ = syscall.Kill(-s.group, sig) // It may have just exited.
		}
		select {
		case <-s.exited:
		case <-ctx.Done():
		}
	}
	_ = os.Remove(s.socket) // The server removes it, unless it was killed.
}
